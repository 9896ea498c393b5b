#include "ops/spatial/sample.h"

#include "ops/spatial/window.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

struct WeightedPixel {
  int64_t pixel;
  double weight;
};

/// The pixel that stands at a place on an axis, if any does.
std::optional<int64_t> pixel_at(double place, int64_t size, Sample::Outside outside) {
  const auto last = static_cast<double>(size - 1);
  if (outside == Sample::Outside::zeros && (place < 0 || place > last)) return std::nullopt;
  if (outside >= Sample::Outside::mirror_at_edges && size > 1) {
    const double gap = outside == Sample::Outside::mirror_at_edges ? 1 : 0;
    const double period = 2 * (last + gap);
    const double phase = std::fmod(std::fmod(place, period) + period, period);
    place = phase <= last ? phase : period - gap - phase;
  }
  return static_cast<int64_t>(std::clamp(place, 0.0, last));
}

/// Takes one more axis into the pixels that a point is made from.
void spread(const Sample& sample, double coordinate, int64_t size,
            const std::vector<WeightedPixel>& outer, std::vector<WeightedPixel>& pixels) {
  pixels.clear();
  if (size == 0) return;
  // Beyond this a double has no fraction. NaN goes there too.
  coordinate = std::fmin(std::fmax(coordinate, -0x1p52), 0x1p52);
  if (sample.interpolation == Interpolation::nearest) coordinate = std::nearbyint(coordinate);
  const int reach = reach_of(sample.interpolation);
  for (int step = 1 - reach; step <= reach; ++step) {
    const double place = std::floor(coordinate) + step;
    const double weight = weight_at(sample.interpolation, place - coordinate);
    const auto pixel = pixel_at(place, size, sample.outside);
    if (weight == 0 || !pixel) continue;
    for (const WeightedPixel& earlier : outer)
      pixels.push_back({earlier.pixel * size + *pixel, earlier.weight * weight});
  }
}

}  // namespace

std::vector<Fact> Sample::infer(const Facts& inputs) const {
  // The pixels of one point grow as a power of the rank.
  constexpr int64_t most_axes = 8;
  const Fact& given = inputs[image];
  require(
      interpolation == Interpolation::nearest ? !is_container(given.type) : is_float(given.type),
      "it does not take {}", name_of(given.type));
  require(given.rank() >= 3 && given.rank() <= most_axes + 2,
          "expected an image with 1 to {} spatial axes", most_axes);
  expect_activations(inputs[points], 2);
  Dimensions shape = inputs[points].shape;
  inputs.unify(shape.back(), given.rank() - 2, "a point needs one coordinate a spatial axis");
  shape.front() = inputs.unify(shape.front(), given.shape.front(), "the batches differ");
  shape.back() = given.shape.back();
  return {{given.type, shape}};
}

void Sample::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const Shape sizes = spatial_axes(inputs[image].shape());
  const int64_t channels = outputs[0].dimension(-1);
  const int64_t count = outputs[0].count() / channels;
  const int64_t points_an_image = count / outputs[0].dimension(0);
  const bool copies = interpolation == Interpolation::nearest;
  const std::vector<double> coordinates = widened(inputs[points]);
  const std::vector<double> values = copies ? std::vector<double>() : widened(inputs[image]);
  const Tensor zeros = Tensor::zeros(outputs[0].type(), {channels});
  std::vector<double> sums(copies ? 0 : outputs[0].count());
  std::vector<WeightedPixel> pixels;
  std::vector<WeightedPixel> outer;
  for (int64_t point = 0; point < count; ++point) {
    pixels.assign(1, {point / points_an_image, 1});
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      std::swap(pixels, outer);
      spread(*this, coordinates[point * sizes.size() + axis], sizes[axis], outer, pixels);
    }
    if (copies) {
      outputs[0].copy_from(pixels.empty() ? zeros : inputs[image],
                           pixels.empty() ? 0 : pixels[0].pixel * channels, point * channels,
                           channels);
      continue;
    }
    for (const auto [pixel, weight] : pixels) {
      for (int64_t channel = 0; channel < channels; ++channel)
        sums[point * channels + channel] += weight * values[pixel * channels + channel];
    }
  }
  if (!copies) store(sums, outputs[0]);
}

const Catalogue::Entry sample_entry([](Catalogue& catalogue) { catalogue.add(Sample({}, {})); });

}  // namespace tamis::ops
