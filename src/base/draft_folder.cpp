#include "base/draft_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <functional>
#include <ranges>

#include "base/error.h"
#include "base/hidden_draft.h"
#include "base/mapped_file.h"

namespace tamis {
namespace {

namespace fs = std::filesystem;

/// In a draft, it names the files that are moving one by one into the folder around it.
constexpr const char* moving_list = ".moving";

int create_folder(const char* name) {
  if (mkdir(name, 0777) != 0) return -1;
  const int descriptor = open(name, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 && errno == ENOENT) errno = EEXIST;  // A rival took it for abandoned.
  return descriptor;
}

/// Removes what has moved out of a draft, unless all has, or somebody has written to it since.
void take_back_moves(const fs::path& draft) try {
  std::error_code missing;
  const auto began = fs::last_write_time(draft / moving_list, missing);
  if (missing) return;
  std::vector<fs::path> names;
  const MappedFile list(draft / moving_list);
  for (const auto& line : list.text() | std::views::split('\n'))
    names.push_back(fs::path(line.begin(), line.end()).filename());
  if (names.empty() || !fs::exists(draft / names[0], missing)) return;
  for (const fs::path& name : names) {
    const fs::path moved = draft.parent_path() / name;
    if (!fs::exists(draft / name, missing) && fs::last_write_time(moved, missing) <= began)
      fs::remove(moved, missing);
  }
} catch (const Error&) {
  return;  // The next writer then finds the folder not empty, and says so.
}

}  // namespace

DraftFolder::DraftFolder(const fs::path& path)
    : name_(path),
      target_((fs::weakly_canonical(fs::absolute(path)) / "").parent_path()),
      is_new_(!fs::exists(target_)) {
  const auto expect_room = [&](bool is_free) {
    require(is_free, "{} exists already: name a new or an empty folder", name_);
  };
  expect_room(is_new_ || fs::is_directory(target_));
  const HiddenDraft draft =
      HiddenDraft::claim(is_new_ ? target_.parent_path() : target_, target_.filename().native(),
                         std::cref(create_folder), std::cref(take_back_moves));
  if (draft.descriptor < 0) throw SystemError("cannot write " + name_);
  draft_ = draft.path;
  lock_ = draft.descriptor;
  // Only now, so that of two that start at once, no more than one goes on.
  const bool is_alone = is_new_ || std::ranges::distance(fs::directory_iterator(target_)) == 1;
  if (!is_alone) discard();
  expect_room(is_alone);
}

File DraftFolder::add(const std::string& name) {
  files_.push_back(name);
  return File::open_to_write(draft_ / name);
}

void DraftFolder::commit() {
  if (is_new_) {
    move(draft_, target_);
    return draft_.clear();  // The name is free for others.
  }
  const std::string names = fmt::to_string(fmt::join(files_, "\n"));
  File::open_to_write(draft_ / moving_list).write(std::as_bytes(std::span(names)));
  for (const std::string& file : files_ | std::views::reverse) move(draft_ / file, target_ / file);
}

void DraftFolder::discard() const {
  if (!is_new_) take_back_moves(draft_);
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
  close(lock_);
}

void DraftFolder::move(const fs::path& from, const fs::path& to) const {
  if (rename(from.c_str(), to.c_str()) != 0) throw SystemError("cannot write " + name_);
}

}  // namespace tamis
