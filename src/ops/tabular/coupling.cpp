#include "ops/tabular/coupling.h"

#include <cmath>
#include <numeric>

#include "ops/support.h"

namespace tamis::ops {
namespace {

/// Minimises p'Qp among the p that sum to 1, one coordinate at a time.
void descend(const std::vector<double>& form, std::span<double> chances) {
  const size_t size = chances.size();
  std::ranges::fill(chances, 1 / static_cast<double>(size));
  std::vector<double> slopes(size);  // Qp
  for (size_t row = 0; row < size; ++row)
    slopes[row] = std::inner_product(chances.begin(), chances.end(), &form[row * size], 0.0);
  const auto height = [&] {
    return std::inner_product(chances.begin(), chances.end(), slopes.begin(), 0.0);
  };
  for (int sweep = 0; sweep < 100; ++sweep) {
    const auto is_level = [level = height(), size](double slope) {
      return std::abs(slope - level) < 0.005 / static_cast<double>(size);
    };
    if (std::ranges::all_of(slopes, is_level)) return;
    for (size_t row = 0; row < size; ++row) {
      const double step = (height() - slopes[row]) / form[row * size + row];
      chances[row] += step;
      for (size_t other = 0; other < size; ++other) {
        slopes[other] = (slopes[other] + step * form[row * size + other]) / (1 + step);
        chances[other] /= 1 + step;
      }
    }
  }
}

}  // namespace

std::vector<Fact> CouplePairs::infer(const Facts& inputs) const {
  expect_activations(inputs[0]);
  require(classes >= 2 && any_size.contains(classes), "there cannot be {} classes", classes);
  Dimensions shape = inputs[0].shape;
  inputs.unify(shape.back(), classes * (classes - 1) / 2, "each pair of classes needs one chance");
  shape.back() = classes;
  return {{inputs[0].type, shape}};
}

void CouplePairs::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const std::vector<double> pairs = widened(inputs[0]);
  std::vector<double> chances(outputs[0].count());
  std::vector<double> form;
  auto pair = pairs.begin();
  for (size_t start = 0; start < chances.size(); start += classes) {
    form.assign(classes * classes, 0);
    for (int64_t first = 0; first < classes; ++first) {
      for (int64_t second = first + 1; second < classes; ++second) {
        const double wins = *pair++;
        form[first * classes + first] += (1 - wins) * (1 - wins);
        form[second * classes + second] += wins * wins;
        form[first * classes + second] = form[second * classes + first] = -wins * (1 - wins);
      }
    }
    descend(form, std::span(chances).subspan(start, classes));
  }
  store(chances, outputs[0]);
}

const Catalogue::Entry coupling_entry([](Catalogue& catalogue) { catalogue.add(CouplePairs(2)); });

}  // namespace tamis::ops
