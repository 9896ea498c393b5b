#pragma once

#include "kernels/templates/math.h"

namespace tamis::kernels {
namespace {

using Shorts = int16_t __attribute__((vector_size(2 * lanes)));
using Bytes = int8_t __attribute__((vector_size(lanes)));

/// Rounds `values * factor + offset`. Only the low 16 bits of each lane are meaningful.
TAMIS_INLINE Ints rounded(Floats values, float factor, int offset = 0) {
  return Ints(multiply_add(values, broadcast(factor), broadcast(rounding_shift + offset)));
}

/// No magnitude counts as less, so that its inverse cannot overflow.
constexpr float least_magnitude = 1e-30F;

/// The largest magnitude; or NaN if a value is not finite, since only a scale can carry that.
TAMIS_INLINE float magnitude_of(const float* row, int64_t depth) {
  // As integers, magnitudes keep their order and NaN is the largest.
  Ints largest = Ints(broadcast(least_magnitude));
  for_each_vector(depth, [&](int64_t first, int64_t count) {
    const Ints values = Ints(absolute(load(row + first, count)));
    largest = values > largest ? values : largest;
  });
  return largest_lane(Floats(largest)) + sum_of_lanes(Floats(largest) * 0.0F);
}

// Columns get the shorter length because most of their values are kept exactly: see panel.h.
constexpr float int16_row_length = 65000;
constexpr float int16_column_length = 32500;

/// The largest factor that leaves the values within int16, and their vector within `length`.
TAMIS_INLINE float int16_factor(const float* values, int64_t depth, float length) {
  Floats squares = {};
  Floats largest = {};
  for_each_vector(depth, [&](int64_t first, int64_t count) {
    const Floats vector = load(values + first, count);
    squares = multiply_add(vector, vector, squares);
    largest = maximum(largest, absolute(vector));
  });
  const float square = sum_of_lanes(squares);
  if (__builtin_expect(square > least_magnitude && square < 1 / least_magnitude, 1)) {
    const float by_length = __builtin_sqrtf(square) * (1 / length);
    const float by_largest = largest_lane(largest) * (1.0F / 32767);
    return 1 / (by_length > by_largest ? by_length : by_largest);
  }

  const float unit = 1 / magnitude_of(values, depth);  // Keeps the squares in range.
  squares = Floats{};
  for_each_vector(depth, [&](int64_t first, int64_t count) {
    const Floats scaled = load(values + first, count) * unit;
    squares = multiply_add(scaled, scaled, squares);
  });
  const float by_length = length / __builtin_sqrtf(sum_of_lanes(squares));
  return unit * (by_length > 32767 ? 32767 : by_length);
}

/// Writes whole vectors, padded with zeros, and returns the scale.
TAMIS_INLINE float write_int16(const float* values, int64_t depth, float factor,
                               std::byte* quantized) {
  for_each_vector(depth, [&](int64_t first, int64_t count) {
    const Ints integers = rounded(load(values + first, count), factor);
    write(quantized + 2 * first, __builtin_convertvector(integers, Shorts));
  });
  return 1 / factor;
}

/// Values of the least magnitude get the scale 0, by which a product knows padding.
TAMIS_INLINE float quantize_int16(const float* values, int64_t depth, float length,
                                  std::byte* quantized) {
  const float factor = int16_factor(values, depth, length);
  const float scale = write_int16(values, depth, factor, quantized);
  return factor >= 1 / least_magnitude * 32767 ? 0 : scale;
}

template <int Distance = 1>
TAMIS_INLINE Floats hadamard_within(Floats vector) {
  if constexpr (Distance == lanes) {
    return vector;
  } else {
    const Floats signs = (lane_numbers() & Distance) == 0 ? broadcast(1.0F) : broadcast(-1.0F);
    return hadamard_within<2 * Distance>(multiply_add(vector, signs, swap_lanes<Distance>(vector)));
  }
}

/// Rotates one block, which may be in place, and lengthens it by the root of `hadamard_size`.
template <int Size>
TAMIS_INLINE void hadamard(const float* block, float* rotated) {
  constexpr int count = Size / lanes;
  Floats vectors[count];
  TAMIS_UNROLL
  for (int index = 0; index < count; ++index) {
    vectors[index] = hadamard_within(load(block + index * lanes));
  }
  TAMIS_UNROLL
  for (int stage = 0; stage < __builtin_ctz(count); ++stage) {
    const int distance = 1 << stage;
    TAMIS_UNROLL
    for (int index = 0; index < count; ++index) {
      if ((index & distance) != 0) continue;
      const Floats difference = vectors[index] - vectors[index + distance];
      vectors[index] += vectors[index + distance];
      vectors[index + distance] = difference;
    }
  }
  TAMIS_UNROLL
  for (int index = 0; index < count; ++index)
    store(rotated + index * lanes, vectors[index] * __builtin_sqrtf(float{hadamard_size} / Size));
}

/// Writes whole blocks, padded with zeros, and returns their length.
TAMIS_INLINE int64_t rotate_blocks(const float* row, int64_t depth, float* rotated) {
  const int64_t padded = rounded_up(depth, int8_depth_unit);
  if (padded != depth) {
    std::memmove(rotated, row, depth * sizeof(float));
    std::memset(rotated + depth, 0, (padded - depth) * sizeof(float));
    row = rotated;
  }
  for (int64_t first = 0; first < padded; first += hadamard_size) {
    first + hadamard_size <= padded ? hadamard<hadamard_size>(row + first, rotated + first)
                                    : hadamard<int8_depth_unit>(row + first, rotated + first);
  }
  return padded;
}

/// Writes whole blocks, and returns the scale.
inline float quantize_int8(const float* row, int64_t depth, int offset, std::byte* quantized,
                           float* rotated) {
  const int64_t padded = rotate_blocks(row, depth, rotated);
  const float factor = 127 / magnitude_of(rotated, padded);
  for (int64_t first = 0; first < padded; first += lanes) {
    const auto values =
        __builtin_convertvector(rounded(load(rotated + first), factor, offset), Shorts);
    write(quantized + first, __builtin_convertvector(values, Bytes));
  }
  return 1 / (factor * __builtin_sqrtf(hadamard_size));
}

/// The same with 8 bits more: a value is its high byte plus 1/256 of its low one, both signed.
inline float quantize_split(const float* values, int64_t depth, std::byte* high, std::byte* low,
                            float* rotated) {
  const int64_t padded = rotate_blocks(values, depth, rotated);
  const float factor = 127 / magnitude_of(rotated, padded);
  for (int64_t first = 0; first < padded; first += lanes) {
    const Ints whole = rounded(load(rotated + first), 256 * factor);
    const auto narrow = [](Ints words) {
      return __builtin_convertvector(__builtin_convertvector(words, Shorts), Bytes);
    };
    write(high + first, narrow(Ints(Bits(whole) + 128) >> 8));
    write(low + first, narrow(whole));
  }
  return 1 / (factor * __builtin_sqrtf(hadamard_size));
}

}  // namespace
}  // namespace tamis::kernels
