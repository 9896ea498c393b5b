#include "privacy/find/known_values.h"

#include "privacy/find/characters.h"
#include "privacy/find/ordinary_words.h"
#include "privacy/find/pattern.h"

namespace tamis {
namespace {

constexpr float least_score_of_a_word = 0.001;

/// Whether the capital of a common word may only be that of its sentence, as in `Will you come?`.
bool may_be_common(std::string_view text, ByteRange word) {
  static const Pattern after_a_name(
      R"('s\b|[ \t]*+(?:[,:.!?<(]|$)| (?:and|is|was|has|had|will|would|can|did|does|said|says|sent|told|wrote|[a-z]+ed)\b)",
      Pattern::Anchor::start);
  const size_t last = text.substr(0, word.start).find_last_not_of(" \t\"'(*#>-/");
  const bool starts_sentence = last == std::string_view::npos || is_one_of(text[last], ".!?:\r\n");
  return starts_sentence && !after_a_name.find(text, word.end);
}

}  // namespace

void KnownValues::learn(std::string_view value, const Candidate& candidate) {
  // The same date or address on the web is as often somebody else's business.
  const bool is_unique = candidate.label != labels::date && candidate.label != labels::url;
  if (candidate.kept || candidate.evidence == Evidence::user || !is_unique ||
      std::ssize(value) > longest_value) {
    return;
  }
  const std::vector<Word> words = split_words(value);
  if (candidate.label == labels::person) return learn_name(value, words, candidate);

  const Census census(value);
  const bool is_secret = candidate.label == labels::secret;
  const int size = census.digits + census.letters();
  const bool is_word = words.size() == 1 && census.digits == 0;
  const bool is_distinct = is_word ? is_secret && size >= 5 && kind_of(words[0]) == WordKind::other
                                   : size >= (is_secret && census.letters() > 0 ? 4 : 6);
  if (is_distinct && !candidate.is_remnant && !is_all_plain_words(value)) {
    add(words, candidate, Use::anywhere);
  }
}

void KnownValues::learn_name(std::string_view name, std::span<const Word> words,
                             const Candidate& candidate) {
  const Census whole(name);
  const bool is_ordinary = std::ranges::none_of(
      words, [](const Word& word) { return kind_of(word) == WordKind::other; });
  if (words.size() > 1) {
    add(words, candidate, is_ordinary ? Use::capitalised : Use::anywhere);
    std::string joined(name);
    if (std::erase(joined, ' ') > 0 && !is_ordinary)
      add(split_words(joined), candidate, Use::anywhere);
  }
  // A mere suspicion would spread over every mention of a product or a place.
  if (candidate.score < least_score_of_a_word) return;
  for (const Word& word : words) {
    const Census census(slice(name, word));
    const WordKind kind = kind_of(word);
    if (kind == WordKind::plain || census.letters() < (census.upper > 0 ? 2 : 3)) continue;
    // A part in small letters among capitalised ones is a particle, or a word that slipped in.
    if (census.upper == 0 && whole.upper > 0) continue;
    const bool is_handle = census.upper == 0 && (words.size() == 1 || census.caseless > 0);
    add({&word, 1}, candidate,
        kind == WordKind::also_name ? Use::used_as_name
        : is_handle                 ? Use::anywhere
                                    : Use::capitalised);
  }
}

void KnownValues::add(std::span<const Word> phrase, const Candidate& candidate, Use use) {
  const int id = lexicon_.add(phrase, entry_count_);
  if (id == entry_count_) ++entry_count_;
  Entry& entry = entries_.edit(
      id, {{{}, candidate.label, candidate.type, Evidence::recurrence, candidate.score}, use});
  entry.use = std::min(entry.use, use);
}

void KnownValues::search(const Reading& reading, Candidates& found) const {
  const std::string_view text = reading.text();
  for (const auto& match : lexicon_.search(split_words(text))) {
    const auto& [candidate, use] = *entries_.find(match.id);
    if (use != Use::anywhere && glyph_at(text, match.start) != Glyph::upper) continue;
    if (use == Use::used_as_name && may_be_common(text, match)) continue;
    found.push_back(candidate.over(match));
  }
}

}  // namespace tamis
