#include "engine/decoder/source.h"

#include "engine/checkpoints.h"
#include "engine/decoder/exports.h"
#include "engine/misfits.h"
#include "engine/saving.h"
#include "formats/common/confinement.h"
#include "models/llama/llama.h"

namespace tamis {
namespace {

namespace fs = std::filesystem;

/// One id, a list, or null.
void add_end_ids(const Json& ids, DecoderFacts& facts) {
  for (const Json& given : ids) {
    const int64_t id = whole_number(given, "eos_token_id", INT64_MIN, INT64_MAX);
    if (id >= 0 && id < facts.vocabulary_size && std::ranges::count(facts.end_ids, id) == 0)
      facts.end_ids.push_back(static_cast<int32_t>(id));
  }
}

void read_end_ids(DecoderFacts& facts) {
  for (const char* name : {"generation_config.json", "config.json", "genai_config.json"}) {
    if (!facts.end_ids.empty() || !fs::exists(facts.folder / name)) continue;
    read_json_file(formats::file_in(facts.folder, name), [&](const Json& json) {
      add_end_ids(
          json.value("eos_token_id", json.value("/model/eos_token_id"_json_pointer, Json())),
          facts);
    });
  }
}

void read_end_ids_in_metadata(DecoderFacts& facts) {
  for (const char* kind : {"eos", "eot", "eom"})
    add_end_ids(facts.metadata.value(fmt::format("tokenizer.ggml.{}_token_id", kind), Json()),
                facts);
}

/// Of a checkpoint or a GGUF file that was saved as NNEF.
void read_saved_facts(const fs::path& path, const Model& model, DecoderFacts& facts) {
  facts.context_length = read_json(
      model.properties.at(context_length_property),
      [](const Json& json) { return whole_number(json, context_length_property, 0, INT32_MAX); });
  facts.folder = companion_folder(path, model, default_cache_directory());
  if (!model.companions.contains(gguf_companion)) return;
  read_json_file(facts.folder / gguf_companion, [&](const Json& json) {
    facts.metadata = json;
    read_end_ids_in_metadata(facts);
  });
}

bool is_checkpoint(const fs::path& path) {
  return fs::is_directory(path) && !fs::exists(path / "graph.nnef") &&
         (fs::exists(path / "model.safetensors") || !fs::exists(path / "model.onnx"));
}

}  // namespace

DecoderSource::DecoderSource(const fs::path& path, int bits) {
  require(bits == 0 || bits == 4 || bits == 8, "weights are quantised to 8 or 4 bits, not {}",
          bits);
  const auto adopt = [&](llama::Loaded loaded) {
    model = std::move(loaded.model);
    facts.vocabulary_size = model.vocabulary_size;
    facts.context_length = loaded.context_length;
    files = model.weight_files.paths;
  };
  if (Gguf::is_one(path)) {
    Gguf file = Gguf::open(path);
    adopt(llama::load(file, bits));
    facts.folder = fs::absolute(path).parent_path();
    facts.metadata = std::move(file.metadata);
    with_context(path.native(), [&] { read_end_ids_in_metadata(facts); });
    return;
  }
  if (is_checkpoint(path)) {
    expect_checkpoint(path);
    require(is_language_checkpoint(path), "{} is a model for redacting, and generates no text",
            path.native());
    adopt(llama::load(path, bits));
    facts.folder = path;
    files.push_back(path / "config.json");
  } else {
    require(bits == 0, "{} is an exported model, which runs with the weights that it has",
            path.native());
    const fs::path file =
        fs::exists(path / "model.onnx") ? formats::file_in(path, "model.onnx") : path;
    model = load_model(file);
    is_exported = !model.properties.contains(context_length_property);
    if (is_exported) {
      facts.folder = nnef::is_model(file) && !model.companions.empty()
                         ? companion_folder(file, model, default_cache_directory())
                         : folder_of_export(file);
      const ExportSettings settings(facts.folder);
      facts.context_length = settings.context_length;
      const LoadOptions sizes = sizes_to_fix(model.graph, settings);
      if (sizes != LoadOptions()) model = load_model(file, sizes);
    } else {
      with_context(path.native(), [&] { read_saved_facts(path, model, facts); });
    }
    require(!model.graph.outputs().empty(), "{} has no outputs", file.native());
    const Fact& logits = model.graph.fact(model.graph.outputs()[0].value);
    require(is_float(logits.type) && logits.rank() >= 2 && logits.shape.back().constant() > 0,
            "the first output of {} is no logits: it is {}", file.native(), logits.to_string());
    facts.vocabulary_size = *logits.shape.back().constant();
    files = model.weight_files.paths;
    if (files.empty()) files = {fs::is_directory(file) ? file / "graph.nnef" : file};
  }
  read_end_ids(facts);
}

}  // namespace tamis
