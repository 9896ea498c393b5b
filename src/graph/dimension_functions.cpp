// The functions that make atoms, and their simplifications.

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "graph/bounds.h"

namespace tamis {
namespace {

using Kind = Atom::Kind;

Dimension make_atom(Kind kind, Dimensions operands, Interval range) {
  if (range.least == range.most) return range.least;
  constexpr int64_t heaviest = 10'000;
  Atom atom = {kind, {}, std::move(operands), range};
  for (const Dimension& operand : atom.operands) atom.weight += operand.weight();
  require(atom.weight <= heaviest, "a size is too complex an expression");
  return Dimension({{std::make_shared<const Atom>(std::move(atom))}, 1});
}

int64_t common_divisor(const Dimension& value, int64_t divisor = 0) {
  for (const Dimension::Term& term : value.terms()) {
    divisor = term.coefficient == INT64_MIN ? 1 : std::gcd(divisor, term.coefficient);
  }
  return divisor;
}

/// Divides the terms by a divisor that they all have, and rounds the constant down.
Dimension reduced(const Dimension& value, int64_t divisor) {
  Dimension result = divide_down(value.offset(), divisor);
  for (const auto& [factors, coefficient] : value.terms())
    result = result + Dimension({factors, coefficient / divisor});
  return result;
}

Dimension quotient_by_constant(const Dimension& dividend, int64_t divisor) {
  Dimension whole = divide_down(dividend.offset(), divisor);
  const int64_t remainder = dividend.offset() % divisor;
  Dimension rest = remainder < 0 ? remainder + divisor : remainder;
  for (const auto& [factors, coefficient] : dividend.terms()) {
    if (coefficient % divisor == 0) {
      whole = whole + Dimension({factors, coefficient / divisor});
    } else {
      rest = rest + Dimension({factors, coefficient});
    }
  }
  if (rest.constant()) return whole;
  const int64_t common = common_divisor(rest, divisor);
  rest = reduced(rest, common);
  divisor /= common;

  // Strided layers one after another make one quotient.
  const Dimension variable = rest - rest.offset();
  if (const Atom* inner = variable.atom(); inner != nullptr && inner->kind == Kind::quotient) {
    const int64_t first = inner->operands[1].constant().value_or(0);
    if (first > 0 && first <= INT32_MAX && divisor <= INT32_MAX) {
      return whole +
             quotient_by_constant(inner->operands[0] + rest.offset() * first, first * divisor);
    }
  }
  const auto [least, most] = range_of(rest);
  return whole + make_atom(Kind::quotient, {rest, divisor},
                           {least == INT64_MIN ? least : divide_down(least, divisor),
                            most == INT64_MAX ? most : divide_down(most, divisor)});
}

/// For the functions in which order and repeats do not matter. An operand that `absorbs` another
/// leaves no need for it.
Dimension gathered(Kind kind, const Dimension& left, const Dimension& right,
                   FunctionRef<bool(const Dimension& kept, const Dimension& dropped)> absorbs) {
  if (left == right || absorbs(left, right)) return left;
  if (absorbs(right, left)) return right;
  const auto operands_of = [&](const Dimension& side) {
    const Atom* nested = side.atom();
    return nested != nullptr && nested->kind == kind ? nested->operands : Dimensions{side};
  };
  // Those of one side have been held against each other already.
  Dimensions operands = operands_of(left);
  for (const Dimension& added : operands_of(right)) {
    if (std::ranges::any_of(
            operands, [&](const Dimension& kept) { return kept == added || absorbs(kept, added); }))
      continue;
    std::erase_if(operands, [&](const Dimension& dropped) { return absorbs(added, dropped); });
    operands.push_back(added);
  }
  if (operands.size() == 1) return operands[0];
  std::ranges::sort(operands, [](const Dimension& first, const Dimension& second) {
    return std::is_lt(first.order(second));
  });
  Interval range = range_of(operands[0]);
  for (const Dimension& operand : operands) {
    const auto [least, most] = range_of(operand);
    range.least =
        kind == Kind::maximum ? std::max(range.least, least) : std::min(range.least, least);
    range.most = kind == Kind::minimum ? std::min(range.most, most) : std::max(range.most, most);
  }
  return make_atom(kind, std::move(operands), range);
}

/// Whether `kept` can be 1 only if `dropped` is too: then it is the result whenever they broadcast.
bool decides_broadcast(const Dimension& kept, const Dimension& dropped) {
  if (dropped == 1 || !range_of(kept).contains(1)) return true;
  if (range_of(dropped).least >= 1 && is_at_least(kept, dropped)) return true;
  const Symbol* symbol = kept.symbol();
  if (symbol == nullptr || dropped.symbol() != nullptr || !dropped.symbols().contains(*symbol))
    return false;
  return dropped.substituted([&](const Symbol& other) {
    return other == *symbol ? Dimension(1) : Dimension(other);
  }) == 1;
}

}  // namespace

Dimension quotient(const Dimension& dividend, const Dimension& divisor) {
  if (const auto number = divisor.constant()) {
    require(*number != 0, "a size is divided by zero");
    return *number > 0 ? quotient_by_constant(dividend, *number) : quotient(-dividend, -divisor);
  }
  if (const auto exact = dividend.divided_by(divisor)) return *exact;
  const bool is_plain = is_at_least(dividend, 0) && is_at_least(divisor, 0);
  if (is_plain && is_at_least(divisor, dividend + 1)) return 0;
  return make_atom(Kind::quotient, {dividend, divisor},
                   is_plain ? Interval{0, range_of(dividend).most} : Interval{});
}

Dimension quotient_up(const Dimension& dividend, const Dimension& divisor) {
  return is_at_least(divisor, 1) ? quotient(dividend + divisor - 1, divisor)
                                 : -quotient(-dividend, divisor);
}

Dimension quotient_towards_zero(const Dimension& dividend, const Dimension& divisor) {
  const Dimension signs_agree = equals(at_least(dividend, 0), at_least(divisor, 0));
  if (signs_agree == 1) return quotient(dividend, divisor);
  return if_else(signs_agree, quotient(dividend, divisor), quotient_up(dividend, divisor));
}

Dimension minimum(const Dimension& left, const Dimension& right) {
  return gathered(Kind::minimum, left, right,
                  [](auto& kept, auto& dropped) { return is_at_least(dropped, kept); });
}

Dimension maximum(const Dimension& left, const Dimension& right) {
  return gathered(Kind::maximum, left, right,
                  [](auto& kept, auto& dropped) { return is_at_least(kept, dropped); });
}

Dimension broadcast(const Dimension& left, const Dimension& right) {
  if (right.constant() && right != 1) return right;
  return gathered(Kind::broadcast, left, right,
                  [](auto& kept, auto& dropped) { return decides_broadcast(kept, dropped); });
}

Dimension at_least(const Dimension& left, const Dimension& right) {
  if (is_at_least(left, right)) return 1;
  if (range_of(left).most < range_of(right).least || is_at_least(right, left + 1)) return 0;
  const Dimension difference = left - right;
  const Dimension simplest = reduced(difference, common_divisor(difference));
  // One form for a condition and its opposite.
  if (simplest.terms()[0].coefficient < 0)
    return 1 - make_atom(Kind::non_negative, {-simplest - 1}, {0, 1});
  return make_atom(Kind::non_negative, {simplest}, {0, 1});
}

Dimension equals(const Dimension& left, const Dimension& right) {
  if (left == right) return 1;
  if (range_of(left).most < range_of(right).least || range_of(right).most < range_of(left).least)
    return 0;
  Dimension difference = left - right;
  if (difference.constant() || is_at_least(difference, 1) || is_at_least(-1, difference)) return 0;
  if (difference.terms()[0].coefficient < 0) difference = -difference;
  const int64_t common = common_divisor(difference);
  if (difference.offset() % common != 0) return 0;
  difference = reduced(difference, common);
  const auto [least, most] = range_of(difference);
  if (least == 0 && most == 1) return 1 - difference;
  if (least == -1 && most == 0) return 1 + difference;
  return make_atom(Kind::zero, {difference}, {0, 1});
}

Dimension apply_atom(Kind kind, const Dimensions& operands) {
  if (kind == Kind::non_negative) return at_least(operands[0], 0);
  if (kind == Kind::zero) return equals(operands[0], 0);
  const auto function = kind == Kind::quotient  ? quotient
                        : kind == Kind::minimum ? minimum
                        : kind == Kind::maximum ? maximum
                                                : broadcast;
  return std::accumulate(operands.begin() + 1, operands.end(), operands[0], function);
}

int64_t apply_atom(Kind kind, int64_t left, int64_t right) {
  switch (kind) {
    case Kind::quotient:
      require(right != 0, "a size is divided by zero");
      return divide_down(left, right);
    case Kind::minimum: return std::min(left, right);
    case Kind::maximum: return std::max(left, right);
    case Kind::broadcast: return left == 1 ? right : left;
    case Kind::non_negative: return left >= right ? 1 : 0;
    default: return left == right ? 1 : 0;
  }
}

}  // namespace tamis
