#include <algorithm>
#include <charconv>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "formats/nnef/archive/archive.h"
#include "formats/nnef/archive/gzip.h"
#include "formats/nnef/archive/tar_header.h"

namespace tamis::nnef {
namespace {

/// What is told apart only to say so.
constexpr std::pair<std::string_view, std::string_view> other_starts[] = {
    {"BZh", "bzip2"}, {"\xFD\x37zXZ", "xz"}, {"\x28\xB5\x2F\xFD", "zstd"}, {"PK\3\4", "zip"}};
constexpr size_t most_members = 1'000'000;

/// The bytes of a tar, in order.
class TarStream {
 public:
  TarStream(const Member& file, int64_t& room) : rest_(file), room_(room) {
    if (file.bytes.starts_with(gzip_start)) gzip_.emplace(file.bytes);
  }

  Member take(int64_t size) {
    if (!gzip_) {
      require(size <= std::ssize(rest_.bytes), "the archive is cut short");
      const std::string_view bytes = rest_.bytes.substr(0, size);
      rest_.bytes.remove_prefix(size);
      return {bytes, rest_.owner};
    }
    spend(size);
    const auto buffer = std::make_shared<const Buffer>(size);
    require(gzip_->fill(buffer->bytes()), "the archive is cut short");
    return {{reinterpret_cast<const char*>(buffer->data()), buffer->size()}, buffer};
  }

  /// Reads on, since gzip has its checksum at the end.
  void finish() {
    std::array<std::byte, 1 << 14> ignored{};
    while (gzip_ && gzip_->fill(ignored)) spend(ignored.size());
  }

 private:
  void spend(int64_t size) {
    require(size <= room_,
            "it decompresses to more than 1 GiB and 20 times its size: unpack it with tar");
    room_ -= size;
  }

  Member rest_;
  int64_t& room_;
  std::optional<GzipReader> gzip_;
};

std::string_view text_in(std::span<const char> field) {
  return {field.data(), strnlen(field.data(), field.size())};
}

/// Negative if there is none.
int64_t number_in(std::string_view text, int base) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  int64_t number = -1;
  std::from_chars(text.begin(), text.end(), number, base);
  return number;
}

int64_t digits_in(std::string_view text, int base) {
  const int64_t number = number_in(text, base);
  require(number >= 0,
          "it is no tar, or is damaged; a model that is not NNEF must be unpacked first");
  return number;
}

int64_t member_size(const TarHeader& header) {
  if (header.size[0] != '\x80') return digits_in(text_in(header.size), 8);
  int64_t size = 0;
  for (const char byte : std::span(header.size).subspan(1))
    size = checked_multiply(size, 256) + static_cast<uint8_t>(byte);
  return size;
}

/// What the blocks before a header say of it.
struct Amendments {
  /// POSIX's records are `LENGTH KEY=VALUE\n`.
  void read(std::string_view records) {
    while (!records.empty()) {
      const size_t length = digits_in(records, 10);
      require(length > 0 && length <= records.size(), "the tar is damaged");
      std::string_view record = records.substr(0, length - 1);
      record.remove_prefix(record.find(' ') + 1);
      if (record.starts_with("path=")) name = record.substr(5);
      if (record.starts_with("linkpath=")) link = record.substr(9);
      if (record.starts_with("size=")) size = digits_in(record.substr(5), 10);
      records.remove_prefix(length);
    }
  }

  std::optional<std::string> name;
  std::optional<std::string> link;
  std::optional<int64_t> size;
};

std::string member_name(const TarHeader& header) {
  const bool has_prefix = text_in(header.magic) == "ustar" && header.prefix[0] != '\0';
  return has_prefix ? fmt::format("{}/{}", text_in(header.prefix), text_in(header.name))
                    : std::string(text_in(header.name));
}

/// The oldest tars have no magic word, only the sum.
bool begins_with_header(std::string_view bytes) {
  TarHeader header{};
  if (bytes.size() < tar_block) return false;
  std::memcpy(&header, bytes.data(), tar_block);
  return text_in(header.magic).starts_with("ustar") ||
         number_in(text_in(header.checksum), 8) == header.sum();
}

std::string normal_name(const std::string& name) {
  return std::filesystem::path(name).relative_path().lexically_normal();
}

}  // namespace

bool begins_archive(std::string_view bytes) {
  return bytes.starts_with(gzip_start) || begins_with_header(bytes);
}

Members read_tar(const Member& file, int64_t& room) {
  for (const auto& [start, name] : other_starts) {
    require(!file.bytes.starts_with(start) || begins_with_header(file.bytes),
            "it is packed with {}, and only tar and gzip are read: unpack it first", name);
  }
  TarStream stream(file, room);
  Members members;
  for (Amendments amendments;;) {
    TarHeader header{};
    std::memcpy(&header, stream.take(tar_block).bytes.data(), tar_block);
    if (header.bytes().find_first_not_of('\0') == std::string_view::npos) break;
    require(digits_in(text_in(header.checksum), 8) == header.sum(), "the tar is damaged");
    const int64_t size = amendments.size ? *amendments.size : member_size(header);
    const Member contents = stream.take(size);
    stream.take(-size & (tar_block - 1));
    if (header.type == 'L' || header.type == 'K') {
      (header.type == 'L' ? amendments.name : amendments.link) = text_in(contents.bytes);
    } else if (header.type == 'x') {
      amendments.read(contents.bytes);
    } else {
      const std::string name = normal_name(amendments.name.value_or(member_name(header)));
      if (header.type == '0' || header.type == '\0') members[name] = contents;
      // A hard link repeats an earlier member. Symbolic links are left out.
      const auto earlier =
          members.find(normal_name(amendments.link.value_or(std::string(text_in(header.link)))));
      if (header.type == '1' && earlier != members.end()) members[name] = earlier->second;
      require(members.size() <= most_members, "it holds more than {} files", most_members);
      amendments = {};
    }
  }
  stream.finish();
  return members;
}

}  // namespace tamis::nnef
