#include "ops/integer/quantization.h"

#include <cmath>

#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

void expect_codes(ElementType type) {
  require(is_integer(type) && bits_of(type) <= 32, "{} cannot hold codes", name_of(type));
}

Dimensions broadcast_of_three(const Facts& inputs) {
  return inputs.broadcast(inputs[0].shape, inputs.broadcast(inputs[1].shape, inputs[2].shape));
}

/// Fills `output` with `function` of the three inputs, which it gets as `Number`.
template <typename Number, typename Function>
void combine_three(const Inputs& inputs, Tensor& output, const Function& function) {
  std::array<Tensor, 3> operands;
  std::array<const Number*, 3> values{};
  std::array<Shape, 3> strides;
  for (size_t input = 0; input < operands.size(); ++input) {
    operands[input] = inputs[input].converted(element_type_of<Number>());
    values[input] = operands[input].values<Number>().data();
    strides[input] = broadcast_strides(inputs[input].shape(), output.rank());
  }
  std::vector<decltype(function(0, 0, 0))> results(output.count());
  auto* result = results.data();
  Walk<3>(output.shape(), strides).for_each([&](auto offsets) {
    *result++ = function(values[0][offsets[0]], values[1][offsets[1]], values[2][offsets[2]]);
  });
  store(results, output);
}

}  // namespace

std::pair<int64_t, int64_t> code_range(ElementType type) {
  const int64_t count = int64_t{1} << bits_of(type);
  const int64_t least = is_signed_integer(type) ? -count / 2 : 0;
  return {least, least + count - 1};
}

std::vector<Fact> Quantize::infer(const Facts& inputs) const {
  require(inputs[values].type == ElementType::f32 && inputs[scales].type == ElementType::f32,
          "expected values and scales of f32");
  expect_codes(inputs[zeros].type);
  return {{inputs[zeros].type, broadcast_of_three(inputs)}};
}

void Quantize::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const auto range = code_range(outputs[0].type());
  combine_three<float>(inputs, outputs[0], [&](float value, float scale, double zero) {
    const double code = std::nearbyint(value / scale) + zero;
    return static_cast<int64_t>(std::fmin(std::fmax(code, range.first), range.second));
  });
}

std::vector<Fact> Dequantize::infer(const Facts& inputs) const {
  expect_codes(inputs[codes].type);
  expect_codes(inputs[zeros].type);
  require(inputs[scales].type == ElementType::f32, "expected scales of f32");
  return {{ElementType::f32, broadcast_of_three(inputs)}};
}

void Dequantize::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  combine_three<float>(inputs, outputs[0],
                       [](float code, float scale, float zero) { return (code - zero) * scale; });
}

std::vector<Fact> FitQuantization::infer(const Facts& inputs) const {
  require(inputs[0].type == ElementType::f32, "expected f32");
  return {{ElementType::f32, {}}, {ElementType::u8, {}}};
}

void FitQuantization::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  float least = 0;
  float most = 0;
  for (const float value : inputs[0].values<float>()) {
    least = Binary::apply<double>(Binary::Function::minimum, least, value);
    most = Binary::apply<double>(Binary::Function::maximum, most, value);
  }
  fit(least, most, outputs);
}

void FitQuantization::fit(float least, float most, const Outputs& outputs) {
  const float scale = most == least ? 1 : (most - least) / 255;
  outputs[0].values<float>()[0] = scale;
  outputs[1].values<uint8_t>()[0] =
      static_cast<uint8_t>(std::fmin(std::fmax(std::nearbyint(-least / scale), 0), 255));
}

AttributeList Requantize::describe() const {
  return {{"type", &attributes.type},
          {"zero", &attributes.zero},
          {"least", &attributes.least},
          {"most", &attributes.most},
          {"rounds_twice", &attributes.rounds_twice}};
}

std::vector<Fact> Requantize::infer(const Facts& inputs) const {
  for (const Input input : {sums, multipliers, exponents})
    require(inputs[input].type == ElementType::i32, "expected inputs of i32");
  expect_codes(attributes.type);
  const auto [least, most] = code_range(attributes.type);
  require(least <= std::min(attributes.least, attributes.zero) &&
              attributes.least <= attributes.most &&
              std::max(attributes.most, attributes.zero) <= most,
          "the zero point and the limits must be values of {}, in order", name_of(attributes.type));
  return {{attributes.type, broadcast_of_three(inputs)}};
}

int64_t Requantize::rescaled(int32_t sum, int32_t multiplier, int32_t exponent, bool rounds_twice) {
  const int up = std::clamp(exponent, 0, 30);
  const int down = -std::clamp(exponent, -31, 0);
  const int64_t product = int64_t{sum << up} * multiplier;
  if (!rounds_twice || down == 0) return (product + (int64_t{1} << (30 + down))) >> (31 + down);
  const int64_t high = (product + (1 << 30)) >> 31;
  return (high + (int64_t{1} << (down - 1)) - (high < 0 ? 1 : 0)) >> down;
}

void Requantize::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  combine_three<int32_t>(inputs, outputs[0], [&](int32_t sum, int32_t multiplier, int32_t power) {
    return std::clamp(rescaled(sum, multiplier, power, attributes.rounds_twice) + attributes.zero,
                      attributes.least, attributes.most);
  });
}

const Catalogue::Entry quantization_entry([](Catalogue& catalogue) {
  catalogue.add(Quantize());
  catalogue.add(Dequantize());
  catalogue.add(FitQuantization());
  catalogue.add(Requantize({}));
});

}  // namespace tamis::ops
