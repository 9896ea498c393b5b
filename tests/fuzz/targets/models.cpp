#include <algorithm>

#include "formats/gguf/gguf.h"
#include "formats/nnef/archive/tar_header.h"
#include "formats/nnef/nnef.h"
#include "formats/npz/npz.h"
#include "formats/onnx/onnx.h"
#include "formats/safetensors/safetensors.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/tflite/tflite.h"
#include "fuzz/targets/inputs.h"
#include "fuzz/targets/targets.h"
#include "graph/interpreter.h"
#include "graph/symbol_table.h"
#include "models/llama/llama.h"
#include "models/privacy_filter/privacy_filter.h"
#include "ops/control_flow.h"

namespace tamis::fuzz {
namespace {

bool is_small(const Fact& fact) {
  const auto shape = fact.fixed_shape();
  double count = 1;
  for (const int64_t size : shape.value_or(Shape())) count *= std::max<double>(size, 1);
  return fact.is_known && shape && count <= 2048;
}

/// Evaluates a model that is small and sure to end. An attribute that its shape rule let through
/// shows here, and so does a weight that is made only when it is read.
void evaluate_if_small(const Model& model) {
  const Graph& graph = model.graph;
  for (size_t value = 0; value < graph.value_count(); ++value) {
    if (!is_small(graph.fact(static_cast<ValueId>(value)))) return;
  }
  if (std::ranges::any_of(graph.nodes(), [](const Node& node) {
        return node.sizes_itself() || node.as<ops::Loop>() || node.as<ops::If>();
      })) {
    return;
  }
  std::vector<Tensor> inputs;
  for (const Port& input : graph.inputs()) {
    const Fact& fact = graph.fact(input.value);
    inputs.push_back(Tensor::zeros(fact.type, *fact.fixed_shape()));
  }
  interpret(graph, inputs);
}

std::string tar_of(const std::map<std::string, std::string_view>& files) {
  std::string archive;
  for (const auto& [name, content] : files) {
    nnef::TarHeader header = {.type = '0', .magic = "ustar  "};
    name.copy(header.name, sizeof header.name);
    fmt::format_to(header.size, "{:011o}", content.size());
    fmt::format_to(header.checksum, "{:07o}", header.sum());
    archive.append(header.bytes()).append(content);
    archive.append(-content.size() % nnef::tar_block, '\0');
  }
  return archive.append(2 * nnef::tar_block, '\0');
}

}  // namespace

void try_safetensors(std::string_view input) { Safetensors::from_bytes(input); }

void try_checkpoint(std::string_view input) {
  auto files = files_of(input, "config.json");
  privacy_filter::load(files["config.json"], files["model.safetensors"]);
}

void try_gguf(std::string_view input) {
  Gguf file = Gguf::open(MemoryFile(input).path());
  for (const auto& [name, stored] : file.tensors) stored.data.clone();
  llama::load(file, 0);
}

void try_onnx(std::string_view input) { evaluate_if_small(onnx::load(input, nullptr, {})); }

void try_nnef(std::string_view input) {
  evaluate_if_small(nnef::load(tar_of(files_of(input, "graph.nnef")), nullptr, {}));
}

void try_tar(std::string_view input) {
  int64_t room = 1 << 20;
  for (const auto& [name, member] : nnef::read_tar({input}, room)) seed_of(member.bytes);
}

void try_tensorflow(std::string_view input) {
  evaluate_if_small(tensorflow::load(input, nullptr, {}));
}

void try_tflite(std::string_view input) { evaluate_if_small(tflite::load(input, nullptr, {})); }

void try_npz(std::string_view input) {
  if (input.starts_with("PK")) {
    npz::read(MemoryFile(input).path());
    return;
  }
  const std::string written = npz::format_array(npz::parse_array(input));
  check_property(npz::format_array(npz::parse_array(written)) == written, "an array comes back");
}

void try_facts(std::string_view input) {
  std::vector<std::string> lines(1);
  for (const char byte : input) byte == '\n' ? lines.emplace_back() : lines.back() += byte;
  SymbolTable symbols({{"K", 3}}, std::span(lines).subspan(1));
  const InputDescription description = symbols.parse_input(lines[0]);
  if (!description.shape) return;
  for (const auto& size : *description.shape) {
    if (size) size->to_string();
  }
}

}  // namespace tamis::fuzz
