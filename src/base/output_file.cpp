#include "base/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/hidden_draft.h"

namespace tamis {

namespace fs = std::filesystem;

OutputFile::OutputFile(const fs::path& path) : file_(create(path)) {}

File OutputFile::create(const fs::path& path) {
  struct stat existing{};
  replaces_ = stat(path.c_str(), &existing) == 0;
  if (replaces_ && !S_ISREG(existing.st_mode)) return File::open_to_write(path);

  target_ = fs::weakly_canonical(fs::absolute(path));
  draft_ = target_;
  const mode_t mode = replaces_ ? existing.st_mode & 0777 : 0666;
  int descriptor = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor < 0) {
    const HiddenDraft draft = HiddenDraft::claim(
        target_.parent_path(), target_.filename().native(), [&](const char* name) {
          return open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        });
    draft_ = draft.path;
    descriptor = draft.descriptor;
    is_named_ = descriptor >= 0;
  }
  return {descriptor, path.string(), "write"};
}

OutputFile::~OutputFile() {
  if (is_named_) unlink(draft_.c_str());
}

void OutputFile::commit() {
  if (draft_.empty()) return;
  // Otherwise a power cut could leave neither the old file nor the new.
  if (replaces_) file_.sync();
  if (!is_named_) {
    const std::string handle = fmt::format("/proc/self/fd/{}", file_.descriptor());
    const auto link_as = [&](const char* name) {
      return linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(target_.c_str())) return;
    // A link cannot replace a file, so it goes through a draft, which is locked before it is seen.
    flock(file_.descriptor(), LOCK_EX);
    const HiddenDraft draft = HiddenDraft::claim(
        target_.parent_path(), target_.filename().native(),
        [&](const char* name) { return link_as(name) ? dup(file_.descriptor()) : -1; });
    draft_ = draft.path;
    is_named_ = draft.descriptor >= 0;
    if (is_named_) close(draft.descriptor);
  }
  if (!is_named_ || rename(draft_.c_str(), target_.c_str()) != 0) file_.fail_to("write");
  is_named_ = false;
}

}  // namespace tamis
