#include "base/json.h"

namespace tamis {
namespace {

constexpr int deepest = 64;

// Parsing does not recurse, but copying or printing a value does.
void check_depth(const Json& value, int depth) {
  if (!value.is_structured()) return;
  require(depth < deepest, "JSON is nested more than {} levels deep", deepest);
  for (const Json& member : value) check_depth(member, depth + 1);
}

}  // namespace

Json parse_json(std::string_view text) {
  try {
    Json value = Json::parse(text);
    check_depth(value, 0);
    return value;
  } catch (const Json::exception& error) {
    fail("{}", describe(error));
  }
}

int64_t whole_number(const Json& value, std::string_view key, int64_t least, int64_t most) {
  // The library compares what lies beyond i64 as if it were negative.
  const bool is_whole =
      value.is_number_unsigned() ? value.get<int64_t>() >= 0 : value.is_number_integer();
  require(is_whole && value >= least && value <= most, "'{}' must be a whole number from {} to {}",
          key, least, most);
  return value;
}

double positive_number(const Json& value, std::string_view key) {
  require(value.is_number() && value >= 1e-30 && value <= 1e30,
          "'{}' must be a positive number of sane size", key);
  return value;
}

std::string_view describe(const Json::exception& error) {
  const std::string_view message = error.what();
  return message.substr(message.find("] ") + 2);
}

}  // namespace tamis
