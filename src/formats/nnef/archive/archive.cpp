#include "formats/nnef/archive/archive.h"

#include <algorithm>

#include "base/error.h"
#include "formats/common/confinement.h"

namespace tamis::nnef {

namespace fs = std::filesystem;

Member Member::of(std::string text) {
  const auto kept = std::make_shared<const std::string>(std::move(text));
  return {*kept, kept};
}

void refuse_lfs_pointer(std::string_view bytes) {
  require(!bytes.starts_with("version https://git-lfs"),
          "it is a Git LFS pointer: run `git lfs pull`");
}

Archive::Archive(const fs::path& path) {
  if (fs::is_directory(path)) {
    folder_ = fs::canonical(path);
  } else {
    const Member file = map(path);
    use_->room += 20 * std::ssize(file.bytes);
    with_context(path.native(), [&] { unpack(file); });
  }
}

Archive::Archive(const Member& file) {
  use_->room += 20 * std::ssize(file.bytes);
  unpack(file);
}

Member Archive::map(const fs::path& path) const {
  // Linux gives a process 65,530 mappings, and a folder may have more files.
  constexpr size_t most_mappings = 1 << 14;
  if (use_->mappings.size() == most_mappings)
    return Member::of(std::string(MappedFile(path).text()));
  const auto& file = use_->mappings.emplace_back(std::make_shared<const MappedFile>(path));
  return {file->text(), file};
}

void Archive::unpack(const Member& file) {
  refuse_lfs_pointer(file.bytes);
  members_ = std::make_shared<const Members>(read_tar(file, use_->room));
  // People pack the folder too. Submodels lie deeper than their model.
  std::map<int64_t, std::vector<std::string>> folders_by_depth;
  for (const auto& [name, member] : *members_) {
    if (name == "graph.nnef" || name.ends_with("/graph.nnef"))
      folders_by_depth[std::ranges::count(name, '/')].push_back(
          name.substr(0, name.rfind('/') + 1));
  }
  require(!folders_by_depth.empty(), "it holds no graph.nnef: unpack it, if its model is not NNEF");
  const std::vector<std::string>& folders = folders_by_depth.begin()->second;
  if (folders.size() > 1)
    fail("it holds several models, such as {:?} and {:?}: unpack it, and name one", folders[0],
         folders[1]);
  prefix_ = folders[0];
}

std::optional<Member> Archive::find(std::string_view name) const {
  // Labels may begin with a slash.
  name.remove_prefix(std::min(name.find_first_not_of('/'), name.size()));
  const fs::path relative = fs::path(name).lexically_normal();
  require(name.find('\0') == name.npos && !relative.empty() && *relative.begin() != "..",
          "{:?} is not within the model", name);
  if (members_) {
    const auto found = members_->find(prefix_ + relative.native());
    return found != members_->end() ? std::optional(found->second) : std::nullopt;
  }
  std::error_code error;
  const fs::path path = fs::canonical(folder_ / prefix_ / relative, error);
  if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory)
    return std::nullopt;
  require(!error, "cannot open {:?}: {}", name, error.message());
  require(formats::belongs_to(path, folder_), "{:?} is a link out of the model's folder", name);
  require(fs::is_regular_file(path), "{:?} is not a regular file", name);
  return map(path);
}

std::vector<std::string> Archive::names_ending_in(std::string_view ending) const {
  std::vector<std::string> names;
  if (members_) {
    for (const auto& [name, member] : *members_) {
      if (name.starts_with(prefix_)) names.push_back(name.substr(prefix_.size()));
    }
  } else {
    std::error_code ignored;
    for (const fs::path& path : fs::directory_iterator(folder_ / prefix_, ignored))
      names.push_back(path.filename());
  }
  std::erase_if(names, [&](const std::string& name) {
    return !name.ends_with(ending) || name.starts_with('.') || name.find('/') != name.npos;
  });
  std::ranges::sort(names);
  return names;
}

Archive Archive::inner(std::string_view name) const {
  Archive result = *this;
  for (const std::string_view ending : {".nnef.tar", ".nnef.tgz"}) {
    const auto file = find(fmt::format("{}{}", name, ending));
    if (!file) continue;
    result.unpack(*file);
    return result;
  }
  require(find(fmt::format("{}/graph.nnef", name)).has_value(), "there is no model {:?} within it",
          name);
  result.prefix_ += (fs::path(name).relative_path() / "").lexically_normal();
  return result;
}

}  // namespace tamis::nnef
