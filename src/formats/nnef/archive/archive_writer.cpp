#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ranges>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/hidden_draft.h"
#include "base/output_file.h"
#include "formats/nnef/archive/archive.h"
#include "formats/nnef/archive/gzip.h"
#include "formats/nnef/archive/tar_header.h"

namespace tamis::nnef {
namespace {

namespace fs = std::filesystem;

TarHeader header_for(const std::string& name, int64_t size) {
  // The first day of 1980, which tract writes too: some tools take 0 for a fault.
  TarHeader header = {.mode = "0000644",
                      .user = "0000000",
                      .group = "0000000",
                      .time = "02263523000",
                      .type = '0',
                      .magic = "ustar  "};
  require(name.size() < sizeof header.name, "the name {} is too long for a tar", name);
  name.copy(header.name, name.size());
  if (size < int64_t{1} << 33) {
    fmt::format_to(header.size, "{:011o}", size);
  } else {
    header.size[0] = '\x80';
    for (int byte = 0; byte < 8; ++byte)
      header.size[11 - byte] = static_cast<char>(size >> 8 * byte);
  }
  fmt::format_to(header.checksum, "{:07o}", header.sum());
  return header;
}

void write_tar(const std::vector<Entry>& entries, WriteBytes write) {
  for (const Entry& entry : entries) {
    const std::vector<Member> parts = entry.parts();
    int64_t size = 0;
    for (const Member& part : parts) size += std::ssize(part.bytes);
    write(header_for(entry.name, size).bytes());
    for (const Member& part : parts) write(part.bytes);
    write(std::string(-size & (tar_block - 1), '\0'));
  }
  write(std::string(2 * tar_block, '\0'));
}

/// A hidden folder, whose files become the target's when they are complete. A target that exists
/// stays the same folder, since it may be private, mounted, or where the user stands.
class DraftFolder {
 public:
  explicit DraftFolder(const fs::path& path)
      : name_(path),
        target_((fs::weakly_canonical(fs::absolute(path)) / "").parent_path()),
        is_new_(!fs::exists(target_)) {
    const auto expect_room = [&](bool is_free) {
      require(is_free, "{} exists already: name a new or an empty folder", name_);
    };
    expect_room(is_new_ || fs::is_directory(target_));
    const HiddenDraft draft =
        HiddenDraft::claim(is_new_ ? target_.parent_path() : target_, target_.filename().native(),
                           [](const char* name) {
                             if (mkdir(name, 0777) != 0) return -1;
                             const int descriptor = open(name, O_RDONLY | O_CLOEXEC);
                             if (descriptor < 0 && errno == ENOENT)
                               errno = EEXIST;  // A rival took it for abandoned.
                             return descriptor;
                           });
    if (draft.descriptor < 0) throw SystemError("cannot write " + name_);
    draft_ = draft.path;
    lock_ = draft.descriptor;
    // Only now, so that of two that start at once, no more than one goes on.
    const bool is_alone = is_new_ || std::ranges::distance(fs::directory_iterator(target_)) == 1;
    if (!is_alone) discard();
    expect_room(is_alone);
  }
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;

  ~DraftFolder() { discard(); }

  void add(const Entry& entry) {
    File file = File::open_to_write(draft_ / entry.name);
    for (const Member& part : entry.parts()) file.write(std::as_bytes(std::span(part.bytes)));
    files_.push_back(entry.name);
  }

  void commit() {
    if (is_new_) {
      move(draft_, target_);
      return draft_.clear();  // The name is free for others.
    }
    // The first file is what makes the folder a model.
    for (const std::string& file : files_ | std::views::reverse) {
      move(draft_ / file, target_ / file);
      moved_.push_back(target_ / file);
    }
    moved_.clear();
  }

 private:
  void discard() const {
    std::error_code ignored;
    fs::remove_all(draft_, ignored);
    for (const fs::path& file : moved_) fs::remove(file, ignored);
    close(lock_);
  }

  void move(const fs::path& from, const fs::path& to) const {
    if (rename(from.c_str(), to.c_str()) != 0) throw SystemError("cannot write " + name_);
  }

  std::string name_;
  fs::path target_;
  bool is_new_;
  fs::path draft_;
  int lock_ = -1;
  std::vector<std::string> files_;
  std::vector<fs::path> moved_;
};

/// Anything else may be a part of the very model, such as its graph or its weights.
void expect_replaceable(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing) || fs::is_empty(path, missing)) return;
  const fs::path ending = path.extension();
  require(ending == ".tar" || ending == ".tgz" || ending == ".gz" ||
              begins_archive(MappedFile(path).text()),
          "{} exists already, and is no archive: name another file", path.native());
}

}  // namespace

void write_archive(const fs::path& path, Packaging packaging, const std::vector<Entry>& entries) {
  if (packaging == Packaging::folder) {
    DraftFolder folder(path);
    for (const Entry& entry : entries) folder.add(entry);
    return folder.commit();
  }
  expect_replaceable(path);
  OutputFile output(path);
  if (packaging == Packaging::gzipped_tar) {
    write_gzip(output.file(), [&](WriteBytes write) { write_tar(entries, write); });
  } else {
    write_tar(entries, [&](std::string_view bytes) {
      output.file().write(std::as_bytes(std::span(bytes)));
    });
  }
  output.commit();
}

}  // namespace tamis::nnef
