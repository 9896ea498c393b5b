#include "base/mapped_file.h"

#include <pthread.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <map>
#include <mutex>

#include "base/address_space.h"
#include "base/error.h"
#include "base/file.h"

namespace tamis {
namespace {

struct Mappings {
  std::mutex mutex;
  std::map<const std::byte*, const MappedFile*> by_end;
};

/// Never destroyed, since static objects may hold files.
Mappings& mappings() {
  static Mappings* const all = [] {
    const auto unlock = [] { mappings().mutex.unlock(); };
    pthread_atfork([] { mappings().mutex.lock(); }, unlock, unlock);
    return new Mappings;
  }();
  return *all;
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path) {
  // Opening a named pipe would wait for ever.
  std::error_code missing;
  const auto status = std::filesystem::status(path, missing);
  require(missing || is_regular_file(status), "{} is not a regular file", path.native());

  const File file = File::open_to_read(path);
  path_ = std::filesystem::canonical(path, missing);
  if (missing) path_ = path;
  stamp_ = file.stamp();
  const size_t size = with_context(file.name(), [&] { return addressable(file.size()); });
  if (size == 0) return;
  void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (memory == MAP_FAILED) throw SystemError("cannot map " + file.name());
  bytes_ = {static_cast<std::byte*>(memory), size};
  const std::lock_guard lock(mappings().mutex);
  mappings().by_end[bytes_.data() + size] = this;
}

MappedFile::~MappedFile() {
  if (bytes_.empty()) return;
  {
    const std::lock_guard lock(mappings().mutex);
    mappings().by_end.erase(bytes_.data() + bytes_.size());
  }
  munmap(bytes_.data(), bytes_.size());
}

std::optional<MappedFile::Place> MappedFile::place_of(const std::byte* byte) {
  const std::lock_guard lock(mappings().mutex);
  const auto found = mappings().by_end.upper_bound(byte);
  if (found == mappings().by_end.end()) return std::nullopt;
  const MappedFile& file = *found->second;
  if (std::less()(byte, static_cast<const std::byte*>(file.bytes_.data()))) return std::nullopt;
  const std::string& name = file.path_.native();
  return Place{XXH3_64bits_withSeed(name.data(), name.size(),
                                    XXH3_64bits(file.stamp_.data(), file.stamp_.size())),
               static_cast<uint64_t>(byte - file.bytes_.data())};
}

void MappedFile::prefer_huge_pages() const { madvise(bytes_.data(), bytes_.size(), MADV_HUGEPAGE); }

void MappedFile::release_pages() const { madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED); }

}  // namespace tamis
