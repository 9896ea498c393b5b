#include <algorithm>
#include <charconv>
#include <limits>
#include <set>

#include "base/real_number.h"
#include "formats/nnef/syntax/lexer.h"

namespace tamis::nnef {
namespace {

constexpr size_t longest_text = size_t{256} << 20;

class Parser {
  using Kind = Expression::Kind;

 public:
  explicit Parser(std::string_view text) : lexer_(text) {
    require(text.size() <= longest_text, "it is larger than the limit of 256 MiB");
  }

  Document document() {
    Document result;
    lexer_.expect("version");
    if (!lexer_.token().starts_with("1.")) lexer_.fail_expecting("version 1.0");
    lexer_.advance();
    lexer_.expect(";");
    while (!is_at_end() || !result.graph.body) {
      if (lexer_.take("extension")) {
        add_extensions(result.extensions);
      } else if (lexer_.take("fragment")) {
        Fragment next = fragment();
        const Place place = next.place;
        if (const std::string name = next.name;
            !result.fragments.emplace(name, std::move(next)).second)
          throw PlacedError(place, fmt::format("the fragment {} is defined twice", name));
      } else if (!result.graph.body && lexer_.take("graph")) {
        result.graph = graph();
      } else {
        lexer_.fail_expecting(result.graph.body ? "the end of the file" : "a fragment or a graph");
      }
    }
    return result;
  }

  std::map<std::string, Expression> quantization() {
    std::map<std::string, Expression> entries;
    while (!is_at_end()) {
      if (lexer_.kind() != Lexer::Kind::string && lexer_.kind() != Lexer::Kind::escaped_word)
        lexer_.fail_expecting("a tensor's name in quotes");
      Expression& entry = entries[lexer_.unquoted()];
      lexer_.advance();
      lexer_.expect(":");
      entry = expression();
      if (entry.kind != Kind::invocation) throw PlacedError(entry.place, "expected an operation");
      lexer_.expect(";");
    }
    return entries;
  }

  std::vector<Parameter> untyped_parameters() {
    std::vector<Parameter> parameters;
    for_each_until("", [&] { parameters.push_back(parameter(false)); });
    return parameters;
  }

 private:
  /// Counts the levels that the parser is in.
  struct Descent {
    explicit Descent(Parser& of) : parser(of) { check_height(++parser.depth_, of.lexer_.place()); }
    ~Descent() { --parser.depth_; }

    Parser& parser;
  };

  static void check_height(int height, Place place) {
    if (height <= deepest_expression) return;
    throw PlacedError(place, fmt::format("this is nested more than {} deep", deepest_expression));
  }

  static void append(Expression& whole, Expression part) {
    whole.height = std::max(whole.height, part.height + 1);
    check_height(whole.height, whole.place);
    whole.parts.push_back(std::move(part));
  }

  bool is_at_end() const { return lexer_.kind() == Lexer::Kind::end; }

  /// A list with commas, and its closing sign.
  template <typename Read>
  void for_each_until(std::string_view end, const Read& read) {
    while (lexer_.token() != end) {
      read();
      if (!lexer_.take(",")) break;
    }
    if (!lexer_.take(end)) lexer_.fail_expecting(fmt::format("',' or '{}'", end));
  }

  bool is_at_identifier() const {
    return lexer_.kind() == Lexer::Kind::word || lexer_.kind() == Lexer::Kind::escaped_word;
  }

  std::string identifier() {
    if (!is_at_identifier()) lexer_.fail_expecting("an identifier");
    std::string name =
        lexer_.kind() == Lexer::Kind::word ? std::string(lexer_.token()) : lexer_.unquoted();
    lexer_.advance();
    return name;
  }

  /// Khronos's come in lists, and each of tract's has some text.
  void add_extensions(std::vector<Extension>& extensions) {
    while (!lexer_.take(";")) {
      if (lexer_.kind() != Lexer::Kind::word) lexer_.fail_expecting("an extension's name");
      extensions.push_back({lexer_.token(), {}, lexer_.place()});
      lexer_.advance();
      if (lexer_.take(",") || extensions.back().name.starts_with("KHR_")) continue;
      const std::string_view text = lexer_.take_statement();
      extensions.back().text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
      return;
    }
  }

  static bool is_type_name(std::string_view word) {
    return word == "scalar" || word == "integer" || word == "logical" || word == "string" ||
           word == "?";
  }

  std::string_view type_name() {
    const std::string_view name = lexer_.token();
    if (!is_type_name(name) && name != "complex") lexer_.fail_expecting("a type");
    lexer_.advance();
    return name;
  }

