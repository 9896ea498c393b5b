#include "text/words.h"

#include <algorithm>
#include <array>

#include "text/suggestions.h"

namespace tamis {
namespace {

char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; }

}  // namespace

bool is_name(std::string_view text) {
  const auto is_letter = [](char byte) { return lower(byte) >= 'a' && lower(byte) <= 'z'; };
  return !text.empty() && text.size() <= longest_name && is_letter(text[0]) &&
         std::ranges::all_of(text, [&](char byte) {
           return is_letter(byte) || (byte >= '0' && byte <= '9') || byte == '_' || byte == '-';
         });
}

bool equal_but_for_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower, lower);
}

std::string quote_name(std::string_view text) {
  return is_name(text) ? fmt::format("\"{}\"", text) : "(not a plain word)";
}

size_t find_choice(std::string_view name, std::span<const std::string_view> choices) {
  const auto exact = std::ranges::find(choices, name);
  if (exact != choices.end()) return exact - choices.begin();
  const auto is_alike = [&](std::string_view choice) { return equal_but_for_case(choice, name); };
  return std::ranges::find_if(choices, is_alike) - choices.begin();
}

size_t choose(std::string_view kind, std::string_view name,
              std::span<const std::string_view> choices) {
  const size_t found = find_choice(name, choices);
  if (found < choices.size()) return found;
  require(!choices.empty(), "unknown {} {}", kind, quote_name(name));
  fail("unknown {} {}: {}", kind, quote_name(name), advice(name, choices));
}

std::string_view trimmed(std::string_view text) {
  // No-break spaces come with pasted text, and marks with lists that were joined.
  static constexpr std::array<std::string_view, 6> blanks = {" ",  "\t",     "\r",
                                                             "\n", "\u00A0", "\uFEFF"};
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

bool is_on(std::string_view text) {
  constexpr std::string_view words[] = {"false", "0", "no", "off", "true", "1", "yes", "on"};
  return choose("switch", trimmed(text), words) >= std::size(words) / 2;
}

}  // namespace tamis
