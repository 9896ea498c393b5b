#include "engine/decoder/exports.h"

#include <set>

#include "base/json.h"
#include "formats/common/confinement.h"

namespace tamis {
namespace {

namespace fs = std::filesystem;

/// The name of an input's last size, or of the one before, if an assertion can spell it.
std::string name_of_size(const Graph& graph, std::string_view input, int64_t from_end = 1) {
  const auto port = std::ranges::find(graph.inputs(), input, &Port::name);
  if (port == graph.inputs().end() || graph.fact(port->value).rank() < from_end) return "";
  const Symbol* symbol = graph.fact(port->value).shape.end()[-from_end].symbol();
  const auto is_plain = [](char letter) {
    return letter == '_' || (letter >= 'a' && letter <= 'z');
  };
  return symbol != nullptr && symbol->serial == 0 && std::ranges::all_of(symbol->name, is_plain)
             ? symbol->name
             : "";
}

}  // namespace

ExportSettings::ExportSettings(const fs::path& folder) {
  // Each of them has the sizes under one of these names, or none.
  const auto read_sizes = [&](const Json& json) {
    const auto read = [&](int64_t& size, std::initializer_list<const char*> places) {
      for (const char* place : places) {
        const Json found = json.value(Json::json_pointer(place), Json());
        if (!found.is_null()) size = whole_number(found, place + 1, 1, INT32_MAX);
      }
    };
    int64_t width = 0;
    int64_t heads = 0;
    read(width, {"/hidden_size"});
    read(heads, {"/num_attention_heads"});
    if (heads > 0) head_size = width / heads;
    read(head_size, {"/head_dim", "/model/decoder/head_size"});
    read(context_length, {"/n_positions", "/max_position_embeddings", "/model/context_length"});
  };
  for (const char* name : {"config.json", "genai_config.json"}) {
    if (fs::exists(folder / name)) read_json_file(formats::file_in(folder, name), read_sizes);
  }
}

LoadOptions sizes_to_fix(const Graph& graph, const ExportSettings& settings) {
  LoadOptions options;
  const auto fix = [&](const Dimension& size, int64_t value) {
    if (const Symbol* symbol = size.symbol(); symbol != nullptr && symbol->serial == 0 && value > 0)
      options.symbols[symbol->name] = value;
  };
  for (const Port& input : graph.inputs()) {
    const Fact& fact = graph.fact(input.value);
    if (!is_float(fact.type) || fact.rank() != 4) continue;
    // Some exporters give all open sizes one name.
    if (fact.shape[0] != fact.shape[2]) fix(fact.shape[0], 1);
    if (!fact.shape[2].constant()) fix(fact.shape[3], settings.head_size);
  }
  const std::string total = name_of_size(graph, "attention_mask");
  const std::string past = name_of_size(graph, "past_key_values.0.key", 2);
  const std::string length = name_of_size(graph, "input_ids");
  if (std::set<std::string>{"", total, past, length}.size() == 4)
    options.assertions = {fmt::format("{}=={}+{}", total, past, length)};
  return options;
}

}  // namespace tamis
