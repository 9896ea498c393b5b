#include "privacy/find/lexicon.h"

#include <utf8proc.h>

#include <bit>

#include "privacy/find/characters.h"

namespace tamis {
namespace {

uint64_t mix(uint64_t hash, uint64_t value) {
  return (std::rotl(hash, 29) + value + 1) * 0x9E3779B97F4A7C15;
}

char32_t lowered(char32_t code_point, Glyph glyph) {
  if (code_point == U'ς') return U'σ';
  if (glyph != Glyph::upper) return code_point;
  return code_point < 0x80 ? code_point | 0x20 : utf8proc_tolower(static_cast<int32_t>(code_point));
}

bool is_hump(Glyph before, Glyph after) {
  return (before == Glyph::lower && after == Glyph::upper) ||
         (before == Glyph::digit) != (after == Glyph::digit);
}

}  // namespace

std::vector<Word> split_words(std::string_view text, Humps humps) {
  std::vector<Word> words;
  words.reserve(text.size() / 4 + 1);
  Glyph previous = Glyph::other;
  for (int64_t position = 0; position < std::ssize(text);) {
    const auto [code_point, size] = character_at(text, position);
    const int64_t end = position + static_cast<int64_t>(size);
    const Glyph glyph = glyph_of(code_point);
    const bool is_gap =
        glyph == Glyph::other &&
        (is_space(code_point) || (is_in_word(previous) && is_one_of(code_point, "_.-+") &&
                                  is_in_word(glyph_at(text, end))));
    if (!is_gap) {
      const bool continues = is_in_word(previous) && is_in_word(glyph) &&
                             (humps == Humps::joined || !is_hump(previous, glyph));
      if (!continues) words.push_back({{position, end}, 0});
      words.back().end = end;
      words.back().hash = mix(words.back().hash, lowered(code_point, glyph));
    }
    previous = glyph;
    position = end;
  }
  return words;
}

int Lexicon::add(std::span<const Word> phrase, int id) {
  if (phrase.empty()) return id;
  uint64_t hash = 0;
  for (const Word& word : phrase) ids_.edit(hash = mix(hash, word.hash), only_a_start);
  int& known = ids_.edit(hash, only_a_start);
  if (known == only_a_start) known = id;
  return known;
}

std::optional<int> Lexicon::find(std::span<const Word> phrase) const {
  uint64_t hash = 0;
  for (const Word& word : phrase) hash = mix(hash, word.hash);
  const int* id = ids_.find(hash);
  if (id == nullptr || *id == only_a_start) return std::nullopt;
  return *id;
}

std::vector<Lexicon::Match> Lexicon::search(std::span<const Word> words) const {
  std::vector<Match> matches;
  for (auto first = words.begin(); first != words.end(); ++first) {
    uint64_t hash = 0;
    for (auto last = first; last != words.end(); ++last) {
      const int* id = ids_.find(hash = mix(hash, last->hash));
      if (id == nullptr) break;
      if (*id != only_a_start) matches.push_back({{first->start, last->end}, *id});
    }
  }
  return matches;
}

}  // namespace tamis
