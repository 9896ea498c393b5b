#include "ops/integer/integer_products.h"

#include <cmath>

#include "ops/integer/bytes.h"
#include "ops/integer/quantization.h"
#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

using Result = IntegerProduct::Result;

void expect_coding(const ByteCoding& coding) {
  require(std::isfinite(coding.scale) && coding.scale >= 0 && coding.zero >= 0 &&
              coding.zero <= 255 && 0 <= coding.least && coding.least <= coding.most &&
              coding.most <= 255,
          "a coding must have a positive scale, and its zero point and limits must be u8");
}

/// An optional input whose values repeat.
class Repeating {
 public:
  Repeating(const Tensor* tensor, double usual)
      : values_(tensor != nullptr ? widened(*tensor) : std::vector{usual}) {}

  double operator[](int64_t index) const { return values_[index % std::ssize(values_)]; }

 private:
  std::vector<double> values_;
};

/// As i32. The zero points go along that axis.
RaggedTensor centered(const Tensor& codes, const Tensor* zeros, int64_t axis) {
  RaggedTensor result = {codes.converted(ElementType::i32), {}};
  const Repeating zero(zeros, 0);
  const int64_t run = AroundAxis(codes.shape(), axis).inner;
  for (int64_t index = 0; int32_t& value : result.values<int32_t>())
    value -= static_cast<int32_t>(zero[index++ / run]);
  return result;
}

template <typename Class>
std::shared_ptr<const IntegerProduct> finished(Class product, const IntegerProduct::Finish& how) {
  product.finish = how;
  return std::make_shared<const Class>(std::move(product));
}

}  // namespace

double ByteCoding::code_of(double value) const {
  return std::fmin(std::fmax(std::nearbyint(value / scale) + zero, least), most);
}

AttributeList IntegerProduct::describe() const {
  static constexpr std::string_view results[] = {"sums", "floats", "codes", "fixed_point"};
  AttributeList all = plain().describe();
  all.push_back({"result", Attribute::Choice(finish.result, results)});
  const auto add = [&](const ByteCoding& coding, std::array<std::string_view, 4> names) {
    if (!coding.is_set()) return;
    all.insert(all.end(), {{names[0], &coding.scale},
                           {names[1], &coding.zero},
                           {names[2], &coding.least},
                           {names[3], &coding.most}});
  };
  add(finish.rounding, {"rounding_scale", "rounding_zero", "rounding_least", "rounding_most"});
  add(finish.addend, {"addend_scale", "addend_zero", "addend_least", "addend_most"});
  add(finish.output, {"output_scale", "output_zero", "output_least", "output_most"});
  if (finish.rounds_twice) all.push_back({"rounds_twice", &finish.rounds_twice});
  return activation.describe(std::move(all));
}

std::vector<Fact> IntegerProduct::infer(const Facts& inputs) const {
  using enum ElementType;
  require(inputs[left].type == u8 && is_byte(inputs[weights].type), "expected u8 and bytes");
  const Fact operands[] = {{i32, inputs[left].shape}, {i32, inputs[weights].shape}};
  const Fact* const pointers[] = {&operands[0], &operands[1]};
  std::vector<Condition> conditions;
  Fact result = plain().infer(Facts(pointers, conditions))[0];
  for (const auto& [holds, complaint] : conditions) inputs.expect(holds, complaint);
  const Result kind = finish.result;
  result.type = kind == Result::sums ? i32 : kind == Result::floats ? f32 : u8;

  const auto expect = [&](Input input, std::string_view role, ElementType type, bool is_allowed) {
    const Fact* fact = inputs.optional(input);
    if (fact == nullptr) return;
    require(is_allowed, "this result takes no {}", role);
    require(fact->type == type, "the {} must be {}", role, name_of(type));
    if (fact->rank() == 0) return;
    inputs.unify(fact->shape, {result.shape.back()},
                 fmt::format("the {} must have one value, or one a column", role));
  };
  const ElementType numbers = kind == Result::sums || kind == Result::fixed_point ? i32 : f32;
  require(inputs.optional(left_zero) == nullptr || inputs[left_zero].rank() == 0,
          "the left operand must have one zero point");
  expect(left_zero, "left zero point", u8, true);
  expect(weight_zeros, "weights' zero points", inputs[weights].type, true);
  expect(bias, "bias", numbers, true);
  expect(scales, "scales", numbers, kind != Result::sums);
  expect(shifts, "shifts", numbers, result.type == u8);
  expect_residual(inputs, residual, result);
  activation.check(result.type);

  for (const ByteCoding& coding : {finish.rounding, finish.addend, finish.output})
    expect_coding(coding);
  const bool has_residual = inputs.optional(residual) != nullptr;
  require(finish.output.is_set() == (result.type == u8) &&
              finish.addend.is_set() == (kind == Result::codes && has_residual) &&
              (kind == Result::codes || !finish.rounding.is_set()) &&
              (numbers == f32 || !has_residual) &&
              (kind != Result::fixed_point || inputs.optional(scales) != nullptr),
          "its attributes and inputs do not suit its result");
  return {result};
}

void IntegerProduct::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const RaggedTensor operands[] = {centered(inputs[left], inputs.optional(left_zero), 0),
                                   centered(inputs[weights], inputs.optional(weight_zeros),
                                            column_axis(inputs[weights].rank()))};
  RaggedTensor sums = {Tensor::zeros(ElementType::i32, outputs[0].shape()), {}};
  const RaggedTensor* const given[] = {&operands[0], &operands[1]};
  RaggedTensor* const made[] = {&sums};
  plain().evaluate(Inputs(given, inputs.bindings()), Outputs(made));

  const Repeating biases(inputs.optional(bias), 0);
  const Repeating residuals(inputs.optional(residual), 0);
  const Repeating factors(inputs.optional(scales), 1);
  const Repeating later(inputs.optional(shifts), 0);
  const auto result_at = [&](int64_t index, int64_t sum) -> double {
    if (finish.result == Result::sums || finish.result == Result::fixed_point) {
      const auto total = static_cast<int32_t>(sum + static_cast<int64_t>(biases[index]));
      if (finish.result == Result::sums) return total;
      const int64_t code =
          Requantize::rescaled(total, factors[index], later[index], finish.rounds_twice);
      return std::clamp(code + finish.output.zero, finish.output.least, finish.output.most);
    }
    double value = sum * factors[index] + biases[index];
    if (finish.result == Result::floats) return value + residuals[index];
    if (finish.rounding.is_set()) value = finish.rounding.value_of(finish.rounding.code_of(value));
    return finish.output.code_of(value + later[index] + finish.addend.value_of(residuals[index]));
  };
  std::vector<double> results;
  for (const int32_t sum : sums.values<int32_t>())
    results.push_back(result_at(std::ssize(results), sum));
  activation.apply(results);
  store(results, outputs[0]);
}

std::shared_ptr<const IntegerProduct> IntegerMatMul::with(const Finish& other) const {
  return finished(*this, other);
}

std::shared_ptr<const IntegerProduct> IntegerConvolution::with(const Finish& other) const {
  return finished(*this, other);
}

const Catalogue::Entry integer_products_entry([](Catalogue& catalogue) {
  catalogue.add(IntegerMatMul(false));
  catalogue.add(IntegerConvolution({}, 1));
});

}  // namespace tamis::ops
