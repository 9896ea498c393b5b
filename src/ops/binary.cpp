#include <cmath>

#include "ops/elementwise.h"
#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

double combine_floats(Binary::Function function, double left, double right) {
  using enum Binary::Function;
  switch (function) {
    case add: return left + right;
    case subtract: return left - right;
    case multiply: return left * right;
    case divide: return left / right;
    case power: return std::pow(left, right);
    case minimum: return std::isnan(right) ? right : std::min(left, right);
    case maximum: return std::isnan(right) ? right : std::max(left, right);
    case remainder: return std::fmod(left, right);
    case modulo: {
      const double rest = std::fmod(left, right);
      if (rest == 0) return std::copysign(0.0, right);
      return (rest < 0) != (right < 0) ? rest + right : rest;
    }
    default: {
      const double peak = combine_floats(maximum, left, right);
      return std::isfinite(peak) ? peak + std::log1p(std::exp(-std::fabs(left - right))) : peak;
    }
  }
}

template <typename Integer>
Integer raise_integer(Integer base, Integer exponent) {
  if (std::cmp_less(exponent, 0) && base != 1 && !std::cmp_equal(base, -1)) return 0;
  uint64_t result = 1;
  auto square = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, square *= square) {
    if ((bits & 1) != 0) result *= square;
  }
  return static_cast<Integer>(result);
}

template <typename Integer>
Integer combine_integers(Binary::Function function, Integer left, Integer right) {
  using enum Binary::Function;
  // Unsigned arithmetic wraps, which is right for signed integers too.
  const auto first = static_cast<uint64_t>(left);
  const auto second = static_cast<uint64_t>(right);
  switch (function) {
    case add: return first + second;
    case subtract: return first - second;
    case multiply: return first * second;
    case power: return raise_integer(left, right);
    case minimum: return std::min(left, right);
    case maximum: return std::max(left, right);
    case bit_and: return first & second;
    case bit_or: return first | second;
    case bit_xor: return first ^ second;
    case shift_left: return second < 64 ? first << second : 0;
    case shift_right: return second < 64 ? left >> second : left >> 63 >> 1;
    default: break;
  }
  require(right != 0, "an integer is divided by zero");
  if (std::cmp_equal(right, -1)) return function == divide ? 0 - first : 0;  // It could overflow.
  if (function == divide) return left / right;
  const Integer rest = left % right;
  const bool signs_differ = rest != 0 && std::cmp_less(rest, 0) != std::cmp_less(right, 0);
  return function == modulo && signs_differ ? rest + right : rest;
}

bool takes_type(Binary::Function function, ElementType type) {
  using enum Binary::Function;
  if (is_container(type)) return false;
  if (type == ElementType::string) return function == add || function == equal;
  if (function == log_add_exp) return is_float(type);
  if (function >= bit_and && function < equal)
    return is_integer(type) || type == ElementType::boolean;
  return true;
}

}  // namespace

template <typename Wide>
Wide Binary::apply(Function function, Wide left, Wide right) {
  if (function == Function::equal) return left == right;
  if (function == Function::less) return left < right;
  if (function == Function::less_or_equal) return left <= right;
  if constexpr (std::is_integral_v<Wide>) {
    return combine_integers(function, left, right);
  } else {
    return combine_floats(function, left, right);
  }
}

template double Binary::apply(Function, double, double);
template int64_t Binary::apply(Function, int64_t, int64_t);
template uint64_t Binary::apply(Function, uint64_t, uint64_t);

std::string_view Binary::name() const {
  constexpr std::string_view names[] = {
      "Add",     "Subtract",  "Multiply",   "Divide",    "Power", "Minimum",
      "Maximum", "Modulo",    "Remainder",  "LogAddExp", "And",   "Or",
      "Xor",     "ShiftLeft", "ShiftRight", "Equal",     "Less",  "LessOrEqual"};
  return names[static_cast<size_t>(function)];
}

std::vector<Fact> Binary::infer(const Facts& inputs) const {
  const ElementType type = inputs[0].type;
  require(type == inputs[1].type, "the types differ");
  require(takes_type(function, type), "it does not take {}", name_of(type));
  return {{function >= Function::equal ? ElementType::boolean : type,
           inputs.broadcast(inputs[0].shape, inputs[1].shape)}};
}

void Binary::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  Tensor& output = outputs[0];
  const Walk<2> walk(output.shape(), {broadcast_strides(inputs[0].shape(), output.rank()),
                                      broadcast_strides(inputs[1].shape(), output.rank())});
  int64_t index = 0;
  if (inputs[0].type() == ElementType::string) {
    return walk.for_each([&](auto offsets) {
      const std::string& left = inputs[0].strings()[offsets[0]];
      const std::string& right = inputs[1].strings()[offsets[1]];
      if (function == Function::add) {
        output.strings()[index++] = left + right;
      } else {
        output.values<bool>()[index++] = left == right;
      }
    });
  }
  visit_wide_type(inputs[0].type(), [&]<typename Wide>(Wide) {
    const std::vector<Wide> left = widened<Wide>(inputs[0]);
    const std::vector<Wide> right = widened<Wide>(inputs[1]);
    std::vector<Wide> results(output.count());
    walk.for_each([&](auto offsets) {
      results[index++] = apply(function, left[offsets[0]], right[offsets[1]]);
    });
    store(results, output);
  });
}

std::optional<Dimension> Binary::on_sizes(const Dimensions& elements, ElementType type) const {
  const Dimension& left = elements[0];
  const Dimension& right = elements[1];
  if (function == Function::equal) return equals(left, right);
  if (type == ElementType::boolean) {
    if (function == Function::bit_and) return left * right;
    if (function == Function::bit_or) return either(left, right);
    return function == Function::bit_xor ? std::optional(1 - equals(left, right)) : std::nullopt;
  }
  switch (function) {
    case Function::add: return left + right;
    case Function::subtract: return left - right;
    case Function::multiply: return left * right;
    case Function::divide: return quotient_towards_zero(left, right);
    case Function::minimum: return minimum(left, right);
    case Function::maximum: return maximum(left, right);
    case Function::modulo: return left - quotient(left, right) * right;
    case Function::remainder: return left - quotient_towards_zero(left, right) * right;
    case Function::less: return 1 - at_least(left, right);
    case Function::less_or_equal: return at_least(right, left);
    default: return std::nullopt;
  }
}

const Catalogue::Entry binary_entry([](Catalogue& catalogue) {
  catalogue.add_functions<Binary>(Binary::Function::less_or_equal);
});

}  // namespace tamis::ops
