#include <cmath>
#include <numbers>

#include "ops/elementwise.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

struct UnaryRow {
  std::string_view name;
  double (*on_float)(double);
};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// In the order of `Unary::Function`.
constexpr UnaryRow unary_rows[] = {
    {"Absolute", [](double x) { return std::fabs(x); }},
    {"Negate", [](double x) { return -x; }},
    {"Sign", [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }},
    {"Relu", [](double x) { return x < 0 ? 0 : x; }},
    {"Invert", nullptr},
    {"Reciprocal", [](double x) { return 1 / x; }},
    {"SquareRoot", [](double x) { return std::sqrt(x); }},
    {"Exp", [](double x) { return std::exp(x); }},
    {"ExpMinusOne", [](double x) { return std::expm1(x); }},
    {"Log", [](double x) { return std::log(x); }},
    {"LogOnePlus", [](double x) { return std::log1p(x); }},
    {"Sin", [](double x) { return std::sin(x); }},
    {"Cos", [](double x) { return std::cos(x); }},
    {"Tan", [](double x) { return std::tan(x); }},
    {"Asin", [](double x) { return std::asin(x); }},
    {"Acos", [](double x) { return std::acos(x); }},
    {"Atan", [](double x) { return std::atan(x); }},
    {"Sinh", [](double x) { return std::sinh(x); }},
    {"Cosh", [](double x) { return std::cosh(x); }},
    {"Tanh", [](double x) { return std::tanh(x); }},
    {"Asinh", [](double x) { return std::asinh(x); }},
    {"Acosh", [](double x) { return std::acosh(x); }},
    {"Atanh", [](double x) { return std::atanh(x); }},
    {"Ceil", [](double x) { return std::ceil(x); }},
    {"Floor", [](double x) { return std::floor(x); }},
    {"Round", [](double x) { return std::nearbyint(x); }},
    {"Erf", [](double x) { return std::erf(x); }},
    {"Sigmoid", logistic},
    {"Softplus", [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x))); }},
    {"Silu", [](double x) { return x * logistic(x); }},
    {"HardSwish", [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }},
    {"Gelu", [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }},
    {"GeluTanh",
     [](double x) {
       return x * logistic(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x));
     }},
};
static_assert(std::size(unary_rows) == static_cast<size_t>(Unary::Function::gelu_tanh) + 1);

template <typename Integer>
Integer on_integer(Unary::Function function, Integer value, bool is_boolean) {
  const auto negated = static_cast<Integer>(0 - static_cast<uint64_t>(value));
  const bool is_negative = std::cmp_less(value, 0);
  switch (function) {
    case Unary::Function::absolute: return is_negative ? negated : value;
    case Unary::Function::negate: return negated;
    case Unary::Function::sign:
      return is_negative ? static_cast<Integer>(-1) : std::min<Integer>(value, 1);
    case Unary::Function::relu: return is_negative ? 0 : value;
    default: return is_boolean ? value ^ 1 : ~value;
  }
}

}  // namespace

std::string_view Unary::name() const { return unary_rows[static_cast<size_t>(function)].name; }

double Unary::apply(Function function, double value) {
  return unary_rows[static_cast<size_t>(function)].on_float(value);
}

std::vector<Fact> Unary::infer(const Facts& inputs) const {
  const ElementType type = inputs[0].type;
  const bool is_valid = function == Function::invert
                            ? is_integer(type) || type == ElementType::boolean
                            : is_float(type) || (is_integer(type) && function < Function::invert);
  require(is_valid, "it does not take {}", name_of(type));
  return {inputs[0]};
}

void Unary::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  visit_wide_type(inputs[0].type(), [&]<typename Wide>(Wide) {
    std::vector<Wide> values = widened<Wide>(inputs[0]);
    for (Wide& value : values) {
      if constexpr (std::is_integral_v<Wide>) {
        value = on_integer(function, value, outputs[0].type() == ElementType::boolean);
      } else {
        value = apply(function, value);
      }
    }
    store(values, outputs[0]);
  });
}

std::optional<Dimension> Unary::on_sizes(const Dimensions& elements, ElementType type) const {
  const Dimension& value = elements[0];
  switch (function) {
    case Function::absolute: return maximum(value, -value);
    case Function::negate: return -value;
    case Function::relu: return maximum(value, 0);
    case Function::invert: return (type == ElementType::boolean ? 1 : -1) - value;
    default: return std::nullopt;
  }
}

const Catalogue::Entry unary_entry([](Catalogue& catalogue) {
  catalogue.add_functions<Unary>(Unary::Function::gelu_tanh);
});

}  // namespace tamis::ops
