#include "ops/spatial/resize.h"

#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

void pick_nearest(const Resize& resize, const Inputs& inputs, Tensor& output) {
  const ResizeTaps taps(resize, inputs);
  const Tensor& input = inputs[Resize::data];
  const auto [outer, given, inner] = AroundAxis(input.shape(), resize.axis);
  const int64_t wanted = output.dimension(resize.axis);
  const Tensor outside =
      Tensor::of<float>({}, {resize.method.outside_value}).converted(input.type());
  for (int64_t place = 0; place < wanted; ++place) {
    std::optional<int64_t> source;
    taps.for_each(place, [&](int64_t only, double) { source = only; });
    copy_block({outer, inner}, source ? input : outside,
               source ? Placement{*source * inner, {given * inner, 1}} : Placement{0, {0, 0}},
               output, {place * inner, {wanted * inner, 1}});
  }
}

}  // namespace

AttributeList Resize::describe() const {
  static constexpr std::string_view mappings[] = {
      "centers", "centers_or_zero", "symmetric", "shifted_centers", "starts", "corners", "cropped"};
  static constexpr std::string_view roundings[] = {"half_down", "half_up", "down", "up",
                                                   "by_scale"};
  return {{"axis", &axis},
          {"size", &size},
          {"interpolation", Attribute::Choice(method.interpolation, interpolation_names)},
          {"mapping", Attribute::Choice(method.mapping, mappings)},
          {"rounding", Attribute::Choice(method.rounding, roundings)},
          {"cubic_slope", &method.cubic_slope},
          {"antialias", &method.antialias},
          {"excludes_outside", &method.excludes_outside},
          {"outside_value", &method.outside_value}};
}

std::vector<Fact> Resize::infer(const Facts& inputs) const {
  Fact result = inputs[data];
  expect_axis(result, axis);
  require(method.interpolation == Interpolation::nearest ? !is_container(result.type)
                                                         : is_float(result.type),
          "it does not take {}", name_of(result.type));
  if (inputs.optional(scale) != nullptr) {
    require(inputs[scale].type == ElementType::f32 && inputs[scale].rank() == 0,
            "the scale must be an f32 scalar");
  }
  if (method.mapping == Mapping::cropped) {
    require(inputs[crop].type == ElementType::f32, "the crop must be f32");
    inputs.unify(inputs[crop].shape, {2}, "the crop must have two ends");
  }
  result.shape[axis] = size;
  return {result};
}

void Resize::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  if (method.interpolation == Interpolation::nearest)
    return pick_nearest(*this, inputs, outputs[0]);
  const ResizeTaps taps(*this, inputs);
  const AroundAxis given(inputs[data].shape(), axis);
  const int64_t wanted = outputs[0].dimension(axis);
  const std::vector<double> values = widened(inputs[data]);
  std::vector<double> results(outputs[0].count(), method.outside_value);
  for (int64_t place = 0; place < wanted; ++place) {
    bool is_first = true;
    taps.for_each(place, [&](int64_t source, double weight) {
      for (int64_t line = 0; line < given.outer; ++line) {
        const double* terms = &values[(line * given.size + source) * given.inner];
        double* sums = &results[(line * wanted + place) * given.inner];
        for (int64_t index = 0; index < given.inner; ++index)
          sums[index] = (is_first ? 0 : sums[index]) + weight * terms[index];
      }
      is_first = false;
    });
  }
  store(results, outputs[0]);
}

ResizeTaps::ResizeTaps(const Resize& resize, const Inputs& inputs)
    : method_(resize.method),
      given_(inputs[Resize::data].dimension(resize.axis)),
      wanted_(inputs.value_of(resize.size)) {
  require(given_ > 0, "an empty axis cannot grow");
  const Tensor* scale = inputs.optional(Resize::scale);
  scale_ = scale != nullptr ? scale->values<float>()[0] : static_cast<double>(wanted_) / given_;
  require(scale_ * given_ >= 0.25 && std::isfinite(scale_), "the scale does not suit the size");
  if (method_.antialias) stretch_ = std::max(1 / scale_, 1.0);
  if (method_.mapping != Resize::Mapping::cropped) return;
  crop_start_ = inputs[Resize::crop].values<float>()[0];
  crop_end_ = inputs[Resize::crop].values<float>()[1];
}

int64_t ResizeTaps::most_taps() const {
  if (method_.interpolation == Interpolation::nearest) return 1;
  return 2 * static_cast<int64_t>(std::ceil(reach_of(method_.interpolation) * stretch_));
}

template <typename Real>
Real ResizeTaps::source_of(int64_t place) const {
  using enum Resize::Mapping;
  const auto x = static_cast<Real>(place);
  const auto scale = static_cast<Real>(scale_);
  const auto last = static_cast<Real>(given_ - 1);
  const auto steps = static_cast<Real>(wanted_ - 1);
  const Real center = (x + Real{0.5}) / scale;
  switch (method_.mapping) {
    case centers_or_zero: return wanted_ == 1 ? 0 : center - Real{0.5};
    case symmetric: {
      const Real shift = (last + 1) / 2 * (1 - (steps + 1) / (scale * (last + 1)));
      return static_cast<Real>(shift + (x + 0.5) / scale - 0.5);
    }
    case shifted_centers: return center;
    case starts: return x / scale;
    case corners: return wanted_ == 1 ? 0 : x * last / steps;
    case cropped:
      if (wanted_ == 1) return (Real{crop_start_} + crop_end_) * last / 2;
      return crop_start_ * last + x * (Real{crop_end_} - crop_start_) * last / steps;
    default: return center - Real{0.5};
  }
}

/// In f32, as PyTorch and ONNX Runtime do it: their rounding decides which element is picked.
int64_t ResizeTaps::nearest_to(int64_t place) const {
  constexpr double tie_width = 1e-6;
  const double source = std::clamp<double>(source_of<float>(place), 0, given_ - 1);
  const double choices[] = {std::ceil(source - 0.5 - tie_width),
                            std::floor(source + 0.5 + tie_width), std::floor(source),
                            std::ceil(source), scale_ < 1 ? std::ceil(source) : std::floor(source)};
  return static_cast<int64_t>(choices[static_cast<size_t>(method_.rounding)]);
}

void ResizeTaps::for_each(int64_t place, FunctionRef<void(int64_t, double)> visit) const {
  if (method_.mapping == Resize::Mapping::cropped) {
    const auto source = source_of<float>(place);
    if (!(source >= 0) || source > static_cast<float>(given_ - 1)) return;
  }
  if (method_.interpolation == Interpolation::nearest) return visit(nearest_to(place), 1);

  const double source =
      std::clamp<double>(source_of<double>(place), -most_taps(), given_ + most_taps());
  const int64_t first = static_cast<int64_t>(std::floor(source)) + 1 - most_taps() / 2;
  const int64_t end = first + most_taps();
  const auto weight_of = [&](int64_t tap) {
    if (method_.excludes_outside && (tap < 0 || tap >= given_)) return 0.0;
    return weight_at(method_.interpolation, (tap - source) / stretch_, method_.cubic_slope);
  };
  double total = 0;
  for (int64_t tap = first; tap < end; ++tap) total += weight_of(tap);
  if (total == 0) return visit(nearest_to(place), 1);
  for (int64_t tap = first; tap < end; ++tap) {
    if (const double weight = weight_of(tap); weight != 0)
      visit(std::clamp<int64_t>(tap, 0, given_ - 1), weight / total);
  }
}

const Catalogue::Entry resize_entry([](Catalogue& catalogue) { catalogue.add(Resize(0, 0, {})); });

}  // namespace tamis::ops
