#include "base/cache_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <map>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "base/environment.h"

namespace tamis {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".tamis-cache";

/// The file holds the blocks, their entries, the first source's path, and then this.
struct Trailer {
  uint64_t entry_count;
  uint64_t source_size;
  uint64_t fingerprint;
  uint64_t checksum;  // Of everything between the last block and this field.
};

uint64_t hash(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }
uint64_t hash(std::string_view text) { return hash(std::as_bytes(std::span(text))); }

uint64_t fingerprint_of(const CacheKey& key) {
  std::string description = key.format;
  for (const fs::path& source : key.sources) description += MappedFile(source).stamp();
  return hash(description);
}

fs::path with_suffix(fs::path path, std::string_view suffix) { return path += suffix; }

void remove_if_possible(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

fs::path path_of(const CacheKey& key, const fs::path& source) {
  return key.directory /
         fmt::format("{:016x}-{}{}", hash(source.native() + key.variant), key.kind, extension);
}

/// Closing would not do: a child that is forked meanwhile shares the lock.
struct HeldLock {
  explicit HeldLock(const fs::path& path) : file(File::open_to_write(path)) { file.lock(); }
  ~HeldLock() { flock(file.descriptor(), LOCK_UN); }

  File file;
};

/// Most file systems note a read at most once a day.
void note_use(const fs::path& path) {
  const timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
  utimensat(AT_FDCWD, path.c_str(), times, 0);
}

void shrink_to(const fs::path& directory, uint64_t most_bytes) {
  std::multimap<std::pair<int64_t, int64_t>, std::pair<fs::path, uint64_t>, std::greater<>> by_use;
  for (const fs::path& path : fs::directory_iterator(directory)) {
    struct stat status{};
    if (path.extension() != extension || stat(path.c_str(), &status) != 0) continue;
    by_use.insert({{status.st_atim.tv_sec, status.st_atim.tv_nsec}, {path, status.st_size}});
  }
  for (uint64_t total = 0; const auto& [time, file] : by_use) {
    total += file.second;
    if (total <= most_bytes) continue;
    remove_if_possible(file.first);
    remove_if_possible(with_suffix(file.first, ".lock"));
  }
}

}  // namespace

std::optional<fs::path> default_cache_directory() {
  if (const auto directory = environment_variable("TAMIS_CACHE_DIR")) return *directory;
  if (const auto directory = user_cache_directory()) return *directory / "tamis";
  return std::nullopt;
}

uint64_t cache_limit() {
  const std::string text = environment_variable("TAMIS_CACHE_LIMIT_MB").value_or("20000");
  uint32_t megabytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
  require(error == std::errc() && end == text.data() + text.size(),
          "TAMIS_CACHE_LIMIT_MB must be a whole number");
  return uint64_t{megabytes} * 1'000'000;
}

CacheFile::Writer::Writer(const fs::path& path)
    : directory_(path.parent_path()), file_(File::open_to_write(path)) {
  file_.resize(0);
}

void CacheFile::Writer::expect_bytes(uint64_t count, uint64_t limit) const {
  if (count > limit) {
    errno = EFBIG;
    throw SystemError("cannot write " + file_.name());
  }
  shrink_to(directory_, limit - count);
#if !defined(__EMSCRIPTEN__)
  const int status =
      fallocate(file_.descriptor(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(count));
  if (status != 0 && errno != EOPNOTSUPP) throw SystemError("cannot write " + file_.name());
#endif
}

void CacheFile::Writer::put(size_t index, std::span<const std::byte> block) {
  Entry entry = {.size = block.size(), .checksum = hash(block)};
  const std::lock_guard lock(mutex_);
  entry.offset = written_ + unwritten_.size();
  if (index >= entries_.size()) entries_.resize(index + 1);
  entries_[index] = entry;
  // The kernel caches a file in pages as large as its writes, and can map only huge ones as such.
  const auto keep = [&](size_t count) {
    unwritten_.append(reinterpret_cast<const char*>(block.data()), count);
    block = block.subspan(count);
  };
  const auto write = [&](std::span<const std::byte> bytes) {
    file_.write(bytes);
    written_ += bytes.size();
  };
  keep(std::min(block.size(), huge_page - unwritten_.size()));
  if (unwritten_.size() == huge_page) {
    write(std::as_bytes(std::span(unwritten_)));
    unwritten_.clear();
    const size_t whole = block.size() / huge_page * huge_page;
    write(block.first(whole));
    block = block.subspan(whole);
    keep(block.size());
  }
  unwritten_.resize(round_up(unwritten_.size(), cache_line));
}

void CacheFile::Writer::finish(const std::string& source, uint64_t fingerprint) {
  std::string tail(reinterpret_cast<const char*>(entries_.data()), entries_.size() * sizeof(Entry));
  tail += source;
  Trailer trailer = {entries_.size(), source.size(), fingerprint};
  tail.append(reinterpret_cast<const char*>(&trailer), offsetof(Trailer, checksum));
  trailer.checksum = hash(tail);
  tail.append(reinterpret_cast<const char*>(&trailer.checksum), sizeof(trailer.checksum));
  // No sync: if the power fails first, the checksums tell.
  file_.write(std::as_bytes(std::span(unwritten_ += tail)));
}

std::optional<CacheFile> CacheFile::open(const fs::path& path) {
  CacheFile cache;
  cache.path_ = path;
  try {
    cache.mapping_ = std::make_shared<const MappedFile>(path);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::string_view bytes = cache.mapping_->text();
  if (bytes.size() < sizeof(Trailer)) return std::nullopt;
  Trailer trailer{};
  const size_t room = bytes.size() - sizeof(Trailer);
  std::memcpy(&trailer, bytes.data() + room, sizeof(Trailer));
  if (trailer.source_size > room ||
      trailer.entry_count > (room - trailer.source_size) / sizeof(Entry)) {
    return std::nullopt;
  }

  const size_t entry_bytes = trailer.entry_count * sizeof(Entry);
  const size_t blocks_end = room - trailer.source_size - entry_bytes;
  const std::string_view tail = bytes.substr(blocks_end);
  if (hash(tail.substr(0, tail.size() - sizeof(trailer.checksum))) != trailer.checksum) {
    return std::nullopt;
  }
  cache.entries_.resize(trailer.entry_count);
  tail.copy(reinterpret_cast<char*>(cache.entries_.data()), entry_bytes);
  for (const Entry& entry : cache.entries_) {
    if (entry.offset > blocks_end || entry.size > blocks_end - entry.offset) return std::nullopt;
  }
  cache.source_ = tail.substr(entry_bytes, trailer.source_size);
  cache.fingerprint_ = trailer.fingerprint;
  cache.mapping_->prefer_huge_pages();
  return cache;
}

// A cache is as large as its model, so it must not outlive it.
void CacheFile::remove_orphans(const fs::path& directory) {
  for (const fs::path& path : fs::directory_iterator(directory)) {
    // What a killed process was writing.
    if (path.extension() == ".partial" && path.stem().extension() == extension) {
      const File lock = File::open_to_write(fs::path(path).replace_extension(".lock"));
      if (lock.try_lock()) remove_if_possible(path);
    }
    if (path.extension() != extension) continue;
    const auto cache = open(path);
    std::error_code unknown;
    if (cache && !fs::exists(cache->source_, unknown) && !unknown) {
      remove_if_possible(path);
      remove_if_possible(with_suffix(path, ".lock"));
    }
  }
}

std::optional<CacheFile> CacheFile::open_current(const CacheKey& key) {
  try {
    auto cache = open(path_of(key, fs::canonical(key.sources.at(0))));
    if (!cache || cache->fingerprint_ != fingerprint_of(key)) return std::nullopt;
    note_use(cache->path_);
    return cache;
  } catch (const SystemError&) {
    return std::nullopt;  // A model may outlive its files.
  } catch (const fs::filesystem_error&) {
    return std::nullopt;
  }
}

std::optional<CacheFile> CacheFile::open_or_build(const CacheKey& key,
                                                  FunctionRef<void(Writer&)> build) {
  if (auto cache = open_current(key)) return cache;
  try {
    const uint64_t fingerprint = fingerprint_of(key);
    const fs::path source = fs::canonical(key.sources.at(0));
    const fs::path path = path_of(key, source);
    fs::create_directories(key.directory);
    const HeldLock lock(with_suffix(path, ".lock"));
    if (auto cache = open_current(key)) return cache;
    remove_if_possible(path);
    remove_orphans(key.directory);

    // The name is fixed, so that what a killed process left is overwritten.
    const fs::path partial = with_suffix(path, ".partial");
    try {
      Writer writer(partial);
      build(writer);
      writer.finish(source, fingerprint);
      fs::rename(partial, path);
    } catch (...) {
      remove_if_possible(partial);
      throw;
    }
    return open_current(key);
  } catch (const SystemError&) {
    return std::nullopt;
  } catch (const fs::filesystem_error&) {
    return std::nullopt;
  }
}

std::optional<std::span<const std::byte>> CacheFile::verified_block(size_t index) const {
  const Entry& entry = entries_.at(index);
  const auto block = mapping_->bytes().subspan(entry.offset, entry.size);
  if (hash(block) == entry.checksum) return block;
  remove_if_possible(path_);
  return std::nullopt;
}

}  // namespace tamis
