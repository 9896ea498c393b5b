#include "ops/spatial/pool.h"

#include "ops/selection.h"
#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

double divisor_of_mean(const Pool& pool, const Inputs& inputs, const Shape& position) {
  int64_t count = 1;
  for (int64_t axis = 0; axis < pool.window.rank(); ++axis) {
    const int64_t start =
        position[axis] * pool.window.strides[axis] - inputs.value_of(pool.window.before[axis]);
    count *= pool.counted_taps(inputs, axis, start, inputs[0].dimension(axis + 1));
  }
  return static_cast<double>(std::max<int64_t>(count, 1));
}

}  // namespace

std::vector<Fact> Pool::infer(const Facts& inputs) const {
  const Fact& image = inputs[0];
  const bool adds = function == Function::sum || function == Function::mean;
  // The evaluation's doubles must hold every value.
  require(is_float(image.type) || (!adds && is_integer(image.type) && size_of(image.type) <= 4),
          "it does not take {}", name_of(image.type));
  require(image.rank() > 0, "expected an image");
  require(zeros_after.empty() || std::ssize(zeros_after) == window.rank(),
          "each axis needs its padding");
  for (const Dimension& padding : zeros_after) Window::expect_padding(inputs, padding);
  return {{function == Function::place_of_maximum ? ElementType::i64 : image.type,
           window.infer(inputs, image, image.shape.back())}};
}

int64_t Pool::counted_taps(const Inputs& inputs, int64_t axis, int64_t start, int64_t size) const {
  if (!zeros_after.empty()) {
    const int64_t before = inputs.value_of(window.before[axis]);
    start += before;
    size += before + inputs.value_of(zeros_after[axis]);
  }
  const auto [first, end] = taps_within(start, size, window.kernel[axis], window.dilations[axis]);
  return end - first;
}

void Pool::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const PlacedWindow placed(window, inputs, inputs[0].shape(), outputs[0].shape());
  const Shape positions = spatial_axes(outputs[0].shape());
  const int64_t channels = outputs[0].dimension(-1);
  const std::vector<double> values = widened(inputs[0]);
  std::vector<double> results;
  Shape position(positions.size());
  for (int64_t row = 0; row < outputs[0].count() / channels; ++row, advance(position, positions)) {
    const auto taps = placed.taps_at(row % placed.position_count());
    const int64_t first_pixel = row / placed.position_count() * placed.pixel_count();
    const double divisor = divisor_of_mean(*this, inputs, position);
    for (int64_t channel = 0; channel < channels; ++channel) {
      double sum = 0;
      double largest = -INFINITY;
      double place = -1;
      for (const auto [tap, pixel] : taps) {
        const double value = values[(first_pixel + pixel) * channels + channel];
        sum += value;
        if (place >= 0 && !TopK::outranks(value, largest)) continue;
        largest = value;
        place = static_cast<double>(pixel);
      }
      const double choices[] = {largest, sum, sum / divisor, place};
      results.push_back(choices[static_cast<size_t>(function)]);
    }
  }
  store(results, outputs[0]);
}

const Catalogue::Entry pool_entry([](Catalogue& catalogue) {
  catalogue.add(Pool(Pool::Function::maximum, {}));
});

}  // namespace tamis::ops
