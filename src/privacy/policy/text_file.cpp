#include "privacy/policy/text_file.h"

#include <array>

#include "base/byte_order_mark.h"
#include "base/error.h"
#include "base/file.h"
#include "text/utf8.h"

namespace tamis {

std::string read_text_file(const std::filesystem::path& path) {
  return read_text(File::open_to_read(path));
}

std::string read_text(File file) {
  std::string text;
  std::array<char, 16 << 10> buffer{};
  while (const size_t count = file.read(std::as_writable_bytes(std::span(buffer)))) {
    text.append(buffer.data(), count);
    require(text.size() <= largest_text_file, "{} is larger than {} MiB", file.name(),
            largest_text_file >> 20);
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

std::vector<std::string> read_list(const std::filesystem::path& path) {
  const std::string text = read_text_file(path);
  std::vector<std::string> entries;
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    // An entry in another encoding would silently match nothing. UTF-16 shows by its zeros.
    require(is_utf8(line) && line.find('\0') == line.npos,
            "{}: line {} is not UTF-8: save the file in that encoding", path.native(), number);
    if (const auto entry = trimmed(line); !entry.empty()) entries.emplace_back(entry);
    rest.remove_prefix(line.size());
    if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  }
  return entries;
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  for (size_t start = 0, end = 0; end != text.npos; start = end + 1) {
    end = text.find(',', start);
    parts.push_back(trimmed(text.substr(start, end - start)));
  }
  return parts;
}

}  // namespace tamis
