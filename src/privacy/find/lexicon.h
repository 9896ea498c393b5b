#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "privacy/find/forkable_map.h"
#include "text/tokens.h"

namespace tamis {

/// A word, or one character that is in none. The hash ignores case.
struct Word : ByteRange {
  uint64_t hash;
};

enum class Humps { joined, split };

/// Leaves out white space, and one of `_.-+` between two words, so that `jo.berg` reads as `Jo
/// Berg`. With `Humps::split`, so does `joBerg`, and digits stand apart from letters.
std::vector<Word> split_words(std::string_view text, Humps humps = Humps::joined);

/// Phrases to look for, each with a number. A search takes the same time however many there are.
class Lexicon {
 public:
  struct Match : ByteRange {
    int id;
  };

  bool empty() const { return ids_.empty(); }

  /// Returns the phrase's number, which is `id` unless it had one already.
  int add(std::span<const Word> phrase, int id);
  std::optional<int> find(std::span<const Word> phrase) const;
  /// Every occurrence, by its start.
  std::vector<Match> search(std::span<const Word> words) const;

 private:
  static constexpr int only_a_start = -1;

  /// By the hash of each phrase, and of each start of one.
  ForkableMap<uint64_t, int> ids_;
};

}  // namespace tamis
