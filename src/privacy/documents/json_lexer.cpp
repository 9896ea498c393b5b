#include "privacy/documents/json_lexer.h"

#include <algorithm>
#include <cctype>

#include "base/byte_order_mark.h"

namespace tamis {
namespace {

constexpr size_t incomplete = SIZE_MAX;

size_t span_of(std::string_view text, auto&& belongs) {
  return std::find_if_not(text.begin(), text.end(), belongs) - text.begin();
}

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool is_number(std::string_view word) {
  const auto take = [&](std::string_view choices) {
    const bool found = !word.empty() && choices.find(word[0]) != std::string_view::npos;
    word.remove_prefix(found);
    return found;
  };
  const auto take_digits = [&] {
    const size_t count = span_of(word, is_digit);
    word.remove_prefix(count);
    return count > 0;
  };
  take("-");
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return word.empty();
}

/// Of the escape at the start of `text`: 0 if it is wrong, or `incomplete`.
size_t escape_size(std::string_view text) {
  if (text.size() < 2) return incomplete;
  if (text[1] != 'u') return std::string_view("\"\\/bfnrt").find(text[1]) != incomplete ? 2 : 0;
  const std::string_view digits = text.substr(2, 4);
  if (!std::ranges::all_of(digits, [](uint8_t byte) { return std::isxdigit(byte); })) return 0;
  return digits.size() == 4 ? 6 : incomplete;
}

/// Whether `text`, which starts with a whole `\u` escape, may end within a surrogate pair.
bool awaits_partner(std::string_view text) {
  const std::string_view rest = text.substr(6);
  return (text[2] | 32) == 'd' && text[3] >= '8' && (text[3] | 32) <= 'b' &&
         (rest.empty() || (rest[0] == '\\' && escape_size(rest) == incomplete));
}

}  // namespace

JsonLexer::Token JsonLexer::next(std::string_view rest, bool is_last) {
  if (rest.empty()) return wait(is_last && !is_idle());
  if (state_ == State::in_key || state_ == State::in_string) return next_in_string(rest, is_last);

  const char first = rest[0];
  if (first == ' ' || first == '\t') {
    return {Kind::space, span_of(rest, [](char byte) { return byte == ' ' || byte == '\t'; })};
  }
  if (first == '\n' || first == '\r')
    return enter(is_idle() ? State::document : state_, Kind::space);
  // Files that were joined end to end have one each.
  if (is_idle() && byte_order_mark.starts_with(rest.substr(0, byte_order_mark.size()))) {
    if (rest.size() < byte_order_mark.size()) return wait(is_last);
    return {Kind::space, byte_order_mark.size()};
  }

  if (first == '/' || first == '#') return reject("JSON has no comments");
  if (first == '`') return reject("a Markdown fence is not JSON");
  if ((first == '}' && state_ == State::key) ||
      (first == ']' && state_ == State::value && !is_object_[depth_])) {
    return reject("JSON has no trailing commas");
  }

  switch (state_) {
    case State::end_of_line:
      if (first != '{' && first != '[') return reject("more follows the value");
      return next_value(rest, is_last);
    case State::first_element: return first == ']' ? close() : next_value(rest, is_last);
    case State::first_key:
      if (first == '}') return close();
      [[fallthrough]];
    case State::key:
      return first == '"' ? enter(State::in_key, Kind::open_key)
                          : reject("expected a key in double quotes");
    case State::colon:
      return first == ':' ? enter(State::value, Kind::punctuation) : reject("expected ':'");
    case State::comma:
      if (first == ',') {
        return enter(is_object_[depth_] ? State::key : State::value, Kind::punctuation);
      }
      if (first == (is_object_[depth_] ? '}' : ']')) return close();
      return reject(is_object_[depth_] ? "expected ',' or '}'" : "expected ',' or ']'");
    default: return next_value(rest, is_last);
  }
}

JsonLexer::Token JsonLexer::next_in_string(std::string_view rest, bool is_last) {
  if (rest[0] == '"') {
    return state_ == State::in_key ? enter(State::colon, Kind::close_quote)
                                   : end_value(Kind::close_quote, 1);
  }
  size_t size = 0;
  while (true) {
    size += span_of(rest.substr(size),
                    [](uint8_t byte) { return byte >= ' ' && byte != '"' && byte != '\\'; });
    if (size == rest.size() || rest[size] != '\\') {
      if (size == 0) return reject("a string holds a line break or a control character");
      break;
    }
    size_t escape = escape_size(rest.substr(size));
    if (escape == 6 && !is_last && awaits_partner(rest.substr(size))) escape = incomplete;
    if (escape == 0 || escape == incomplete) {
      if (size == 0) return escape == 0 ? reject("unknown escape") : wait(is_last);
      break;
    }
    size += escape;
  }
  return {Kind::characters, size};
}

JsonLexer::Token JsonLexer::next_value(std::string_view rest, bool is_last) {
  if (rest[0] == '"') return enter(State::in_string, Kind::open_string);
  if (rest[0] != '{' && rest[0] != '[') return next_word(rest, is_last);
  static_assert(deepest == 1000);
  if (depth_ == deepest) return reject("nested deeper than the limit of 1000");
  is_object_[++depth_] = rest[0] == '{';
  return enter(is_object_[depth_] ? State::first_key : State::first_element, Kind::open);
}

JsonLexer::Token JsonLexer::next_word(std::string_view rest, bool is_last) {
  const size_t size = span_of(rest.substr(0, longest_number + 1), [](char byte) {
    return is_digit(byte) || ((byte | 32) >= 'a' && (byte | 32) <= 'z') || byte == '.' ||
           byte == '-' || byte == '+';
  });
  static_assert(longest_number == 4096);
  if (size > longest_number) return reject("a number is longer than the limit of 4096 bytes");
  if (size == rest.size() && !is_last) return {Kind::none};
  const std::string_view word = rest.substr(0, size);
  if (is_number(word)) return end_value(Kind::number, size);
  for (const std::string_view literal : {"true", "false", "null", "NaN", "Infinity", "-Infinity"}) {
    if (word == literal) return end_value(Kind::literal, size);
  }
  return reject("expected a value");
}

JsonLexer::Token JsonLexer::close() {
  --depth_;
  return end_value(Kind::close, 1);
}

JsonLexer::Token JsonLexer::end_value(Kind kind, size_t size) {
  state_ = depth_ > 0 ? State::comma : State::end_of_line;
  return {kind, size};
}

JsonLexer::Token JsonLexer::enter(State state, Kind kind) {
  state_ = state;
  return {kind, 1};
}

JsonLexer::Token JsonLexer::reject(std::string_view problem) {
  problem_ = problem;
  return {Kind::invalid};
}

JsonLexer::Token JsonLexer::wait(bool is_last) {
  return is_last ? reject("the input ends too soon") : Token{Kind::none};
}

bool is_valid_json(std::string_view text) {
  JsonLexer lexer;
  while (true) {
    const JsonLexer::Token token = lexer.next(text, true);
    if (token.size == 0) return token.kind == JsonLexer::Kind::none;
    text.remove_prefix(token.size);
  }
}

}  // namespace tamis
