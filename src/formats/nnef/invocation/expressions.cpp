#include "formats/nnef/invocation/expressions.h"

#include <cmath>

#include "base/arithmetic.h"

namespace tamis::nnef {
namespace {

bool holds_tensor(const Value& value) {
  return value.get<Wire>() != nullptr ||
         (value.list() != nullptr && std::ranges::any_of(*value.list(), holds_tensor));
}

std::optional<double> number_in(const Value& value) {
  if (const double* real = value.get<double>()) return *real;
  const Dimension* size = value.get<Dimension>();
  return size != nullptr && size->constant() ? std::optional<double>(*size->constant())
                                             : std::nullopt;
}

bool are_equal(const Value& left, const Value& right) {
  if (left.list() != nullptr && right.list() != nullptr)
    return std::ranges::equal(*left.list(), *right.list(), are_equal);
  const auto both_hold = [&]<typename Held>(const Held* one) {
    return one != nullptr && right.get<Held>() != nullptr && *one == *right.get<Held>();
  };
  return both_hold(left.get<Dimension>()) || both_hold(left.get<double>()) ||
         both_hold(left.get<bool>()) || both_hold(left.get<std::string>());
}

std::optional<Value> compared(std::string_view sign, std::partial_ordering order) {
  if (sign == "<") return Value(std::is_lt(order));
  if (sign == "<=") return Value(std::is_lteq(order));
  if (sign == ">") return Value(std::is_gt(order));
  if (sign == ">=") return Value(std::is_gteq(order));
  if (sign == "==" || sign == "!=") return Value(std::is_eq(order) == (sign == "=="));
  return std::nullopt;
}

std::optional<Value> of_integers(std::string_view sign, const Dimension& left,
                                 const Dimension& right) {
  if (sign == "+") return left + right;
  if (sign == "-") return left - right;
  if (sign == "*") return left * right;
  if (sign == "/") return quotient_towards_zero(left, right);
  if (!left.constant() || !right.constant()) return std::nullopt;
  if (sign != "^") return compared(sign, *left.constant() <=> *right.constant());
  require(*right.constant() >= 0, "an integer has a negative exponent");
  int64_t power = 1;
  for (int bit = 62; bit >= 0; --bit) {
    power = checked_multiply(checked_multiply(power, power),
                             (*right.constant() >> bit & 1) != 0 ? *left.constant() : 1);
  }
  return Dimension(power);
}

std::optional<Value> of_reals(std::string_view sign, double left, double right) {
  if (sign == "+") return Value(left + right);
  if (sign == "-") return Value(left - right);
  if (sign == "*") return Value(left * right);
  if (sign == "/") return Value(left / right);
  if (sign == "^") return Value(std::pow(left, right));
  return compared(sign, left <=> right);
}

template <typename Sequence>
std::optional<Value> of_sequences(std::string_view sign, const Value& left, const Sequence* own,
                                  const Value& right, const Sequence* other) {
  if (own == nullptr) return std::nullopt;
  Sequence result;
  const auto append = [&](const Sequence& part) {
    result.insert(result.end(), part.begin(), part.end());
  };
  if (sign == "+" && other != nullptr) {
    append(*own);
    append(*other);
  } else if (sign == "*" && right.get<Dimension>() != nullptr && number_in(right)) {
    const int64_t times = *right.get<Dimension>()->constant();
    require(times >= 0 && times <= Value::most_items / std::max<int64_t>(left.weight() - 1, 1),
            "cannot repeat it {} times", times);
    for (int64_t time = 0; time < times && !own->empty(); ++time) append(*own);
  } else {
    return std::nullopt;
  }
  return Value(std::move(result));
}

/// Nothing if it takes tensors to tell.
std::optional<Value> of_literals(std::string_view sign, const Value& left, const Value& right) {
  if (left.get<Dimension>() != nullptr && right.get<Dimension>() != nullptr)
    return of_integers(sign, *left.get<Dimension>(), *right.get<Dimension>());
  if (number_in(left) && number_in(right))
    return of_reals(sign, *number_in(left), *number_in(right));
  if (auto joined = of_sequences(sign, left, left.list(), right, right.list())) return joined;
  const auto* text = left.get<std::string>();
  const auto* other_text = right.get<std::string>();
  if (auto joined = of_sequences(sign, left, text, right, other_text)) return joined;
  if (text != nullptr && other_text != nullptr) return compared(sign, *text <=> *other_text);
  if (left.get<bool>() != nullptr && right.get<bool>() != nullptr) {
    if (sign == "&&") return Value(*left.get<bool>() && *right.get<bool>());
    if (sign == "||") return Value(*left.get<bool>() || *right.get<bool>());
  }
  if ((sign == "==" || sign == "!=") && !holds_tensor(left) && !holds_tensor(right))
    return Value(are_equal(left, right) == (sign == "=="));
  return std::nullopt;
}

int64_t length_of(const Value& value) {
  if (const auto* text = value.get<std::string>()) return std::ssize(*text);
  if (value.list() == nullptr) fail("expected an array or a string, found {}", value.kind());
  return std::ssize(*value.list());
}

Value converted(std::string_view type, const Argument& given) {
  const auto* text = given.value().get<std::string>();
  if (type == "logical") return Value(text != nullptr ? !text->empty() : given.real() != 0);
  if (type == "string") {
    if (text != nullptr) return given.value();
    if (const bool* flag = given.value().get<bool>()) return Value(fmt::to_string(*flag));
    return Value(given.value().get<double>() != nullptr ? fmt::format("{:#}", given.real())
                                                        : given.size().to_string());
  }
  if (type == "integer" && given.value().get<Dimension>() != nullptr) return given.value();
  const double number = given.wire(ElementType::f64).fact().constant
                            ? given.wire(ElementType::f64).fact().constant->values<double>()[0]
                            : given.real();
  if (type == "scalar") return Value(number);
  require(std::abs(number) < 0x1p63, "{} is no integer", number);
  return Dimension(static_cast<int64_t>(std::floor(number)));
}

}  // namespace

Value apply_sign(Evaluator& evaluator, std::string_view sign, const Value& operand) {
  if (sign == "+") return operand;
  if (sign == "!")
    return operand.get<bool>() != nullptr ? Value(!*operand.get<bool>())
                                          : evaluator.invoke("not", {operand});
  if (const Dimension* size = operand.get<Dimension>()) return -*size;
  if (const double* real = operand.get<double>()) return Value(-*real);
  return evaluator.invoke("neg", {operand});
}

Value apply_sign(Evaluator& evaluator, std::string_view sign, const Value& left,
                 const Value& right) {
  if (sign == "in") {
    if (right.list() == nullptr) fail("expected an array after 'in', found {}", right.kind());
    return Value(std::ranges::any_of(*right.list(),
                                     [&](const Value& item) { return are_equal(left, item); }));
  }
  if (auto result = of_literals(sign, left, right)) return std::move(*result);
  static const std::map<std::string_view, std::string_view> operations = {
      {"+", "add"}, {"-", "sub"},  {"*", "mul"}, {"/", "div"}, {"^", "pow"},
      {"<", "lt"},  {"<=", "le"},  {">", "gt"},  {">=", "ge"}, {"==", "eq"},
      {"!=", "ne"}, {"&&", "and"}, {"||", "or"}};
  return evaluator.invoke(operations.at(sign), {left, right});
}

Value item_of(Builder& builder, const Value& whole, int64_t index) {
  if (whole.get<Wire>() != nullptr) {
    const Wire item =
        ops::gather(Argument(whole, builder, "it").wire(), ops::scalar_of(builder, index));
    const auto known = item.rank() == 0 && item.type() == ElementType::i64
                           ? builder.known_elements(item)
                           : std::nullopt;
    return known ? Value(known->front()) : Value(item);
  }
  require(index >= 0 && index < length_of(whole), "there is no item {} among {}", index,
          length_of(whole));
  return whole.list() != nullptr ? (*whole.list())[index]
                                 : Value(whole.get<std::string>()->substr(index, 1));
}

Value items_of(Builder& builder, const Value& whole, std::optional<int64_t> first,
               std::optional<int64_t> end) {
  const int64_t from = first.value_or(0);
  if (whole.get<Wire>() != nullptr) {
    const Wire tensor = Argument(whole, builder, "it").wire();
    return ops::slice(tensor, 0, from, (end ? Dimension(*end) : tensor.size(0)) - from);
  }
  const int64_t to = end.value_or(length_of(whole));
  require(from >= 0 && to >= 0 && to <= length_of(whole), "there are no items {}:{} among {}", from,
          to, length_of(whole));
  const int64_t start = std::min(from, to);
  if (whole.list() == nullptr) return Value(whole.get<std::string>()->substr(start, to - start));
  return Value::List(whole.list()->begin() + start, whole.list()->begin() + to);
}

std::optional<Value> apply_function(const Call& call) {
  if (!is_keyword(call.name)) return std::nullopt;
  require(call.positional.size() == 1 && call.named.empty(), "it takes one argument");
  const Argument given(call.positional[0], call.builder(), "its argument");
  if (call.name == "length_of") return Dimension(length_of(given.value()));
  if (call.name == "shape_of") {
    const Dimensions& shape = given.wire().shape();
    return Value::List(shape.begin(), shape.end());
  }
  if (call.name == "range_of") {
    Value::List indices;
    while (std::ssize(indices) < length_of(given.value()))
      indices.emplace_back(Dimension(std::ssize(indices)));
    return indices;
  }
  require(call.name == "integer" || call.name == "scalar" || call.name == "logical" ||
              call.name == "string",
          "it is no function");
  if (given.wire().rank() != 0) fail("it cannot convert {}", given.value().kind());
  return converted(call.name, given);
}

}  // namespace tamis::nnef
