#include "graph/symbol_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/arithmetic.h"

namespace tamis {
namespace {

class ExpressionReader {
 public:
  ExpressionReader(std::string_view text, SymbolTable& symbols)
      : text_(text), rest_(text), symbols_(symbols) {}

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(bool condition, std::string_view wanted) const {
    require(condition, "expected {} at column {}", wanted, text_.size() - rest_.size() + 1);
  }

  void expect_end() {
    skip_spaces();
    expect(rest_.empty(), "an operator");
  }

  /// What is not negative if a comparison holds: one expression, or two for an equality.
  Dimensions comparison_with(const Dimension& left) {
    if (take("==")) {
      const Dimension difference = left - sizes();
      return {difference, -difference};
    }
    if (take(">=")) return {left - sizes()};
    if (take("<=")) return {sizes() - left};
    if (take(">")) return {left - sizes() - 1};
    if (take("<")) return {sizes() - left - 1};
    return {};
  }

  Dimension expression() {
    Dimension left = sizes();
    const Dimensions sides = comparison_with(left);
    if (sides.empty()) return left;
    return sides.size() == 2 ? equals(sides[0], 0) : at_least(sides[0], 0);
  }

  Dimension sizes() {
    Dimension value = sum();
    while (take("#")) value = broadcast(value, sum());
    return value;
  }

 private:
  Dimension sum() {
    Dimension value = product();
    for (bool adds = false; (adds = take("+")), adds || take("-");)
      value = adds ? value + product() : value - product();
    return value;
  }

  Dimension product() {
    Dimension value = ratio();
    while (take("*")) value = value * ratio();
    return value;
  }

  Dimension ratio() {
    const bool rounds_down = std::exchange(opens_floor_, false);
    Dimension value = primary();
    while (take("/")) value = (rounds_down ? quotient : quotient_towards_zero)(value, primary());
    return value;
  }

  Dimension primary() {
    expect(++depth_ <= 64, "less nesting");
    Dimension value = take("-") ? -primary() : take("(") ? closed(expression()) : word();
    --depth_;
    return value;
  }

  Dimension closed(Dimension value) {
    expect(take(")"), "')'");
    return value;
  }

