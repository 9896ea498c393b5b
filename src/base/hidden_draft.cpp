#include "base/hidden_draft.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>

namespace tamis {
namespace {

bool is_still_at(int descriptor, const std::filesystem::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

using Undo = FunctionRef<void(const std::filesystem::path& draft)>;

void remove_if_abandoned(const std::filesystem::path& path, Undo undo) {
  // NFS locks only a file that is open for writing.
  constexpr int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  int descriptor = open(path.c_str(), O_WRONLY | flags);
  if (descriptor < 0 && errno != ENOENT) descriptor = open(path.c_str(), O_RDONLY | flags);
  if (descriptor < 0) return;
  std::error_code ignored;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && is_still_at(descriptor, path)) {
    undo(path);
    std::filesystem::remove_all(path, ignored);
  }
  close(descriptor);
}

}  // namespace

HiddenDraft HiddenDraft::claim(const std::filesystem::path& folder, std::string_view target_name,
                               FunctionRef<int(const char* path)> create, Undo undo) {
  const uint64_t name = XXH3_64bits(target_name.data(), target_name.size());
  for (int rival = 0;; ++rival) {
    HiddenDraft draft = {folder / fmt::format(".tamis-{:016x}-{}.partial", name, rival)};
    remove_if_abandoned(draft.path, undo);
    draft.descriptor = create(draft.path.c_str());
    if (draft.descriptor < 0 && errno == EEXIST) continue;
    if (draft.descriptor < 0) return draft;
    // Until now it looked abandoned. Where there are no locks, nobody removes it.
    const bool is_taken = flock(draft.descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && is_still_at(draft.descriptor, draft.path)) return draft;
    close(draft.descriptor);
  }
}

}  // namespace tamis
