#include "privacy/find/user_rules.h"

#include <re2/re2.h>
#include <utf8proc.h>

#include "base/error.h"
#include "text/utf8.h"

namespace tamis {
namespace {

/// An accent is part of its letter, or follows it, as in macOS's file names and in text from a PDF.
std::vector<std::string> spellings_of(std::string_view entry) {
  std::vector<std::string> spellings = {std::string(entry)};
  if (std::ranges::all_of(entry, [](uint8_t byte) { return byte < 0x80; })) return spellings;
  for (const auto normalize : {utf8proc_NFC, utf8proc_NFD}) {
    const std::unique_ptr<uint8_t, decltype(&std::free)> bytes(
        normalize(reinterpret_cast<const uint8_t*>(spellings[0].c_str())), std::free);
    if (bytes) spellings.emplace_back(reinterpret_cast<const char*>(bytes.get()));
  }
  return spellings;
}

/// The first match from `position` on. To be sure of a short match, as of `a*b|a`, RE2 may read all
/// that follows, and again for the next. So it sees only about as much as a usual window holds,
/// until a match needs more.
bool find_match(const RE2& pattern, std::string_view text, size_t position,
                re2::StringPiece& match) {
  constexpr size_t unsure = 4 << 10;
  for (size_t reach = 32 << 10;; reach *= 2) {
    const size_t end = std::min(position + reach, text.size());
    const bool is_found = pattern.Match(text, position, end, RE2::UNANCHORED, &match, 1);
    if (end == text.size()) return is_found;
    if (is_found && match.data() + match.size() - text.data() + unsure <= end) return true;
  }
}

}  // namespace

UserPattern compile_user_pattern(const std::string& pattern) {
  auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  require(compiled->ok(), "the pattern '{}' is not valid: {}", pattern, compiled->error());
  return compiled;
}

UserRules::UserRules(const Policy& policy) {
  // An entry that is listed twice belongs to its first label, so those that mask come first.
  for (const bool kept : {false, true}) {
    for (const auto& [label, entries] : policy.deny) {
      const bool is_kept = policy.action_for(label, "") == Action::keep;
      if (policy.skip.contains(label) || is_kept != kept) continue;
      for (const std::string& entry : entries) {
        for (const std::string& spelling : spellings_of(Reading::plain(entry).text()))
          denied_.add(split_words(spelling), std::ssize(deny_labels_));
      }
      deny_labels_.push_back(label);
    }
  }
  for (const auto& [label, patterns] : policy.patterns) {
    for (const std::string& pattern : patterns) {
      patterns_.emplace_back(label, compile_user_pattern(pattern));
    }
  }
}

void UserRules::search(const Reading& reading, Candidates& found) const {
  const std::string_view body = reading.body();
  const auto add = [&](int64_t start, int64_t end, std::string_view label) {
    found.push_back(
        {{reading.body_start() + start, reading.body_start() + end}, label, {}, Evidence::user});
  };
  if (!denied_.empty()) {
    for (const auto& match : denied_.search(split_words(body))) {
      add(match.start, match.end, deny_labels_[match.id]);
    }
  }
  for (const auto& [label, pattern] : patterns_) {
    re2::StringPiece match;
    for (size_t position = 0;
         position < body.size() && find_match(*pattern, body, position, match);) {
      // `\C` matches single bytes.
      const size_t start = round_down_to_character(body, match.data() - body.data());
      const size_t end = match.data() - body.data() + match.size();
      position = round_up_to_character(body, end + (match.empty() ? 1 : 0));
      if (!match.empty()) add(start, position, label);
    }
  }
}

}  // namespace tamis
