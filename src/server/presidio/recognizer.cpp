#include "server/presidio/recognizer.h"

#include <utf8proc.h>

#include "privacy/find/candidate.h"
#include "privacy/find/characters.h"

namespace tamis::server::presidio {
namespace {

// Presidio's figures for a match with a context word.
constexpr double gain_by_context = 0.35;
constexpr double least_with_context = 0.4;

double score_in(const Fields& fields, std::string_view key) {
  const double score = fields.number(key, 1);
  demand(score >= 0 && score <= 1, 400, "\"{}\" must be from 0 to 1", key);
  return score;
}

std::string in_small_letters(std::string_view text) {
  std::string small;
  while (!text.empty()) {
    const auto [code_point, size] = first_character(text);
    uint8_t bytes[4];
    const auto count =
        utf8proc_encode_char(utf8proc_tolower(static_cast<int32_t>(code_point)), bytes);
    small.append(reinterpret_cast<const char*>(bytes), count);
    text.remove_prefix(size);
  }
  return small;
}

/// Presidio reads a match's first word and the five before it, but passes over stop words.
std::string_view words_up_to(std::string_view text, int64_t position) {
  constexpr int64_t most_bytes = 200;
  int64_t start = position;
  for (int words = 0; start > std::max<int64_t>(position - most_bytes, 0); --start) {
    if (is_space(text[start - 1]) && !is_space(text[start]) && ++words > 12) break;
  }
  int64_t end = position;
  while (end < std::min<int64_t>(position + most_bytes, std::ssize(text)) && !is_space(text[end]))
    ++end;
  start = static_cast<int64_t>(round_up_to_character(text, start));
  return text.substr(start, round_up_to_character(text, end) - start);
}

}  // namespace

Recognizer::Recognizer(const Fields& fields)
    : name_(fields.text("name", "PatternRecognizer")),
      flags_(fields.find("global_regex_flags") != nullptr ? fields.integer("global_regex_flags")
                                                          : python_flags::usual),
      denied_score_(score_in(fields, "deny_list_score")) {
  const std::vector<JsonView> entities = fields.list("supported_entities");
  entity_ = entity_name(entities.empty() ? fields["supported_entity"] : entities[0]);
  for (const JsonView& value : fields.list("patterns")) {
    const Fields pattern(value);
    patterns_.push_back(
        {pattern.text("name"), pattern["regex"].text(), score_in(pattern, "score")});
  }
  for (std::string& entry : fields.texts("deny_list")) denied_.insert(std::move(entry));
  for (const std::string& cue : fields.texts("context")) cues_.push_back(in_small_letters(cue));
}

void Recognizer::compile(std::span<const std::string> context, Effort& effort) {
  for (Entry& pattern : patterns_) pattern.compiled.emplace(pattern.source, flags_);
  for (const std::string& entry : denied_) {
    require(std::ssize(entry) <= longest_denied, "an entry of a deny list has more than {} bytes",
            longest_denied);
    const std::vector<Word> words = split_words(entry);
    lexicon_.add(words, 0);
    most_words_ = std::max<int64_t>(most_words_, std::ssize(words));
  }
  for (size_t index = 0; index < context.size() && given_cue_.empty(); ++index) {
    given_cue_ = cue_within(context[index], effort);
  }
}

void Recognizer::search(std::string_view text, Effort& effort, Found found) const {
  const auto report = [&](ByteRange range, Reason reason) {
    if (reason.original_score == 0) return;
    reason.context_word =
        given_cue_.empty() ? cue_within(words_up_to(text, range.start), effort) : given_cue_;
    reason.score = reason.context_word.empty() ? reason.original_score
                                               : std::clamp(reason.original_score + gain_by_context,
                                                            least_with_context, 1.0);
    found(range, reason);
  };
  for (const Entry& pattern : patterns_) {
    for (int64_t start = 0; const auto match = pattern.compiled->find(text, start, effort);) {
      report(*match, {name_, pattern.name, pattern.source, pattern.score});
      start = match->end;
    }
  }
  if (lexicon_.empty()) return;
  search_denied(text, effort,
                [&](ByteRange range) { report(range, {name_, "deny_list", "", denied_score_}); });
}

// In blocks, since a text's words take many times its memory.
void Recognizer::search_denied(std::string_view text, Effort& effort,
                               FunctionRef<void(ByteRange)> found) const {
  constexpr int64_t block_size = 16 << 10;
  constexpr int64_t margin = 4 * longest_denied;
  const auto edge = [&](int64_t offset) {
    return static_cast<int64_t>(
        round_up_to_character(text, std::clamp<int64_t>(offset, 0, std::ssize(text))));
  };
  for (int64_t block = 0; block < std::ssize(text); block += block_size) {
    const ByteRange seen = {edge(block - margin), edge(block + block_size + margin)};
    const std::vector<Word> words = split_words(slice(text, seen));
    effort.spend(10 + size_of(seen) + std::ssize(words) * most_words_);
    for (const auto& match : lexicon_.search(words)) {
      const ByteRange range = {seen.start + match.start, seen.start + match.end};
      if (range.start < block || range.start >= block + block_size) continue;
      if ((flags_ & python_flags::ignore_case) != 0 || denied_.contains(slice(text, range))) {
        found(range);
      }
    }
  }
}

std::string_view Recognizer::cue_within(std::string_view text, Effort& effort) const {
  effort.spend(1);
  if (cues_.empty()) return {};
  const std::string small = in_small_letters(text);
  for (const std::string& cue : cues_) {
    effort.spend(1 + std::ssize(small) * (8 + std::ssize(cue)) / 64);
    if (!cue.empty() && small.find(cue) != std::string::npos) return cue;
  }
  return {};
}

}  // namespace tamis::server::presidio
