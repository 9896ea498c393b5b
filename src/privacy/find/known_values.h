#pragma once

#include "privacy/find/candidate.h"
#include "privacy/find/lexicon.h"
#include "privacy/find/reading.h"

namespace tamis {

/// The names, secrets and numbers that one document has shown so far, to find where they recur.
class KnownValues {
 public:
  /// Longer ones are not looked for.
  static constexpr int64_t longest_value = 512;

  bool empty() const { return lexicon_.empty(); }

  void learn(std::string_view value, const Candidate& candidate);
  void search(const Reading& reading, Candidates& found) const;

 private:
  /// Where a value counts.
  enum class Use { anywhere, capitalised, used_as_name };

  struct Entry {
    Candidate candidate;
    Use use;
  };

  void learn_name(std::string_view name, std::span<const Word> words, const Candidate& candidate);
  void add(std::span<const Word> phrase, const Candidate& candidate, Use use);

  Lexicon lexicon_;
  ForkableMap<int, Entry> entries_;
  int entry_count_ = 0;
};

}  // namespace tamis
