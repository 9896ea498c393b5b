#include "ops/strings/strings.h"

#include <re2/re2.h>
#include <utf8proc.h>
#include "graph/catalogue.h"

namespace tamis::ops {
namespace {

const Dimensions& shape_of_strings(const Fact& fact) {
  require(fact.type == ElementType::string, "expected strings");
  return fact.shape;
}

/// Takes the first character off a text that is not empty.
int32_t take_character(std::string_view& text) {
  int32_t character = 0;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &character);
  require(size > 0, "a string is not UTF-8");
  text.remove_prefix(size);
  return character;
}

int64_t count_characters(std::string_view text) {
  int64_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
}

std::shared_ptr<const RE2> compile_pattern(const std::string& text, bool takes_longest) {
  RE2::Options options(RE2::Quiet);
  options.set_longest_match(takes_longest);
  auto pattern = std::make_shared<const RE2>(text, options);
  require(pattern->ok(), "its pattern is not valid: {:?}", pattern->error());
  return pattern;
}

}  // namespace

std::vector<Fact> ChangeCase::infer(const Facts& inputs) const {
  return {{ElementType::string, shape_of_strings(inputs[0])}};
}

void ChangeCase::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::ranges::transform(inputs[0].strings(), outputs[0].strings().begin(),
                         [&](const std::string& text) { return apply(text); });
}

std::string ChangeCase::apply(std::string_view text) const {
  std::string changed;
  while (!text.empty()) {
    const int32_t character = take_character(text);
    const int32_t other = upper ? utf8proc_toupper(character) : utf8proc_tolower(character);
    uint8_t bytes[4];
    changed.append(bytes, bytes + utf8proc_encode_char(other, bytes));
  }
  return changed;
}

Match::Match(std::string pattern)
    : text_(std::move(pattern)), pattern_(compile_pattern(text_, false)) {}

AttributeList Match::describe() const { return {{"pattern", &text_}}; }

std::vector<Fact> Match::infer(const Facts& inputs) const {
  return {{ElementType::boolean, shape_of_strings(inputs[0])}};
}

void Match::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::ranges::transform(inputs[0].strings(), outputs[0].values<bool>().begin(),
                         [&](const std::string& text) { return RE2::FullMatch(text, *pattern_); });
}

std::vector<Fact> Cutter::infer(const Facts& inputs) const {
  Dimensions shape = shape_of_strings(inputs[0]);
  shape.emplace_back(width);
  return {{ElementType::string, shape}, {ElementType::i64, inputs[0].shape}};
}

void Cutter::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::vector<Pieces> rows;
  Shape counts;
  for (const std::string& text : inputs[0].strings())
    counts.push_back(std::ssize(rows.emplace_back(cut(text))));
  Shape shape = inputs[0].shape();
  shape.push_back(counts.empty() ? 0 : std::ranges::max(counts));
  outputs[0] = Tensor::zeros(ElementType::string, shape);
  for (auto next = outputs[0].strings().begin(); const Pieces& row : rows)
    next = std::fill_n(std::ranges::copy(row, next).out, shape.back() - std::ssize(row), padding);
  outputs[1] = Tensor::of(inputs[0].shape(), counts);
}

AttributeList SplitText::describe() const {
  return {{"delimiter", &delimiter},
          {"most_cuts", &most_cuts},
          {"padding", &padding},
          {"width", &width}};
}

Cutter::Pieces SplitText::cut(std::string_view text) const {
  constexpr std::string_view spaces = " \t\n\v\f\r";
  Pieces pieces;
  while (true) {
    if (delimiter.empty()) {
      text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
      if (text.empty()) return pieces;
    }
    const size_t end = std::ssize(pieces) == most_cuts ? std::string_view::npos
                       : delimiter.empty()             ? text.find_first_of(spaces)
                                                       : text.find(delimiter);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + delimiter.size());
  }
}

Tokenize::Tokenize(Attributes attributes) : attributes_(std::move(attributes)) {
  for (const std::string& pattern : attributes_.patterns)
    patterns_.push_back(compile_pattern(pattern, true));
}

AttributeList Tokenize::describe() const {
  return {{"patterns", &attributes_.patterns},
          {"keeps_matches", &attributes_.keeps_matches},
          {"fewest_characters", &attributes_.fewest_characters},
          {"marks_ends", &attributes_.marks_ends},
          {"padding", &padding},
          {"width", &width}};
}

Cutter::Pieces Tokenize::cut(std::string_view text) const {
  count_characters(text);  // RE2 would pass over what is not UTF-8.
  Pieces pieces = {text};
  for (const auto& pattern : patterns_) {
    for (const std::string_view piece : std::exchange(pieces, {}))
      cut_with(*pattern, piece, pieces);
  }
  if (attributes_.marks_ends) {
    pieces.insert(pieces.begin(), "\x02");
    pieces.emplace_back("\x03");
  }
  return pieces;
}

void Tokenize::cut_with(const RE2& pattern, std::string_view text, Pieces& pieces) const {
  const auto keep = [&](size_t start, size_t end) {
    const std::string_view piece = text.substr(start, end - start);
    if (!piece.empty() && count_characters(piece) >= attributes_.fewest_characters)
      pieces.push_back(piece);
  };
  size_t last_end = 0;
  re2::StringPiece match;
  for (size_t from = 0;
       from < text.size() &&
       pattern.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match, 1);) {
    const size_t start = match.data() - text.data();
    const size_t end = start + match.size();
    keep(attributes_.keeps_matches ? start : last_end, attributes_.keeps_matches ? end : start);
    last_end = end;
    std::string_view rest = text.substr(end);
    if (match.empty() && !rest.empty()) take_character(rest);
    from = text.size() - rest.size();
  }
  if (!attributes_.keeps_matches) keep(last_end, text.size());
}

const Catalogue::Entry strings_entry([](Catalogue& catalogue) {
  catalogue.add(ChangeCase(false));
  catalogue.add(SplitText("", -1));
  catalogue.add(Match(""), [](const Match& filled, size_t) { return Match(filled.pattern()); });
  catalogue.add(Tokenize({}), [](const Tokenize& filled, size_t) {
    Tokenize compiled(filled.attributes());
    compiled.padding = filled.padding;
    compiled.width = filled.width;
    return compiled;
  });
});

}  // namespace tamis::ops
