#include "ops/spatial/regions.h"

#include <cmath>

#include "ops/selection.h"

namespace tamis::ops {
namespace {

/// One bin along one axis. The weighted pixels of a bin are the products of its two sides'.
struct BinSide {
  std::vector<std::pair<int64_t, double>> terms;
  int64_t samples = 1;
};

BinSide touched_pixels(double start, double end, int64_t bin, int64_t bins, int64_t size) {
  // In f32, whose rounding decides whether a bin that ends on a pixel's edge takes the next.
  const float length = std::max<float>(std::round(end) - std::round(start) + 1, 1) / bins;
  const auto within = [&](double place) {
    return static_cast<int64_t>(std::clamp<double>(std::round(start) + place, 0, size));
  };
  BinSide side;
  for (int64_t pixel = within(std::floor(bin * length));
       pixel < within(std::ceil((bin + 1) * length)); ++pixel) {
    side.terms.emplace_back(pixel, 1);
  }
  return side;
}

BinSide sampled_pixels(double start, double end, int64_t bin, int64_t bins, int64_t size,
                       int64_t samples) {
  const float length = static_cast<float>(end - start) / bins;
  BinSide side = {.samples = samples > 0 ? samples : static_cast<int64_t>(std::ceil(length))};
  require(side.samples <= PoolRegions::most_samples, "a bin needs more than {} samples a side",
          PoolRegions::most_samples);
  for (int64_t sample = 0; sample < side.samples && size > 0; ++sample) {
    const double place = start + (bin + (sample + 0.5) / side.samples) * length;
    const double weight = place < -1 || place > size ? 0 : 1;
    const double inside = std::clamp<double>(place, 0, size - 1);
    const auto low = static_cast<int64_t>(inside);
    side.terms.emplace_back(low, weight * (low + 1 - inside));
    side.terms.emplace_back(std::min(low + 1, size - 1), weight * (inside - low));
  }
  return side;
}

void pool_bin(bool averages, const BinSide& rows, const BinSide& columns, const double* image,
              int64_t width, std::span<double> results) {
  const auto samples = static_cast<double>(rows.samples * columns.samples);
  bool is_first = true;
  for (const auto& [row, row_weight] : rows.terms) {
    for (const auto& [column, column_weight] : columns.terms) {
      const double* pixel = image + (row * width + column) * std::ssize(results);
      for (double& result : results) {
        const double term = row_weight * column_weight * *pixel++;
        result = averages ? result + term / samples : is_first ? term : std::max(result, term);
      }
      is_first = false;
    }
  }
}

/// The area that two boxes share, as a share of what they cover together.
float overlap_of(const float* left, const float* right) {
  float shared = 1;
  float areas[2] = {1, 1};
  for (int axis = 0; axis < 2; ++axis) {
    const auto [left_start, left_end] = std::minmax(left[axis], left[axis + 2]);
    const auto [right_start, right_end] = std::minmax(right[axis], right[axis + 2]);
    shared *= std::max(std::min(left_end, right_end) - std::max(left_start, right_start), 0.0F);
    areas[0] *= left_end - left_start;
    areas[1] *= right_end - right_start;
  }
  return shared > 0 ? shared / (areas[0] + areas[1] - shared) : 0;
}

/// The boxes that pass the threshold, best first.
Shape ranked_boxes(std::span<const float> scores, const Tensor* threshold) {
  Shape ranked;
  for (int64_t box = 0; box < std::ssize(scores); ++box) {
    if (threshold == nullptr || scores[box] > threshold->values<float>()[0]) ranked.push_back(box);
  }
  std::ranges::sort(ranked, [&](int64_t left, int64_t right) {
    return TopK::outranks(scores[left], scores[right]) ||
           (left < right && !TopK::outranks(scores[right], scores[left]));
  });
  return ranked;
}

}  // namespace

std::vector<Fact> PoolRegions::infer(const Facts& inputs) const {
  require(is_float(inputs[image].type) && inputs[image].rank() == 4,
          "expected floats with two spatial axes");
  expect_indices(inputs[owners]);
  require(inputs[owners].rank() == 1, "the boxes' images must be a list");
  const Dimension& count = inputs[owners].shape[0];
  require(is_float(inputs[boxes].type), "the boxes must be floats");
  inputs.unify(inputs[boxes].shape, {count, 4}, "each box needs four coordinates and an image");
  require(bins.size() == 2 && bins[0] > 0 && bins[1] > 0, "expected two positive numbers of bins");
  require(samples >= 0 && samples <= most_samples, "a bin takes 0 to {} samples a side",
          most_samples);
  return {{inputs[image].type, {count, bins[0], bins[1], inputs[image].shape[3]}}};
}

void PoolRegions::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const Shape& shape = inputs[image].shape();
  const std::vector<double> values = widened(inputs[image]);
  const std::vector<double> corners = widened(inputs[boxes]);
  for (const double corner : corners)
    require(std::fabs(corner) < 0x1p31, "a box's coordinate is too large, or not a number");
  std::vector<double> results(outputs[0].count());
  double* next = results.data();
  for (int64_t box = 0; const int64_t owner : widened<int64_t>(inputs[owners])) {
    require(owner >= 0 && owner < shape[0], "a box belongs to none of the {} images", shape[0]);
    const auto side = [&](int64_t axis, int64_t bin) {
      const double start = corners[4 * box + 1 - axis];
      const double end = corners[4 * box + 3 - axis];
      return function == Function::largest_pixel
                 ? touched_pixels(start, end, bin, bins[axis], shape[axis + 1])
                 : sampled_pixels(start, end, bin, bins[axis], shape[axis + 1], samples);
    };
    for (int64_t bin = 0; bin < bins[0] * bins[1]; ++bin, next += shape[3]) {
      pool_bin(function == Function::mean_of_samples, side(0, bin / bins[1]),
               side(1, bin % bins[1]), values.data() + owner * shape[1] * shape[2] * shape[3],
               shape[2], {next, next + shape[3]});
    }
    ++box;
  }
  store(results, outputs[0]);
}

