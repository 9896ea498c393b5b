#include "formats/common/confinement.h"

#include <algorithm>

#include "base/error.h"

namespace tamis::formats {
namespace {

namespace fs = std::filesystem;

bool lies_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

/// In the Hugging Face cache, the files of a snapshot are links to the repository's blobs, which
/// may in turn be links into the store that all repositories share.
bool is_blob_of(const fs::path& path, fs::path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    const fs::path repository = folder.parent_path();
    if (folder.filename() == "snapshots" &&
        repository.filename().native().starts_with("models--")) {
      return path.parent_path() == repository / "blobs" ||
             path.parent_path().parent_path() == repository.parent_path() / "blobs";
    }
  }
  return false;
}

}  // namespace

bool belongs_to(const fs::path& path, const fs::path& folder) {
  return lies_within(path, folder) || is_blob_of(path, folder);
}

fs::path file_in(const fs::path& folder, std::string_view name) {
  fs::path path = folder / name;
  std::error_code told_when_opened;
  const fs::path target = fs::canonical(path, told_when_opened);
  require(told_when_opened || belongs_to(target, fs::canonical(folder / ".")),
          "{} is a link out of the model's folder: put the file itself there", path.native());
  return path;
}

}  // namespace tamis::formats
