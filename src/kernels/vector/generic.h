#pragma once

// Whatever 128-bit instructions the compiler finds for plain vector code.

#include <cstdint>

namespace tamis::kernels {
namespace {

constexpr bool has_integer_products = false;
constexpr int lanes = 4;
using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));

constexpr int tile_vectors = 2;
constexpr int tile_rows = 4;
constexpr int int8_tile_rows = 4;
constexpr int int8_offset = 0;

/// It rounds once wherever the CPU can, which the templates rely on.
inline Floats multiply_add(Floats left, Floats right, Floats sum) {
#if defined(__FP_FAST_FMAF)
  const auto at = [=](int lane) { return __builtin_fmaf(left[lane], right[lane], sum[lane]); };
  return Floats{at(0), at(1), at(2), at(3)};
#else
  return left * right + sum;
#endif
}

inline Floats maximum(Floats left, Floats right) { return left > right ? left : right; }
inline Floats minimum(Floats left, Floats right) { return left < right ? left : right; }

inline Floats square_root(Floats values) {
  return Floats{__builtin_sqrtf(values[0]), __builtin_sqrtf(values[1]), __builtin_sqrtf(values[2]),
                __builtin_sqrtf(values[3])};
}

inline Floats permuted(Floats values, Ints numbers) {
  return Floats{values[numbers[0]], values[numbers[1]], values[numbers[2]], values[numbers[3]]};
}

inline Floats load_halves(const void* source) {
  uint16_t bits[lanes];
  __builtin_memcpy(bits, source, sizeof(bits));
  const Ints halves = {bits[0], bits[1], bits[2], bits[3]};
  const Ints moved = (halves & 0x7fff) << 13;
  const Ints magnitudes = moved < 0x0f800000 ? Ints(Floats(moved) * 0x1p112F) : moved | 0x7f800000;
  return halves < 0x8000 ? Floats(magnitudes) : -Floats(magnitudes);
}

/// Takes each lane as packed signed integers of `Bits` bits.
template <int Bits>
Ints dot(Ints row, Ints weights, Ints sum) {
  using Unsigned = uint32_t __attribute__((vector_size(16)));
#pragma GCC unroll 4
  for (int shift = 0; shift < 32; shift += Bits) {
    const auto part = [=](Ints word) { return Ints(Unsigned(word) << shift) >> (32 - Bits); };
    sum += part(row) * part(weights);
  }
  return sum;
}

inline Ints dot_int16(Ints row, Ints weights, Ints sum) { return dot<16>(row, weights, sum); }
inline Ints dot_int8(Ints row, Ints weights, Ints sum) { return dot<8>(row, weights, sum); }

constexpr bool sums_nibbles_in_halves = false;
inline Ints dot_nibbles(Ints codes, Ints row, Ints sum) { return dot_int8(codes, row, sum); }

}  // namespace
}  // namespace tamis::kernels

#include "kernels/vector/lane_by_lane.h"
