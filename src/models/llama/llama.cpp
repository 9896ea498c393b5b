#include "models/llama/llama.h"

#include <cmath>

#include "formats/common/confinement.h"
#include "formats/safetensors/safetensors.h"
#include "models/llama/parameters.h"
#include "ops/attention.h"
#include "ops/elementwise.h"
#include "ops/language/chosen_rows.h"
#include "ops/language/products.h"
#include "ops/language/projections.h"
#include "ops/layout.h"
#include "ops/matmul.h"
#include "ops/normalization.h"
#include "ops/selection.h"

namespace tamis::llama {
namespace {

using ops::Binary;
using ops::CodedWeights;

Tensor stacked(const Tensor& top, const Tensor& bottom) {
  Shape shape = top.shape();
  shape[0] *= 2;
  return Tensor::deferred(top.type(), shape, "stacked", {top, bottom},
                          [shape](std::span<const Tensor> parts) {
                            Tensor both = Tensor::uninitialized(parts[0].type(), shape);
                            both.copy_from(parts[0], 0, 0, parts[0].count());
                            both.copy_from(parts[1], 0, parts[0].count(), parts[1].count());
                            return both;
                          });
}

/// The rows of one and then of the other, if they are stored alike.
std::optional<Dense> stacked(const Dense& top, const Dense& bottom) {
  const auto kind_of = [](const Dense& dense) {
    return std::tuple(dense.weights.format, dense.weights.data.type(),
                      dense.biases ? std::optional(dense.biases->type()) : std::nullopt);
  };
  if (kind_of(top) != kind_of(bottom)) return std::nullopt;
  Dense both = top;
  both.weights.shape[0] *= 2;
  both.weights.data = stacked(top.weights.data, bottom.weights.data);
  if (top.biases) both.biases = stacked(*top.biases, *bottom.biases);
  return both;
}

class Builder {
 public:
  Builder(const Config& config, int bits) : config_(config), bits_(bits) {}

  Graph build(const Parameters& parameters) && {
    const ValueId ids = graph_.add_input("ids", {ElementType::i32, {Dimension::tokens()}});
    const ValueId chosen =
        graph_.add_input("chosen", {ElementType::i32, {Dimension(Symbol{"chosen"})}});
    ValueId stream = embed(ids, parameters.embedding);
    for (size_t number = 0; const Layer& layer : parameters.layers) {
      scope_ = fmt::format("layer.{}.", number);
      ValueId mixed = attend(stream, layer, config_.windows[number]);
      // After the last attention, no token needs another.
      if (++number == parameters.layers.size()) {
        mixed = add("chosen_heads", ops::ChosenRows(), {mixed, chosen});
        stream = add("chosen_stream", ops::ChosenRows(), {stream, chosen});
      }
      stream = add_product("attention_output", mixed, layer.attention_output, stream);
      stream = add_product("down", hidden_rows(stream, layer), layer.down, stream);
    }
    scope_.clear();
    // An error in the head goes straight into the logits.
    if (bits_ != 0) bits_ = 8;
    graph_.add_output("logits", project("logits", stream, parameters.norm, {parameters.head})[0]);
    return std::move(graph_);
  }

 private:
  ValueId embed(ValueId ids, const StoredWeights& table) {
    const ValueId rows = add("lookup", ops::Gather(), {constant(table.data), ids});
    return table.format ? add("embedding", ops::DecodeBlocks(*table.format), {rows})
                        : add("embedding", ops::Cast(ElementType::f32), {rows});
  }

  ValueId attend(ValueId stream, const Layer& layer, int64_t window) {
    const auto projected =
        project("qkv", stream, layer.attention_norm, {layer.query, layer.key, layer.value});
    const auto heads = [&](const std::string& name, ValueId rows, int64_t count) {
      return add(name + ".heads", ops::Reshape({count, config_.head_size}, 1), {rows});
    };
    const auto turned = [&](const std::string& name, ValueId rows, const Tensor& gains) {
      if (config_.normalizes_heads)
        rows = add(name + ".norm", ops::RmsNorm(config_.norm_epsilon), {rows, floats(gains)});
      return add(name + ".turned", config_.rotary, {rows});
    };
    ops::Attention attention({.before = window > 0 ? window - 1 : ops::Attention::unbounded},
                             1 / std::sqrt(static_cast<float>(config_.head_size)));
    attention.keeps_keys = true;
    attention.rounds_keys = bits_ != 0 || layer.key.weights.format;
    const ValueId mixed =
        add("attention", attention,
            {turned("query", heads("query", projected[0], config_.heads), layer.query_norm),
             turned("key", heads("key", projected[1], config_.key_heads), layer.key_norm),
             heads("value", projected[2], config_.key_heads)});
    return add("joined_heads", ops::Reshape({config_.heads * config_.head_size}, 1), {mixed});
  }