  Dimension word() {
    int64_t number = 0;
    if (const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
        error == std::errc()) {
      rest_ = {end, rest_.end()};
      return number;
    }
    const auto is_letter = [&](size_t index) {
      return index < rest_.size() &&
             (std::isalpha(static_cast<uint8_t>(rest_[index])) != 0 || rest_[index] == '_');
    };
    expect(is_letter(0), "a number or a symbol");
    size_t size = 1;
    while (size < rest_.size() &&
           (is_letter(size) || std::isdigit(static_cast<uint8_t>(rest_[size])) != 0 ||
            rest_[size] == '.'))
      ++size;
    const std::string name(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return take("(") ? closed(call(name)) : symbols_.named(name);
  }

  Dimension call(const std::string& name) {
    opens_floor_ = name == "floor";
    expect(opens_floor_ || name == "min" || name == "max" || name == "broadcast",
           "min, max, broadcast or floor before '('");
    Dimension value = expression();
    while (name != "floor" && take(","))
      value = (name == "min" ? minimum : name == "max" ? maximum : broadcast)(value, expression());
    return value;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  std::string_view text_;
  std::string_view rest_;
  SymbolTable& symbols_;
  int depth_ = 0;
  bool opens_floor_ = false;
};

/// At the commas that are outside parentheses, without spaces around the parts.
std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> parts(text.empty() ? 0 : 1);
  for (int depth = 0; const char byte : text) {
    depth += (byte == '(' ? 1 : 0) - (byte == ')' ? 1 : 0);
    if (byte == ',' && depth == 0) {
      parts.emplace_back();
    } else if (byte != ' ' || !parts.back().empty()) {
      parts.back() += byte;
    }
  }
  for (std::string& part : parts) part.resize(part.find_last_not_of(' ') + 1);
  return parts;
}

std::optional<ElementType> type_in_any_case(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  // As NumPy and PyTorch spell them, they would be taken for a symbol.
  for (const auto& [long_form, own] : {std::pair<std::string_view, std::string_view>{"float", "f"},
                                       {"bfloat", "bf"},
                                       {"int", "i"},
                                       {"uint", "u"}}) {
    if (name.starts_with(long_form)) name.replace(0, long_form.size(), own);
  }
  return name == "tdim" ? ElementType::i64 : element_type_named(name);
}

Tensor constant_of(const InputDescription& input, std::vector<std::string> values) {
  require(input.type && input.shape, "values need a type");
  Shape shape;
  for (const auto& size : *input.shape) {
    require(size && size->constant(), "values need a shape of plain numbers");
    shape.push_back(*size->constant());
  }
  require(element_count(shape) == std::ssize(values), "expected {} values", element_count(shape));
  if (input.type == ElementType::boolean) {
    for (std::string& value : values)
      value = value == "true" ? "1" : value == "false" ? "0" : value;
  }
  return Tensor::of_strings(shape, std::move(values)).converted(*input.type);
}

Dimensions read_assertion(std::string_view text, SymbolTable& symbols) {
  return with_context(fmt::format("the assertion '{}'", text), [&] {
    require(text.find(':') == text.npos, "scenarios are not supported: one plan serves them all");
    ExpressionReader reader(text, symbols);
    Dimensions sides = reader.comparison_with(reader.sizes());
    reader.expect(!sides.empty(), "one of == >= <= > <");
    reader.expect_end();
    require(
        std::ranges::none_of(sides, [](const Dimension& side) { return at_least(side, 0) == 0; }),
        "it cannot hold");
    return sides;
  });
}

}  // namespace

SymbolTable::SymbolTable(const std::map<std::string, int64_t>& values,
                         std::span<const std::string> assertions) {
  for (const auto& [name, value] : values) {
    require(value >= 0, "the symbol {} cannot be negative", name);
    meanings_[name] = value;
  }
  // The checks are made of symbols of which nothing is assumed, or they would prove themselves.
  SymbolTable innocent = *this;
  for (const std::string& text : assertions) {
    for (const Dimension& side : read_assertion(text, innocent)) {
      conditions_.push_back(
          {at_least(side, 0), fmt::format("the assertion {} does not hold", text)});
    }
  }

  auto relations = std::make_shared<std::vector<Dimension>>();
  for (const std::string& text : assertions) {
    for (const Dimension& side : read_assertion(text, *this)) assume(side, *relations);
  }
  for (auto& [name, meaning] : meanings_) {
    unused_.insert(name);
    if (meaning.symbol() == nullptr) continue;
    Symbol symbol = *meaning.symbol();
    if (!relations->empty()) symbol.assertions = relations;
    meaning =
        symbol.range.least == symbol.range.most ? Dimension(symbol.range.least) : Dimension(symbol);
  }
}

void SymbolTable::assume(const Dimension& non_negative, std::vector<Dimension>& relations) {
  const auto& terms = non_negative.terms();
  if (terms.empty()) return;
  const Atom& first = *terms[0].factors[0];
  if (terms.size() > 1 || terms[0].factors.size() > 1 || first.kind != Atom::Kind::symbol) {
    return relations.push_back(non_negative);
  }
  Symbol symbol = *meanings_.at(first.symbol.name).symbol();
  const int64_t factor = terms[0].coefficient;
  if (factor > 0) {
    symbol.range.least = std::max(symbol.range.least,
                                  checked_multiply(divide_down(non_negative.offset(), factor), -1));
  } else {
    symbol.range.most = std::min(symbol.range.most,
                                 divide_down(non_negative.offset(), checked_multiply(factor, -1)));
  }
  meanings_[symbol.name] = Dimension(symbol);
}

Dimension SymbolTable::named(const std::string& name) {
  unused_.erase(name);
  return meanings_.try_emplace(name, Symbol{name}).first->second;
}

Dimension SymbolTable::parse(std::string_view text) {
  return with_context(fmt::format("'{}'", text), [&] {
    ExpressionReader reader(text, *this);
    Dimension value = reader.expression();
    reader.expect_end();
    return value;
  });
}

InputDescription SymbolTable::parse_input(std::string_view text) {
  return with_context(fmt::format("the input '{}'", text), [&] {
    // A sign within parentheses is part of a comparison, and a name may hold colons.
    const size_t last_parenthesis = text.rfind(')');
    const size_t sign = text.find('=', last_parenthesis == text.npos ? 0 : last_parenthesis);
    const std::string_view fact = text.substr(0, sign);
    const size_t colon = fact.rfind(':');
    InputDescription input = {std::string(fact.substr(0, colon == text.npos ? 0 : colon))};
    std::vector<std::string> parts = split_list(fact.substr(colon + 1));
    if (!parts.empty()) input.type = type_in_any_case(parts.back());
    if (input.type) parts.pop_back();
    auto& shape = input.shape.emplace();
    for (const std::string& part : parts) {
      require(part.find('x') == part.npos || part.find_first_not_of("0123456789x") != part.npos ||
                  part[0] == 'x',
              "put commas between the sizes, as in 1,3,224,224,f32");
      shape.push_back(part == "_" || part == "?" ? std::nullopt : std::optional(parse(part)));
      require(!shape.back() || at_least(*shape.back(), 0) != 0,
              "a size is negative; write _ or a name for any size");
    }
    if (sign != text.npos) input.value = constant_of(input, split_list(text.substr(sign + 1)));
    return input;
  });
}

void SymbolTable::require_all_used() const {
  if (unused_.empty()) return;
  std::vector<std::string_view> known;
  for (const auto& [name, meaning] : meanings_) {
    if (!unused_.contains(name)) known.push_back(name);
  }
  fail("the model has no symbol {}; it has {}", *unused_.begin(),
       known.empty() ? "none" : fmt::to_string(fmt::join(known, ", ")));
}

}  // namespace tamis
