// Which reader a model goes to.

#include <fmt/ranges.h>

#include "engine/engine.h"
#include "formats/nnef/nnef.h"
#include "passes/pulse/pulse.h"

#ifndef TAMIS_WITHOUT_ONNX
#include "formats/onnx/onnx.h"
#endif
#ifndef TAMIS_REDUCED
#include "engine/checkpoints.h"
#include "formats/gguf/gguf.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/tflite/tflite.h"
#endif

namespace tamis {
namespace {

/// A format's tests and readers. What it cannot be read from stays null.
struct Reader {
  /// `path` is a file or a folder, and may be missing.
  bool (*holds_path)(const std::filesystem::path& path);
  Model (*load_path)(const std::filesystem::path& path, const LoadOptions& options);
  bool (*holds_bytes)(std::string_view bytes) = nullptr;
  Model (*load_bytes)(std::string_view bytes, std::shared_ptr<const void> owner,
                      const LoadOptions& options) = nullptr;
};

/// The first that holds a model reads it. The last two take any folder, and any file.
constexpr Reader readers[] = {
    {nnef::is_model, nnef::load, nnef::begins_archive, nnef::load},
#ifndef TAMIS_REDUCED
    {Gguf::is_one, load_gguf},
    {tflite::holds_path, tflite::load, tflite::holds_bytes, tflite::load},
    {tensorflow::holds_path, tensorflow::load, tensorflow::holds_bytes, tensorflow::load},
    {[](const std::filesystem::path& path) { return is_directory(path); }, load_checkpoint},
    {[](const std::filesystem::path&) { return true; }, load_onnx,
     [](std::string_view) { return true; }, onnx::load},
#elif !defined(TAMIS_WITHOUT_ONNX)
    {[](const std::filesystem::path&) { return true; }, onnx::load,
     [](std::string_view) { return true; }, onnx::load},
#endif
};

Model with_cache_policy(Model model, const LoadOptions& options) {
  // A smaller file is packed in about the time that it takes to find its cache.
  constexpr uintmax_t least_cached_bytes = 4 << 20;
  WeightFiles& files = model.weight_files;
  uintmax_t bytes = 0;
  std::error_code gone;
  for (const std::filesystem::path& file : files.paths) bytes += file_size(file, gone);
  // A model of text keeps them, since they also tell which model a saved state belongs to.
  if (bytes < least_cached_bytes && model.vocabulary_size == 0) files.paths.clear();
  if (options != LoadOptions()) {
    files.variant += fmt::format("{}{}{}{}{}", options.inputs, options.symbols, options.assertions,
                                 options.input_nodes, options.output_nodes);
  }
  return model;
}

/// A model that was saved with a pulse gets it back, unless its time is fixed.
Model load_pulsed(LoadOptions options, FunctionRef<Model(const LoadOptions&)> load) {
  std::string setting = std::exchange(options.pulse, {});
  Model model = load(options);
  if (auto saved = model.properties.extract("tamis.pulse"); saved && setting.empty()) {
    const std::string time = saved.mapped().substr(0, saved.mapped().rfind('='));
    const auto is_open = [&](const Port& port) {
      return !model.graph.fact(port.value).fixed_shape();
    };
    if (!options.symbols.contains(time) && std::ranges::any_of(model.graph.inputs(), is_open))
      setting = saved.mapped();
  }
  if (!setting.empty()) passes::pulse(model, setting);
  return model;
}

}  // namespace

Model load_model(const std::filesystem::path& path, const LoadOptions& options) {
  for (const Reader& reader : readers) {
    if (!reader.holds_path(path)) continue;
    return load_pulsed(options, [&](const LoadOptions& rest) {
      return with_cache_policy(reader.load_path(path, rest), rest);
    });
  }
  fail("{} is in no format that this build reads", path.native());
}

#ifndef TAMIS_REDUCED
std::vector<std::string> supported_operators() {
  std::vector<std::string> names = onnx::supported_operators();
  for (const std::string& name : tensorflow::supported_operators())
    names.push_back("tensorflow." + name);
  for (const std::string& name : tflite::supported_operators()) names.push_back("tflite." + name);
  return names;
}
#endif

Model load_model_from_bytes(std::string_view bytes, const LoadOptions& options,
                            std::shared_ptr<const void> owner) {
  return with_context("the model", [&] {
    for (const Reader& reader : readers) {
      if (reader.holds_bytes == nullptr || !reader.holds_bytes(bytes)) continue;
      return load_pulsed(
          options, [&](const LoadOptions& rest) { return reader.load_bytes(bytes, owner, rest); });
    }
    fail("it is in no format that this build reads");
  });
}

}  // namespace tamis
