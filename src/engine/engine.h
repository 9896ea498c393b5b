#pragma once

// The one door to the engine: find a model, load it, compile it.

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "base/cache_file.h"
#include "graph/model.h"
#include "runtime/precision.h"
#include "runtime/session.h"

namespace tamis {

/// Told of slow, one-time work, such as a download. `total` is 0 if there is nothing to count.
using Progress = std::function<void(std::string_view activity, int64_t done, int64_t total)>;

/// The folder of a model, named by a path or a hub id. Downloads what is missing.
/// Here and below, an empty name is `openai/privacy-filter`.
std::filesystem::path locate_model(std::string_view name, const Progress& progress = {});

/// Brings a hub model up to date and repairs it, and returns its folder.
std::filesystem::path pull_model(std::string_view hub_id, const Progress& progress = {});

/// The `tokenizer.json` for the model in `directory`. The original layout has none of its own: it
/// uses that of the repository around it, or else the default model's.
std::filesystem::path locate_tokenizer(const std::filesystem::path& directory,
                                       const Progress& progress = {});

/// A file or a folder, in any format that this build reads. A checkpoint takes no options.
Model load_model(const std::filesystem::path& path, const LoadOptions& options = {});
/// A model that needs no other file. `owner` keeps the bytes alive; without it they are copied.
Model load_model_from_bytes(std::string_view bytes, const LoadOptions& options = {},
                            std::shared_ptr<const void> owner = nullptr);

/// A checkpoint from its `config.json` and its one safetensors file, which is copied.
Model load_checkpoint_from_bytes(std::string_view config, std::string_view safetensors);

/// The operators that can be imported: ONNX's, and then TensorFlow's and TFLite's with a prefix.
std::vector<std::string> supported_operators();

enum class DeviceKind { cpu, cuda };
inline constexpr std::array<std::string_view, 2> device_names = {"cpu", "cuda"};

struct CompileOptions {
  DeviceKind device = DeviceKind::cpu;
  Precision precision = Precision::exact;
  /// Products of floats may round their operands to bf16, on a CPU that multiplies those.
  bool bf16 = false;
  /// 0 for as many as there are processors available.
  int threads = 0;
  /// Caps the choice of kernels. If empty, `TAMIS_ISA` does.
  std::string instruction_set;
  /// If false, the graph runs as it was loaded.
  bool optimizes = true;
  std::optional<std::filesystem::path> cache_directory = default_cache_directory();
  /// If given, `threads` is not used: models that take turns should share theirs.
  std::shared_ptr<ThreadPool> pool;
};

/// A model that is ready to run. Any number of sessions may share it, and its threads.
struct CompiledModel {
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<ThreadPool> pool;

  Session start_session() const { return {plan, pool}; }
};

CompiledModel compile(const Model& model, const CompileOptions& options,
                      const Progress& progress = {});

}  // namespace tamis
