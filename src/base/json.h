#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string_view>

#include "base/error.h"
#include "base/mapped_file.h"

namespace tamis {

using Json = nlohmann::json;

/// For models' files only: a syntax error quotes the text around it.
Json parse_json(std::string_view text);

/// `key` is what an error calls the value.
int64_t whole_number(const Json& value, std::string_view key, int64_t least, int64_t most);
double positive_number(const Json& value, std::string_view key);

/// What went wrong, without the library's error code.
std::string_view describe(const Json::exception& error);

/// Parses the text and returns what `reader` makes of it.
template <typename Reader>
auto read_json(std::string_view text, const Reader& reader) {
  try {
    return reader(parse_json(text));
  } catch (const Json::exception& error) {
    fail("{}", describe(error));
  }
}

/// The same for a file, which errors name.
template <typename Reader>
auto read_json_file(const std::filesystem::path& path, const Reader& reader) {
  const MappedFile file(path);
  return with_context(path.native(), [&] { return read_json(file.text(), reader); });
}

}  // namespace tamis