  /// Types are not enforced, since tract's files call every tensor one of scalars.
  void read_type(Parameter& parameter) {
    const Descent descent(*this);
    if (lexer_.take("(")) {
      for_each_until(")", [&] { read_type(parameter); });
    } else if (lexer_.take("tensor")) {
      parameter.is_tensor = true;
      lexer_.expect("<");
      if (!lexer_.token().starts_with('>')) type_name();
      if (lexer_.take(">=")) {
        parameter.usual = expression();
        return;
      }
      lexer_.expect(">");
    } else {
      type_name();
    }
    while (lexer_.take("[")) lexer_.expect("]");
  }

  Parameter parameter(bool is_typed) {
    Parameter result = {identifier()};
    if (is_typed) {
      lexer_.expect(":");
      read_type(result);
    }
    if (lexer_.take("=")) result.usual = expression();
    return result;
  }

  void read_signature(Fragment& fragment, bool is_typed) {
    std::set<std::string> names;
    const auto next = [&] {
      const Place place = lexer_.place();
      Parameter read = parameter(is_typed);
      if (!names.insert(read.name).second)
        throw PlacedError(place, fmt::format("{} is declared twice", read.name));
      return read;
    };
    lexer_.expect("(");
    for_each_until(")", [&] { fragment.parameters.push_back(next()); });
    names.clear();
    lexer_.expect("->");
    lexer_.expect("(");
    for_each_until(")", [&] { fragment.results.push_back(next().name); });
  }

  Fragment fragment() {
    Fragment result = {.place = lexer_.place()};
    result.name = identifier();
    if (lexer_.take("<")) {
      lexer_.expect("?");
      if (lexer_.take("=")) result.usual_generic = type_name();
      lexer_.expect(">");
    }
    read_signature(result, true);
    if (!lexer_.take(";")) result.body = body();
    return result;
  }

  Fragment graph() {
    Fragment result = {.place = lexer_.place()};
    result.name = identifier();
    read_signature(result, false);
    result.body = body();
    return result;
  }

  std::vector<Assignment> body() {
    std::vector<Assignment> assignments;
    lexer_.expect("{");
    while (!lexer_.take("}")) {
      Expression left = one_or_tuple(&Parser::target);
      lexer_.expect("=");
      assignments.push_back({std::move(left), one_or_tuple(&Parser::expression)});
      lexer_.expect(";");
    }
    return assignments;
  }

  Expression one_or_tuple(Expression (Parser::*read)()) {
    Expression first = (this->*read)();
    if (lexer_.token() != ",") return first;
    Expression tuple = {Kind::tuple, first.place};
    append(tuple, std::move(first));
    while (lexer_.take(",")) append(tuple, (this->*read)());
    return tuple;
  }

  Expression target() {
    const Descent descent(*this);
    Expression result = {Kind::identifier, lexer_.place()};
    if (lexer_.take("(")) {
      result = one_or_tuple(&Parser::target);
      lexer_.expect(")");
    } else if (lexer_.take("[")) {
      result.kind = Kind::array;
      for_each_until("]", [&] { append(result, target()); });
    } else {
      result.text = identifier();
    }
    return result;
  }

  Expression expression() {
    const Descent descent(*this);
    Expression value = operation(1);
    Expression choice = {Kind::choice, lexer_.place()};
    if (!lexer_.take("if")) return value;
    append(choice, std::move(value));
    append(choice, operation(1));
    lexer_.expect("else");
    append(choice, expression());
    return choice;
  }

  static constexpr int power_precedence = 6;

  /// 0 for what is no binary operator.
  static int precedence_of(std::string_view sign) {
    if (sign == "^") return power_precedence;
    if (sign == "*" || sign == "/") return 5;
    if (sign == "+" || sign == "-") return 4;
    if (sign.starts_with('<') || sign.starts_with('>') || sign == "==" || sign == "!=") return 3;
    if (sign == "&&" || sign == "||") return 2;
    return sign == "in" ? 1 : 0;
  }

  Expression operation(int least_precedence) {
    Expression left = signed_operand();
    while (precedence_of(lexer_.token()) >= least_precedence) {
      Expression joined = {Kind::binary, lexer_.place(), std::string(lexer_.token())};
      lexer_.advance();
      append(joined, std::move(left));
      append(joined, operation(precedence_of(joined.text) + 1));
      left = std::move(joined);
    }
    return left;
  }

