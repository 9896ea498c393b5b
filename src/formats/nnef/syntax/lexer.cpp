#include "formats/nnef/syntax/lexer.h"

#include <algorithm>

#include "base/byte_order_mark.h"

namespace tamis::nnef {
namespace {

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_quote(char byte) { return byte == '\'' || byte == '"'; }

bool is_in_word(char byte) {
  return is_digit(byte) || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

}  // namespace

Lexer::Lexer(std::string_view text) : rest_(without_byte_order_mark(text)) { advance(); }

void Lexer::skip(size_t count) {
  for (const char byte : rest_.substr(0, count)) {
    if (byte == '\n') place_ = {place_.line + 1, 0};
    if ((byte & 0xC0) != 0x80) ++place_.column;  // A column is a character.
  }
  rest_.remove_prefix(std::min(count, rest_.size()));
}

void Lexer::skip_blanks() {
  skip(rest_.find_first_not_of(" \t\r\n\f\v"));
  while (rest_.starts_with('#')) {
    skip(rest_.find_first_of("\r\n"));
    skip(rest_.find_first_not_of(" \t\r\n\f\v"));
  }
}

size_t Lexer::string_length(size_t start) const {
  for (size_t end = start + 1; end < rest_.size(); end += rest_[end] == '\\' ? 2 : 1) {
    if (rest_[end] == rest_[start]) return end + 1;
  }
  throw PlacedError(place_, "this string does not end");
}

size_t Lexer::number_length() const {
  size_t end = 0;
  const auto take_any = [&](std::string_view bytes) {
    const bool is_there = end < rest_.size() && bytes.find(rest_[end]) != bytes.npos;
    end += is_there ? 1 : 0;
    return is_there;
  };
  while (take_any("0123456789.")) continue;
  if (take_any("eE")) take_any("+-");
  while (take_any("0123456789")) continue;
  return end;
}

void Lexer::advance() {
  skip(token_.size());
  skip_blanks();
  size_t length = 1;
  if (rest_.empty()) {
    kind_ = Kind::end;
  } else if (is_quote(rest_[0]) || rest_.starts_with("i\"")) {
    kind_ = is_quote(rest_[0]) ? Kind::string : Kind::escaped_word;
    length = string_length(kind_ == Kind::string ? 0 : 1);
  } else if (is_digit(rest_[0])) {
    kind_ = Kind::number;
    length = number_length();
  } else if (is_in_word(rest_[0])) {
    kind_ = Kind::word;
    length = std::ranges::find_if_not(rest_, is_in_word) - rest_.begin();
  } else {
    kind_ = Kind::sign;
    for (const std::string_view pair : {"->", "<=", ">=", "==", "!=", "&&", "||", "{{", "{%"}) {
      if (rest_.starts_with(pair)) length = 2;
    }
  }
  token_ = rest_.substr(0, length);
  if (token_ == "{{" || token_ == "{%")
    throw PlacedError(place_, "this is a template: render it with Jinja first");
}

std::string Lexer::unquoted() const {
  std::string text;
  for (size_t index = kind_ == Kind::string ? 1 : 2; index + 1 < token_.size(); ++index) {
    if (token_[index] == '\\' && (is_quote(token_[index + 1]) || token_[index + 1] == '\\'))
      ++index;
    text += token_[index];
  }
  return text;
}

bool Lexer::take(std::string_view wanted) {
  if (token_ != wanted) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view wanted) {
  if (!take(wanted)) fail_expecting(fmt::format("'{}'", wanted));
}

std::string_view Lexer::take_statement() {
  const size_t end = rest_.find(';');
  if (end == rest_.npos) throw PlacedError(place_, "this statement has no ';'");
  token_ = rest_.substr(0, end + 1);
  const std::string_view text = token_.substr(0, end);
  advance();
  return text;
}

void Lexer::fail_expecting(std::string_view wanted) const {
  throw PlacedError(place_,
                    fmt::format("expected {}, found {}", wanted,
                                kind_ == Kind::end ? "the end of the file"
                                                   : fmt::format("{:?}", token_.substr(0, 40))));
}

bool is_keyword(std::string_view word) {
  static constexpr std::string_view keywords[] = {
      "version", "extension", "graph", "fragment", "tensor",    "integer", "scalar",
      "logical", "string",    "true",  "false",    "for",       "in",      "yield",
      "if",      "else",      "inf",   "shape_of", "length_of", "range_of"};
  return std::ranges::count(keywords, word) > 0;
}

bool is_identifier(std::string_view word) {
  return !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, is_in_word) &&
         !is_keyword(word);
}

std::string quoted(std::string_view text) {
  std::string literal = "'";
  for (const char byte : text) {
    if (byte == '\\' || byte == '\'') literal += '\\';
    literal += byte;
  }
  return literal + "'";
}

}  // namespace tamis::nnef
