#include "engine/checking/tolerance.h"

#include <cmath>
#include <cstring>

#include "ops/support.h"

namespace tamis {
namespace {

std::string position_of(int64_t index, const Shape& shape) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    position[axis] = index % shape[axis];
  return to_string(position);
}

std::string element_at(const Tensor& tensor, int64_t index) {
  return tensor.reshaped({tensor.count()})
      .rows(index, 1)
      .converted(ElementType::string)
      .strings()[0];
}

Comparison compare_parts(const Tensor& found, const Tensor& expected, const Tolerance& tolerance) {
  if (found.part_count() != expected.part_count()) {
    return {fmt::format("it has {} parts, not {}", found.part_count(), expected.part_count())};
  }
  Comparison worst;
  for (int64_t index = 0; index < found.part_count(); ++index) {
    const Comparison part = compare(found.part(index), expected.part(index), tolerance);
    if (!part.difference.empty())
      return {fmt::format("part {}: {}", index, part.difference), part.error};
    worst.error = std::max(worst.error, part.error);
  }
  return worst;
}

/// Returns the largest error, as `Comparison` counts it.
double find_float_misses(const Tensor& found, const Tensor& expected, Tolerance tolerance,
                         Shape& misses) {
  const std::vector<double> values = ops::widened(found);
  const std::vector<double> truths = ops::widened(expected);
  double largest = 0;
  for (const double truth : truths)
    largest = std::max(largest, std::isfinite(truth) ? std::fabs(truth) : 0);
  if (tolerance.half_relative > 0 && size_of(found.type()) == 2) {
    const double coarseness = found.type() == ElementType::bf16 ? 8 : 1;
    tolerance.absolute = std::max(tolerance.absolute, 1e-3 * coarseness);
    tolerance.relative = std::max(tolerance.relative, tolerance.half_relative * coarseness);
  }
  if (tolerance.scales) tolerance.absolute *= largest;
  double worst = 0;
  for (size_t index = 0; index < values.size(); ++index) {
    if (values[index] == truths[index] || (std::isnan(values[index]) && std::isnan(truths[index])))
      continue;
    const double error = std::fabs(values[index] - truths[index]);
    worst = std::max(worst, std::isnan(error) ? INFINITY : error);
    if (!std::isfinite(error) ||
        error > tolerance.absolute + tolerance.relative * std::fabs(truths[index])) {
      misses.push_back(static_cast<int64_t>(index));
    }
  }
  return worst > 0 ? worst / largest : 0;
}

}  // namespace

Tolerance Tolerance::of_level(size_t level) {
  constexpr Tolerance levels[] = {{},           {1e-7, 1e-7, 0, 1e-3}, {1e-4, 5e-4, 0, 5e-3},
                                  {5e-2, 1e-2}, {0.1, 0.05, 1e-4},     {0.2, 0.1, 5e-4}};
  return levels[level];
}

Comparison compare(const Tensor& found, const Tensor& expected, const Tolerance& tolerance) {
  if (found.type() != expected.type() || found.shape() != expected.shape()) {
    return {fmt::format("it is {}, not {}", Fact::of(found).to_string(),
                        Fact::of(expected).to_string()),
            INFINITY};
  }
  if (is_container(found.type())) return compare_parts(found, expected, tolerance);
  Comparison result;
  Shape misses;
  if (is_float(found.type()) || is_small_float(found.type())) {
    result.error = find_float_misses(found, expected, tolerance, misses);
  } else {
    const int64_t size = size_of(found.type());
    for (int64_t index = 0; index < found.count(); ++index) {
      const bool is_equal =
          found.type() == ElementType::string
              ? found.strings()[index] == expected.strings()[index]
              : std::memcmp(found.data() + index * size, expected.data() + index * size, size) == 0;
      if (!is_equal) misses.push_back(index);
    }
  }
  if (static_cast<double>(misses.size()) >
      tolerance.outliers * static_cast<double>(found.count())) {
    result.difference =
        fmt::format("{} of {} elements differ; the one at {} is {}, not {}", misses.size(),
                    found.count(), position_of(misses[0], found.shape()),
                    element_at(found, misses[0]), element_at(expected, misses[0]));
  }
  return result;
}

}  // namespace tamis