  Expression signed_operand() {
    const std::string_view sign = lexer_.token();
    if (sign != "-" && sign != "+" && sign != "!") return subscripted(primary());
    const Descent descent(*this);
    Expression result = {Kind::unary, lexer_.place(), std::string(sign)};
    lexer_.advance();
    if (sign == "-" && lexer_.kind() == Lexer::Kind::number) return number(result.place, "-");
    append(result, operation(power_precedence));
    return result;
  }

  Expression subscripted(Expression value) {
    while (lexer_.token() == "[") {
      Expression result = {Kind::subscript, lexer_.place()};
      lexer_.advance();
      append(result, std::move(value));
      append(result, lexer_.token() == ":" ? Expression() : expression());
      if (lexer_.take(":")) {
        result.kind = Kind::range;
        append(result, lexer_.token() == "]" ? Expression() : expression());
      }
      lexer_.expect("]");
      value = std::move(result);
    }
    return value;
  }

  Expression number(Place place, std::string digits) {
    digits += lexer_.token();
    Expression result = {Kind::integer, place};
    bool fits = false;
    if (digits.find_first_of(".eE") == digits.npos) {
      const char* const end = digits.data() + digits.size();
      const auto [last, error] = std::from_chars(digits.data(), end, result.integer);
      fits = error == std::errc() && last == end;
    } else if (const auto real = read_real(digits)) {
      result.kind = Kind::real;
      result.real = *real;
      fits = true;
    }
    if (!fits) lexer_.fail_expecting("a number that 64 bits hold");
    lexer_.advance();
    return result;
  }

  Expression primary() {
    Expression result = {Kind::string, lexer_.place()};
    if (lexer_.kind() == Lexer::Kind::number) return number(result.place, "");
    if (lexer_.kind() == Lexer::Kind::string) {
      result.text = lexer_.unquoted();
      lexer_.advance();
    } else if (lexer_.token() == "true" || lexer_.token() == "false") {
      result.kind = Kind::logical;
      result.integer = identifier() == "true" ? 1 : 0;
    } else if (lexer_.take("inf")) {
      result.kind = Kind::real;
      result.real = std::numeric_limits<double>::infinity();
    } else if (lexer_.take("(")) {
      result = one_or_tuple(&Parser::expression);
      lexer_.expect(")");
    } else if (lexer_.take("[")) {
      result.kind = lexer_.take("for") ? Kind::comprehension : Kind::array;
      if (result.kind == Kind::comprehension) read_comprehension(result);
      for_each_until("]", [&] { append(result, expression()); });
      if (result.kind == Kind::comprehension && result.parts.size() != result.names.size() + 2)
        throw PlacedError(result.place, "a comprehension yields one item");
    } else {
      if (!is_at_identifier()) lexer_.fail_expecting("a value");
      result.kind = Kind::identifier;
      result.text = identifier();
      read_any_arguments(result);
    }
    return result;
  }

  void read_comprehension(Expression& result) {
    const Descent descent(*this);
    do {
      result.names.push_back(identifier());
      lexer_.expect("in");
      append(result, operation(1));
    } while (lexer_.take(","));
    append(result, lexer_.take("if") ? operation(1) : Expression());
    lexer_.expect("yield");
  }

  void read_any_arguments(Expression& result) {
    if (Lexer ahead = lexer_; ahead.take("<") && is_type_name(ahead.token())) {
      const std::string_view type = ahead.token();
      ahead.advance();
      if (!ahead.take(">")) return;
      result.generic = type;
      lexer_ = ahead;
      if (lexer_.token() != "(") lexer_.fail_expecting("'('");
    }
    if (!lexer_.take("(")) return;
    result.kind = Kind::invocation;
    for_each_until(")", [&] {
      Lexer ahead = lexer_;
      ahead.advance();
      const bool is_named = ahead.token() == "=";
      if (!is_named && !result.names.empty() && !result.names.back().empty())
        lexer_.fail_expecting("a name, since the argument before has one");
      result.names.push_back(is_named ? identifier() : "");
      if (is_named) lexer_.advance();
      append(result, expression());
    });
  }

  Lexer lexer_;
  int depth_ = 0;
};

}  // namespace

Document parse_document(std::string_view text) { return Parser(text).document(); }

std::map<std::string, Expression> parse_quantization(std::string_view text) {
  return Parser(text).quantization();
}

std::vector<Parameter> parse_parameters(std::string_view text) {
  return Parser(text).untyped_parameters();
}

}  // namespace tamis::nnef