std::vector<Fact> SuppressOverlaps::infer(const Facts& inputs) const {
  for (const Input input : {boxes, scores, most_kept, most_overlap, score_threshold}) {
    if (input == score_threshold && inputs.optional(input) == nullptr) continue;
    const ElementType type = input == most_kept ? ElementType::i64 : ElementType::f32;
    const int64_t rank = input < most_kept ? 3 : 0;
    require(inputs[input].type == type && inputs[input].rank() == rank,
            "input {} must be {} of rank {}", static_cast<int>(input), name_of(type), rank);
  }
  const Dimensions& sizes = inputs[scores].shape;
  inputs.unify(inputs[boxes].shape, {sizes[0], sizes[2], 4}, "the boxes and the scores differ");
  return results.facts;
}

void SuppressOverlaps::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t classes = inputs[scores].dimension(1);
  const int64_t count = inputs[scores].dimension(2);
  const int64_t limit = inputs[most_kept].values<int64_t>()[0];
  const float tolerated = inputs[most_overlap].values<float>()[0];
  Shape rows;
  for (int64_t list = 0; list * count < inputs[scores].count(); ++list) {
    const float* corners = &inputs[boxes].values<float>()[list / classes * count * 4];
    Shape kept;
    for (const int64_t box :
         ranked_boxes(inputs[scores].values<float>().subspan(list * count, count),
                      inputs.optional(score_threshold))) {
      if (std::ssize(kept) >= limit) break;
      const auto covers = [&](int64_t better) {
        return overlap_of(corners + 4 * box, corners + 4 * better) > tolerated;
      };
      if (std::ranges::any_of(kept, covers)) continue;
      kept.push_back(box);
      rows.insert(rows.end(), {list / classes, list % classes, box});
    }
  }
  outputs[0] = Tensor::of({std::ssize(rows) / 3, 3}, rows);
}

const Catalogue::Entry regions_entry([](Catalogue& catalogue) {
  catalogue.add(PoolRegions({}, {}));
  catalogue.add(SuppressOverlaps(), with_one_result<SuppressOverlaps>);
});

}  // namespace tamis::ops