  ValueId hidden_rows(ValueId stream, const Layer& layer) {
    if (const auto both = stacked(layer.gate, layer.up))
      return project("hidden", stream, layer.hidden_norm, {*both}, true)[0];
    const auto projected =
        project("gate_and_up", stream, layer.hidden_norm, {layer.gate, layer.up});
    const ValueId opening = add("opening", ops::Unary(ops::Unary::Function::silu), {projected[0]});
    return add("hidden", Binary(Binary::Function::multiply), {opening, projected[1]});
  }

  struct Matrix {
    ops::Coding coding;
    ValueId weights;
    ValueId bias;
    ValueId scales = absent;
    ValueId zeros = absent;
  };

  Matrix matrix_of(const Dense& dense) {
    const auto& [shape, data, format] = dense.weights;
    const ValueId bias = dense.biases ? floats(*dense.biases) : absent;
    if (!format && bits_ == 0) return {{}, constant(data), bias};
    const CodedWeights coded =
        format ? CodedWeights::of_blocks(data, *format) : CodedWeights::of_floats(data, bits_);
    return {coded.coding, constant(coded.codes), bias, constant(coded.scales),
            constant(coded.zeros)};
  }

  std::vector<ValueId> project(const std::string& name, ValueId rows, const Tensor& gains,
                               const std::vector<Dense>& matrices, bool gated = false) {
    const auto projections = std::make_shared<ops::Projections>(config_.norm_epsilon);
    projections->rounds_rows = true;
    projections->gated = gated;
    std::vector<ValueId> inputs = {rows, floats(gains)};
    for (const Dense& dense : matrices) {
      const auto [coding, weights, bias, scales, zeros] = matrix_of(dense);
      projections->bits.push_back(coding.bits);
      projections->blocks.push_back(coding.block);
      inputs.insert(inputs.end(), {weights, bias, scales, zeros});
    }
    return graph_.add_node(scope_ + name, projections, inputs).outputs;
  }

  ValueId add_product(const std::string& name, ValueId rows, const Dense& dense, ValueId residual) {
    const auto [coding, weights, bias, scales, zeros] = matrix_of(dense);
    if (coding.bits == 0)
      return add(name, ops::MatMul({.transposed = true}), {rows, weights, bias, residual});
    ops::QuantizedMatMul product(coding);
    product.rounds_rows = true;
    return add(name, product, {rows, weights, bias, residual, scales, zeros});
  }

  ValueId floats(const Tensor& tensor) { return constant(tensor.converted(ElementType::f32)); }
  ValueId constant(const Tensor& tensor) { return graph_.add_constant(tensor); }

  template <typename Class>
  ValueId add(const std::string& name, Class operation, std::vector<ValueId> inputs) {
    return graph_.add(scope_ + name, std::move(operation), std::move(inputs));
  }

  const Config& config_;
  int bits_;
  Graph graph_;
  std::string scope_;
};

Loaded assemble(const Config& config, const Parameters& parameters, WeightFiles files, int bits) {
  if (bits != 0) files.variant = fmt::format("{} bits", bits);
  return {{.graph = Builder(config, bits).build(parameters),
           .weight_files = std::move(files),
           .vocabulary_size = config.vocabulary},
          config.context};
}

}  // namespace

Loaded load(const std::filesystem::path& directory, int bits) {
  const Config config =
      read_json_file(formats::file_in(directory, "config.json"), config_of_checkpoint);
  const Safetensors checkpoint = Safetensors::open_directory(directory);
  std::map<std::string, StoredWeights> tensors;
  for (const auto& [name, tensor] : checkpoint.tensors()) tensors[name] = {tensor.shape(), tensor};
  return with_context(checkpoint.source().native(), [&] {
    return assemble(config, {config, std::move(tensors), Naming::checkpoint},
                    WeightFiles::of(checkpoint.mappings()), bits);
  });
}

Loaded load(Gguf& file, int bits) {
  return with_context(file.files.front()->path().native(), [&] {
    const Config config = config_of_gguf(file);
    return assemble(config, {config, std::move(file.tensors), Naming::gguf},
                    WeightFiles::of(file.files), bits);
  });
}

}  // namespace tamis::llama
