#include "engine/misfits.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/mapped_file.h"
#include "engine/download.h"

namespace tamis {
namespace {

namespace fs = std::filesystem;

bool is_model_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "config.json", ignored) || fs::exists(folder / "graph.nnef", ignored);
}

/// Two levels down, which reaches a snapshot in the hub's cache.
std::set<fs::path> models_within(const fs::path& folder) {
  std::set<fs::path> models;
  int64_t entries_left = 10'000;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                              failure);
       !failure && entry != end(entry) && --entries_left > 0; entry.increment(failure)) {
    const fs::path& path = entry->path();
    const bool is_model = has_model_extension(path.native()) || is_model_folder(path);
    if (is_model) models.insert(path);
    if (is_model || entry.depth() == 1) entry.disable_recursion_pending();
  }
  return models;
}

/// What it is, and what to do; or nothing.
std::string_view other_kind_of(const fs::path& file, std::string_view head) {
  const fs::path extension = file.extension();
  if (extension == ".safetensors" || file.filename() == "config.json")
    return "a part of a checkpoint: name its folder";
  if (extension == ".npz" || extension == ".npy")
    return "NumPy's arrays, not a model: inputs are given with --input-from-bundle";
  const bool is_zip = head.starts_with("PK\3\4");
  if (head.starts_with("\x80\x02") || (is_zip && head.find("/data") != head.npos))
    return "a PyTorch file: export it with torch.onnx.export first";
  if (is_zip) return "a ZIP archive: unpack it, and name the model within";
  if (head.size() > 8 && head.substr(4, 4) == "ORTM")
    return "in ONNX Runtime's own format: name the .onnx file that it was made from";
  if (head.starts_with("<!") || head.starts_with("<html"))
    return "a web page, not a model: download the raw file instead";
  const auto is_binary = [](uint8_t byte) { return byte < '\t'; };
  if (!head.empty() && !has_model_extension(file.native()) && std::ranges::none_of(head, is_binary))
    return "text, not a model: to redact it, run `tamis redact -f FILE`";
  return {};
}

}  // namespace

bool has_model_extension(std::string_view name) {
  constexpr std::string_view endings[] = {".onnx", ".gguf",     ".tflite",   ".pb",
                                          ".nnef", ".nnef.tar", ".nnef.tgz", ".nnef.tar.gz"};
  return std::ranges::any_of(endings, [&](std::string_view each) { return name.ends_with(each); });
}

void expect_checkpoint(const fs::path& folder) {
  if (fs::exists(fs::symlink_status(folder / "config.json"))) return;
  const std::set<fs::path> models = models_within(folder);
  require(!models.empty(),
          "{} holds no model: no config.json, no graph.nnef, and no ONNX, GGUF or TensorFlow file",
          folder.native());
  if (models.size() == 1)
    fail("{} is no model itself: did you mean {}?", folder.native(), models.begin()->native());
  fail("{} holds {} models: name one, such as {}", folder.native(), models.size(),
       models.begin()->native());
}

void refuse_other_kinds(const fs::path& file) {
  const std::string& name = file.native();
  require(fs::exists(file) || !looks_like_hub_id(name) || has_model_extension(name) ||
              fs::exists(file.parent_path()),
          "there is no {0} here; for the hub's model of that name, write \"$(tamis pull {0})\"",
          name);
  if (!fs::is_regular_file(file)) return;
  const MappedFile mapped(file);
  const std::string_view kind = other_kind_of(file, mapped.text().substr(0, 128));
  require(kind.empty(), "{} is {}", name, kind);
}

}  // namespace tamis
