#pragma once

#include "backends/gpu/driver/kernels/arrays.h"

namespace tamis::gpu {

/// See `ops::Rotary`. A thread turns one pair of all the heads of a row.
struct TurnByPosition {
  int64_t blocks() const { return blocks_for(rows * pairs); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, rows * pairs, [&](int64_t item) {
      const int64_t row = item / pairs;
      const int64_t pair = item % pairs;
      const double angle = static_cast<double>(positions[row]) * frequencies[pair];
      const auto cosine = static_cast<float>(magnitude * std::cos(angle));
      const auto sine = static_cast<float>(magnitude * std::sin(angle));
      for (int64_t head = row * heads; head < (row + 1) * heads; ++head) {
        const int64_t first = head * 2 * pairs + (interleaved ? 2 * pair : pair);
        const int64_t second = first + (interleaved ? 1 : pairs);
        target[first] = source[first] * cosine - source[second] * sine;
        target[second] = source[first] * sine + source[second] * cosine;
      }
    });
  }
  bool operator==(const TurnByPosition&) const = default;

  const float* source;
  const int64_t* positions;
  const double* frequencies;
  double magnitude;
  bool interleaved;
  float* target;
  int64_t rows;
  int64_t heads;
  int64_t pairs;
};

/// See `ops::Rotate`. Both tables have one shape.
struct TurnByTables {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      const int64_t index = item % width;
      const int64_t partner =
          item - index + (interleaved ? index ^ 1 : (index + width / 2) % width);
      target[item] = source[in_source(item)] * cosines[in_tables(item)] +
                     source[in_source(partner)] * sines[in_tables(item)];
    });
  }
  bool operator==(const TurnByTables&) const = default;

  const float* source;
  Strides in_source;
  const float* cosines;
  const float* sines;
  Strides in_tables;
  bool interleaved;
  float* target;
  int64_t width;
  int64_t count;
};

}  // namespace tamis::gpu
