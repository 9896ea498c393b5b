#include "engine/checkpoints.h"

#include "engine/misfits.h"
#include "formats/common/confinement.h"
#include "formats/onnx/onnx.h"
#include "models/llama/llama.h"
#include "models/privacy_filter/privacy_filter.h"

namespace tamis {
namespace {

void expect_no_options(const std::filesystem::path& path, const LoadOptions& options) {
  require(options == LoadOptions(), "{} is a checkpoint, whose inputs and outputs are fixed",
          path.native());
}

Model with_context_length(llama::Loaded loaded) {
  loaded.model.properties[context_length_property] = std::to_string(loaded.context_length);
  return std::move(loaded.model);
}

Tensor bytes_of(std::string_view text, std::shared_ptr<const void> owner) {
  return Tensor::view(ElementType::u8, {std::ssize(text)}, text.data(), std::move(owner));
}

void add_companions(Model& model, const std::filesystem::path& folder) {
  for (const char* name :
       {"config.json", "genai_config.json", "tokenizer.json", "tokenizer_config.json",
        "special_tokens_map.json", "generation_config.json", "chat_template.jinja",
        "viterbi_calibration.json"}) {
    if (!exists(symlink_status(folder / name))) continue;
    const auto file = std::make_shared<const MappedFile>(formats::file_in(folder, name));
    model.companions[name] = bytes_of(file->text(), file);
  }
}

/// It has token ids, and a past that grows.
bool looks_like_decoder(const Graph& graph) {
  const auto has_input = [&](auto fits) {
    return std::ranges::any_of(graph.inputs(),
                               [&](const Port& port) { return fits(graph.fact(port.value)); });
  };
  return has_input([](const Fact& fact) { return is_integer(fact.type); }) &&
         has_input([](const Fact& fact) {
           return is_float(fact.type) && fact.rank() >= 3 && !fact.fixed_shape();
         });
}

}  // namespace

std::filesystem::path folder_of_export(const std::filesystem::path& path) {
  // Repositories on the hub keep their exports in a folder below the tokenizer.
  const auto whole = absolute(path / "").lexically_normal().parent_path();
  const auto own = is_directory(whole) ? whole : whole.parent_path();
  const auto has_tokenizer = [](const std::filesystem::path& folder) {
    return exists(folder / "tokenizer.json");
  };
  return !has_tokenizer(own) && has_tokenizer(own.parent_path()) ? own.parent_path() : own;
}

Model load_onnx(const std::filesystem::path& file, const LoadOptions& options) {
  refuse_other_kinds(file);
  Model model = onnx::load(file, options);
  if (!looks_like_decoder(model.graph)) return model;
  const std::filesystem::path folder = folder_of_export(file);
  if (exists(folder / "tokenizer.json")) add_companions(model, folder);
  return model;
}

bool is_language_checkpoint(const std::filesystem::path& folder) {
  return exists(folder / "config.json") &&
         read_json_file(formats::file_in(folder, "config.json"), [](const Json& json) {
           return json.is_object() &&
                  !json.value("model_type", "privacy_filter").ends_with("privacy_filter");
         });
}

Model load_checkpoint(const std::filesystem::path& folder, const LoadOptions& options) {
  expect_checkpoint(folder);
  expect_no_options(folder, options);
  Model model = is_language_checkpoint(folder) ? with_context_length(llama::load(folder, 0))
                                               : privacy_filter::load(folder);
  add_companions(model, folder);
  return model;
}

Model load_gguf(const std::filesystem::path& file, const LoadOptions& options) {
  expect_no_options(file, options);
  Gguf opened = Gguf::open(file);
  Model model = with_context_length(llama::load(opened, 0));
  const auto metadata = std::make_shared<const std::string>(
      opened.metadata.dump(-1, ' ', false, Json::error_handler_t::replace));
  model.companions[gguf_companion] = bytes_of(*metadata, metadata);
  return model;
}

}  // namespace tamis
