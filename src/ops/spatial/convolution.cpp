#include "ops/spatial/convolution.h"

#include "ops/support.h"

namespace tamis::ops {
namespace {

/// The sums of products alone. Weights are [near, far / groups, taps], where `near` channels belong
/// to the window's positions and `far` ones to the pixels under it.
template <typename Wide>
std::vector<Wide> convolved(const Convolution& convolution, const Inputs& inputs,
                            const Shape& result) {
  const Shape& given = inputs[Convolution::image].shape();
  const bool transposed = convolution.transposed;
  const Shape& near = transposed ? given : result;
  const Shape& far = transposed ? result : given;
  const PlacedWindow window(convolution.window, inputs, far, near);
  const int64_t pixels = window.pixel_count();
  const int64_t positions = window.position_count();
  const int64_t tap_count = element_count(convolution.window.kernel);
  const int64_t near_group = near.back() / convolution.groups;
  const int64_t far_group = far.back() / convolution.groups;

  const std::vector<Wide> values = widened<Wide>(inputs[Convolution::image]);
  const std::vector<Wide> weights = widened<Wide>(inputs[Convolution::weights]);
  std::vector<Wide> sums(element_count(result));
  if (values.empty()) return sums;
  for (int64_t row = 0; row < given[0] * positions; ++row) {
    for (const auto [tap, pixel] : window.taps_at(row % positions)) {
      for (int64_t channel = 0; channel < near.back(); ++channel) {
        const int64_t here = row * near.back() + channel;
        const int64_t there =
            (row / positions * pixels + pixel) * far.back() + channel / near_group * far_group;
        const Wide* factors = &weights[channel * far_group * tap_count + tap];
        for (int64_t step = 0; step < far_group; ++step) {
          sums[transposed ? there + step : here] +=
              factors[step * tap_count] * values[transposed ? here : there + step];
        }
      }
    }
  }
  return sums;
}

}  // namespace

AttributeList Convolution::describe() const {
  return activation.describe(window.describe({{"groups", &groups}, {"transposed", &transposed}}));
}

std::vector<Fact> Convolution::infer(const Facts& inputs) const {
  const ElementType type = inputs[image].type;
  const Dimensions& sizes = inputs[weights].shape;
  require(is_float(type) ? is_float(inputs[weights].type)
                         : is_integer(type) && type == inputs[weights].type,
          "the types do not match");
  require(std::ssize(sizes) == window.rank() + 2, "expected weights of rank {}", window.rank() + 2);
  activation.check(type);
  require(groups >= 1, "there must be at least one group");
  inputs.unify(Dimensions(sizes.begin() + 2, sizes.end()),
               Dimensions(window.kernel.begin(), window.kernel.end()),
               "the weights do not have the kernel's shape");
  inputs.unify(quotient(sizes[0], groups) * groups, sizes[0],
               "the groups do not divide the weights");

  const Dimension outputs = transposed ? sizes[1] * groups : sizes[0];
  const Fact result = {type, window.infer(inputs, inputs[image], outputs)};
  inputs.unify(inputs[image].shape.back(), transposed ? sizes[0] : sizes[1] * groups,
               "the image does not have the weights' channels");
  if (inputs.optional(bias) != nullptr) {
    require(is_float(type) ? is_float(inputs[bias].type) : inputs[bias].type == type,
            "the bias has another type than the image");
    inputs.unify(inputs[bias].shape, {outputs}, "the bias must have one value an output channel");
  }
  expect_residual(inputs, residual, result);
  return {result};
}

void Convolution::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const auto compute = [&]<typename Wide>(Wide) {
    std::vector<Wide> sums = convolved<Wide>(*this, inputs, outputs[0].shape());
    finish_sums(sums, inputs, {bias, residual}, activation);
    store(sums, outputs[0]);
  };
  // Unsigned arithmetic wraps, which is right for signed integers too.
  is_float(inputs[image].type()) ? compute(double{}) : compute(uint64_t{});
}

Dimension Convolution::cost(const Operands<Fact>& inputs, const Fact& output) const {
  return product_of((transposed ? inputs[image] : output).shape) *
         product_of(std::span(inputs[weights].shape).subspan(1));
}

const Catalogue::Entry convolution_entry([](Catalogue& catalogue) {
  add_with_activation(catalogue, Convolution({}));
});

}  // namespace tamis::ops
