#include "models/hub/cache.h"

#include <fstream>
#include <map>
#include <random>

#include "base/file.h"
#include "base/function_ref.h"
#include "base/json.h"
#include "models/hub/settings.h"

namespace tamis::hub {
namespace {

namespace fs = std::filesystem;

template <typename Value>
std::optional<Value> read_note(const fs::path& path) {
  Value value{};
  return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

/// Has `create` make the entry elsewhere first, so that no reader sees half of it.
void replace(const fs::path& repository, const fs::path& path,
             FunctionRef<void(const fs::path&)> create) {
  const fs::path draft =
      repository / "blobs" / fmt::format("{}.incomplete", std::random_device()());
  fs::create_directories(draft.parent_path());
  fs::create_directories(path.parent_path());
  create(draft);
  fs::rename(draft, path);
}

void write_note(const fs::path& repository, const fs::path& path, std::string_view text) {
  replace(repository, path, [&](const fs::path& draft) {
    File::open_to_write(draft).write(std::as_bytes(std::span(text)));
  });
}

/// The size of every file of a commit, as `snapshot_download` leaves them. Empty if it left none.
std::map<std::string, int64_t, std::less<>> read_tree(const fs::path& repository,
                                                      const std::string& commit) try {
  return read_json_file(repository / "trees" / (commit + ".json"), [](const Json& tree) {
    require(tree.at("format_version") == 1, "unknown format");
    std::map<std::string, int64_t, std::less<>> sizes;
    for (const auto& file : tree.at("files").items())
      sizes[file.key()] = whole_number(file.value().at("size"), "size", 0, INT64_MAX);
    return sizes;
  });
} catch (const Error&) {
  return {};
}

}  // namespace

RepositoryCache::RepositoryCache(std::string id)
    : folder_(cache_directory() / ("models--" + id.replace(id.find('/'), 1, "--"))) {}

fs::path RepositoryCache::lock(std::string_view etag) const {
  return folder_.parent_path() / ".locks" / folder_.filename() / fmt::format("{}.lock", etag);
}

std::optional<std::string> RepositoryCache::read_reference(std::string_view revision) const {
  const auto commit = read_note<std::string>(folder_ / "refs" / revision);
  return commit && is_sha1(*commit) ? commit : std::nullopt;
}

void RepositoryCache::write_reference(std::string_view revision, std::string_view commit) const {
  if (read_reference(revision) != commit) write_note(folder_, folder_ / "refs" / revision, commit);
}

Snapshot::Snapshot(fs::path repository_folder, std::string commit)
    : repository_(std::move(repository_folder)), commit_(std::move(commit)) {}

bool Snapshot::lists(std::string_view name) const {
  return fs::exists(fs::symlink_status(folder() / name));
}

bool Snapshot::is_known_absent(std::string_view name) const {
  if (fs::exists(absence_note(name))) return true;
  const auto tree = read_tree(repository_, commit_);
  return !tree.empty() && !tree.contains(name);
}

std::optional<int64_t> Snapshot::recorded_size(std::string_view name) const {
  if (const auto size = read_note<int64_t>(size_note(name))) return size;
  const auto tree = read_tree(repository_, commit_);
  const auto found = tree.find(name);
  return found != tree.end() ? std::optional(found->second) : std::nullopt;
}

void Snapshot::link(std::string_view name, const fs::path& blob) const {
  const fs::path path = folder() / name;
  replace(repository_, path, [&](const fs::path& draft) {
    fs::create_symlink(blob.lexically_relative(path.parent_path()), draft);
  });
}

void Snapshot::record(std::string_view name, std::optional<int64_t> size) const try {
  if (size) {
    write_note(repository_, size_note(name), std::to_string(*size));
    fs::remove(absence_note(name));
  } else {
    write_note(repository_, absence_note(name), "");
  }
} catch (const std::runtime_error&) {
  return;  // Without the note the hub is asked again, which is slower but right.
}

fs::path Snapshot::absence_note(std::string_view name) const {
  return repository_ / ".no_exist" / commit_ / name;
}

// The one folder that is Tamis's own.
fs::path Snapshot::size_note(std::string_view name) const {
  return repository_ / ".sizes" / commit_ / name;
}

}  // namespace tamis::hub
