#include "text/suggestions.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "text/words.h"

namespace tamis {
namespace {

bool is_same_letter(char left, char right) { return equal_but_for_case({&left, 1}, {&right, 1}); }

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t index = 1; index < row.size(); ++index) {
      const size_t substituted = diagonal + !is_same_letter(letter, to[index - 1]);
      diagonal =
          std::exchange(row[index], std::min({substituted, row[index] + 1, row[index - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> likely_meant(std::string_view name,
                                             std::span<const std::string_view> choices) {
  if (choices.empty() || name.size() > longest_name) return std::nullopt;
  // A choice that holds the name comes first, so that `person` suggests `private_person`.
  const auto rank = [&](std::string_view choice) {
    const bool holds =
        name.size() > 2 && !std::ranges::search(choice, name, is_same_letter).empty();
    return std::pair(!holds, edit_distance(name, choice));
  };
  const std::string_view best = std::ranges::min(choices, {}, rank);
  const auto [is_apart, distance] = rank(best);
  const size_t most_slips =
      name.size() < 4 ? name.size() / 2 : std::max<size_t>(2, name.size() / 3);
  return is_apart && distance > most_slips ? std::nullopt : std::optional(best);
}

std::string in_words(std::span<const std::string_view> names, std::string_view conjunction) {
  if (names.size() < 2) return fmt::format("{}", fmt::join(names, ""));
  return fmt::format("{} {} {}", fmt::join(names.first(names.size() - 1), ", "), conjunction,
                     names.back());
}

std::string advice(std::string_view name, std::span<const std::string_view> choices) {
  constexpr size_t most_listed = 100;
  if (const auto meant = likely_meant(name, choices))
    return fmt::format("did you mean \"{}\"?", *meant);
  if (choices.size() <= most_listed) return "expected " + in_words(choices, "or");
  return fmt::format("expected {} or another", fmt::join(choices.first(most_listed), ", "));
}

}  // namespace tamis
