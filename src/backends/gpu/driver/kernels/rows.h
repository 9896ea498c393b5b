#pragma once

// Kernels that look along an axis.

#include "backends/gpu/driver/kernels/block.h"

namespace tamis::gpu {

/// A layer norm if it `centres`, and otherwise an RMS norm.
struct NormalizeRows {
  int64_t blocks() const { return rows; }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    const float* row = source + block.index * width;
    const auto mean_of = [&](const auto& term) {
      return sum_of(block, width, term) / static_cast<float>(width);
    };
    const float mean = centres ? mean_of([&](int64_t index) { return row[index]; }) : 0;
    const float square =
        mean_of([&](int64_t index) { return (row[index] - mean) * (row[index] - mean); });
    const float factor = 1 / sqrtf(square + epsilon);
    block.each(width, [&](int64_t index) {
      target[block.index * width + index] =
          (row[index] - mean) * factor * gains[index] + (biases != nullptr ? biases[index] : 0);
    });
  }
  bool operator==(const NormalizeRows&) const = default;

  const float* source;
  const float* gains;
  const float* biases;
  bool centres;
  float epsilon;
  float* target;
  int64_t rows;
  int64_t width;
};

struct TakeSoftmax {
  int64_t blocks() const { return rows; }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    const float* row = source + block.index * width;
    const float peak = largest_of(block, width, [&](int64_t index) { return row[index]; });
    const auto weight = [&](int64_t index) { return expf(row[index] - peak); };
    const float total = sum_of(block, width, weight);
    block.each(width,
               [&](int64_t index) { target[block.index * width + index] = weight(index) / total; });
  }
  bool operator==(const TakeSoftmax&) const = default;

  const float* source;
  float* target;
  int64_t rows;
  int64_t width;
};

/// Reduces the middle axis of [outer, size, inner].
struct ReduceAxis {
  enum class Kind { sum, mean, minimum, maximum, variance };

  int64_t blocks() const { return count; }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    const float* first = source + block.index / inner * size * inner + block.index % inner;
    const auto term = [&](int64_t index) {
      const float value = first[index * inner];
      if (kind != Kind::variance) return kind == Kind::minimum ? -value : value;
      return (value - centres[block.index]) * (value - centres[block.index]);
    };
    const bool compares = kind == Kind::minimum || kind == Kind::maximum;
    float result = compares ? largest_of(block, size, term) : sum_of(block, size, term);
    if (kind == Kind::minimum) result = -result;
    if (kind == Kind::mean || kind == Kind::variance) result /= static_cast<float>(size);
    block.each(1, [&](int64_t) { target[block.index] = result; });
  }
  bool operator==(const ReduceAxis&) const = default;

  Kind kind;
  const float* source;
  const float* centres;
  int64_t size;
  int64_t inner;
  float* target;
  int64_t count;
};

/// Each value counts those of its row that come before it, so the time is quadratic in the width.
struct ChooseBest {
  static constexpr int64_t widest = 1024;

  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    const auto beats = [&](float one, float other) {
      const float left = takes_largest ? one : other;
      const float right = takes_largest ? other : one;
      return !(left <= right) && !std::isnan(right);
    };
    each_item(block, count, [&](int64_t item) {
      const int64_t own = item % width;
      const float* row = source + item - own;
      int64_t rank = 0;
      for (int64_t other = 0; other < width && rank < chosen; ++other)
        rank += (other < own ? !beats(row[own], row[other]) : beats(row[other], row[own])) ? 1 : 0;
      if (rank == chosen) return;
      values[item / width * chosen + rank] = row[own];
      places[item / width * chosen + rank] = own;
    });
  }
  bool operator==(const ChooseBest&) const = default;

  const float* source;
  int64_t count;
  int64_t width;
  int64_t chosen;
  bool takes_largest;
  float* values;
  int64_t* places;
};

}  // namespace tamis::gpu
