#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/tensor.h"

namespace tamis {

/// An element passes within `absolute + relative * |expected|`. Integers and strings must be equal.
struct Tolerance {
  /// tract's levels.
  static constexpr std::array<std::string_view, 6> level_names = {"exact", "close", "approximate",
                                                                  "very",  "super", "ultra"};
  static Tolerance of_level(size_t level);
  /// What another order of f32 sums can explain.
  static Tolerance of_rounding() { return {1e-4, 5e-4, 0, 5e-3, true}; }

  double absolute = 0;
  double relative = 0;
  /// The share of elements that may fail.
  double outliers = 0;
  /// The least `relative` for f16, whose least `absolute` is then 1e-3. bf16 gets eight times that.
  double half_relative = 0;
  /// `absolute` counts in units of the tensor's largest magnitude.
  bool scales = false;
};

struct Comparison {
  /// Empty if they agree.
  std::string difference;
  /// The largest error, as a share of the largest expected magnitude.
  double error = 0;
};

Comparison compare(const Tensor& found, const Tensor& expected, const Tolerance& tolerance);

}  // namespace tamis
