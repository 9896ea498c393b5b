#include "formats/onnx/ml/ml.h"
#include "formats/onnx/ml/tables.h"
#include "formats/onnx/scientific/scientific.h"
#include "ops/tabular/lookup.h"

#if !defined(TAMIS_WITHOUT_STRINGS)
#include "ops/strings/strings.h"
#endif

namespace tamis::onnx {
namespace {

/// The pool lists the grams of each length in turn, from where `ngram_counts` says.
CountGrams::Attributes grams_of(const NodeView& node, const Shape& pool) {
  const Shape columns = node.integers("ngram_indexes");
  require(!columns.empty() && any_size.contains(std::ranges::max(columns)),
          "its ngram_indexes are missing or out of range");
  CountGrams::Attributes grams = {.width = std::ranges::max(columns) + 1,
                                  .most_skipped = node.integer("max_skip_count")};
  const Interval counted = {node.integer("min_gram_length"), node.integer("max_gram_length")};
  Shape starts = node.integers("ngram_counts");
  starts.push_back(std::ssize(pool));
  require(starts[0] >= 0 && std::ranges::is_sorted(starts), "its ngram_counts do not fit its pool");
  size_t gram = 0;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    require((starts[length] - starts[length - 1]) % length == 0, "an n-gram is incomplete");
    for (int64_t start = starts[length - 1]; start < starts[length]; start += length, ++gram) {
      if (!counted.contains(length)) continue;
      require(gram < columns.size(), "it has too few ngram_indexes");
      grams.items.insert(grams.items.end(), pool.begin() + start, pool.begin() + start + length);
      grams.lengths.push_back(length);
      grams.columns.push_back(columns[gram]);
    }
  }
  return grams;
}

Wires translate_tf_idf(const NodeView& node) {
  Builder& builder = node.builder();
  require(node[0].rank() <= 2, "expected a vector or a matrix");
  const Tensor pool = list_in(node, {"pool_strings", "pool_int64s"});
  const Lookup vocabulary(pool);
  Wire scores = builder.add(CountGrams(grams_of(node, vocabulary.places_of(pool))),
                            builder.add(vocabulary, as_rows(node[0])));
  enum Mode { counts, presence, weighted_counts };
  const size_t mode = node.choice("mode", {"TF", "IDF", "TFIDF"});
  if (mode == presence) scores = unary(Unary::Function::sign, scores);
  if (mode != counts && !node.reals("weights").empty())
    scores = scores * floats_in(node, "weights");
  return node[0].rank() < 2 ? squeeze(scores, {0}) : scores;
}

#if !defined(TAMIS_WITHOUT_STRINGS)

Wire without_stop_words(const NodeView& node, Wire words) {
  Tensor stop_words = list_in(node, {"stopwords"});
  Wire compared = words;
  if (!node.flag("is_case_sensitive")) {
    const ChangeCase lower(false);
    for (std::string& word : stop_words.strings()) word = lower.apply(word);
    compared = node.builder().add(lower, words);
  }
  return compress(words, node.builder().add(Lookup(stop_words), compared) < 0, 0);
}

Wires translate_string_normalizer(const NodeView& node) {
  const std::string_view locale = node.text("locale");
  const std::string_view language = locale.substr(0, locale.find_first_of("_-."));
  require(language != "tr" && language != "az", "the case rules of {:?} are not supported", locale);
  require(node[0].rank() == 1 || node[0].rank() == 2, "expected one row of strings");
  Wire words = reshape(node[0], {node[0].size(-1)});
  if (!node.texts("stopwords").empty()) words = without_stop_words(node, words);
  if (const size_t action = node.choice("case_change_action", {"NONE", "LOWER", "UPPER"}))
    words = node.builder().add(ChangeCase(action == 2), words);
  // An empty string stands for no words at all.
  words = pad(words, {0}, {maximum(words.size(0), 1) - words.size(0)});
  return node[0].rank() == 2 ? unsqueeze(words, {0}) : words;
}

Wires translate_tokenizer(const NodeView& node) {
  Tokenize::Attributes attributes = {.patterns = node.texts("separators"),
                                     .fewest_characters = node.integer("mincharnum"),
                                     .marks_ends = node.flag("mark")};
  if (attributes.patterns.empty() || attributes.patterns == std::vector<std::string>{""}) {
    // One empty separator asks for single characters.
    attributes.patterns = {
        std::string(attributes.patterns.empty() ? node.attribute("tokenexp").text : "(?s).")};
    attributes.keeps_matches = true;
  }
  Tokenize tokenize(attributes);
  tokenize.padding = node.text("pad_value");
  return node.builder().add(tokenize, node[0]);
}

#endif

}  // namespace

Translators string_translators() {
  return {
      {"TfIdfVectorizer", translate_tf_idf},
#if !defined(TAMIS_WITHOUT_STRINGS)
      {"RegexFullMatch",
       [](const NodeView& node) {
         return node.builder().add(Match(std::string(node.text("pattern"))), node[0]);
       }},
      {"StringNormalizer", translate_string_normalizer},
      {"StringSplit",
       [](const NodeView& node) {
         return node.builder().add_all(
             SplitText(std::string(node.text("delimiter")), node.integer("maxsplit", -1)), node[0]);
       }},
      {"com.microsoft.Tokenizer", translate_tokenizer},
#endif
  };
}

}  // namespace tamis::onnx
