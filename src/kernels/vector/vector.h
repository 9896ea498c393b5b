#pragma once

// The vector layer. An instruction set's file gives:
//   lanes, Floats, Ints        the compiler's vector types, with their operators
//   multiply_add, square_root
//   load_first, store_first    touch only that many floats, which are fewer than `lanes`
//   load_halves                reads `lanes` of f16
//   permuted                   each lane takes the one of the given number
//   maximum, minimum           if either operand is NaN, the result is the right one
//   dot_int16, dot_int8        add to each lane the products of its 2 or 4 packed integers
//   dot_nibbles                as dot_int8, of codes below 16 and a signed row, up to 8 times. If
//                              sums_nibbles_in_halves, a lane holds two i16 that are yet to be
//                              added
//   has_integer_products       whether those are worth using
//   int8_offset                what dot_int8 wants added to each value of the row
//   tile_vectors, tile_rows, int8_tile_rows     the tile of sums that fills the registers
// It may also specialise what multiplier.h declares. This file builds the rest from those.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/vector/multiplier.h"

#define TAMIS_INLINE inline __attribute__((always_inline))
#define TAMIS_UNROLL _Pragma("GCC unroll 32")

#include TAMIS_VECTOR_HEADER

namespace tamis::kernels {
namespace {

using Bits = uint32_t __attribute__((vector_size(sizeof(Ints))));

constexpr int64_t vector_bytes = sizeof(Floats);
constexpr int64_t line_bytes = 64;
constexpr float infinity = __builtin_inff();

/// By lane, int16 takes as many instructions as f32, and on some cores it has half the pipes.
constexpr bool has_int16_products = !by_lane<Arithmetic::int16>;
constexpr Arithmetic int16_if_fast = has_int16_products ? Arithmetic::int16 : Arithmetic::f32;

constexpr int64_t least(int64_t left, int64_t right) { return left < right ? left : right; }
constexpr int64_t greatest(int64_t left, int64_t right) { return left > right ? left : right; }
constexpr int64_t divided_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t rounded_up(int64_t value, int64_t unit) { return divided_up(value, unit) * unit; }

template <typename Value>
TAMIS_INLINE Value read(const void* source) {
  Value value;
  std::memcpy(&value, source, sizeof(value));
  return value;
}

template <typename Value>
TAMIS_INLINE void write(void* target, Value value) {
  std::memcpy(target, &value, sizeof(value));
}

/// Lanes past `count` are zero.
TAMIS_INLINE Floats load(const float* source, int64_t count = lanes) {
  return count >= lanes ? read<Floats>(source) : load_first(source, count);
}

TAMIS_INLINE void store(float* target, Floats vector, int64_t count = lanes) {
  count >= lanes ? write(target, vector) : store_first(target, vector, count);
}

TAMIS_INLINE Floats broadcast(float value) { return value - Floats{}; }
TAMIS_INLINE Ints broadcast(int32_t value) { return value - Ints{}; }
TAMIS_INLINE Floats to_floats(Ints vector) { return __builtin_convertvector(vector, Floats); }
TAMIS_INLINE Floats absolute(Floats vector) { return Floats(Bits(vector) & 0x7fffffffU); }

/// For a divisor of 1 or more. A set that cannot divide vectors may overload it, and err by 3e-7.
TAMIS_INLINE Floats quotient(auto left, Floats right) { return left / right; }

TAMIS_INLINE Ints lane_numbers() {
  return []<int... Lane>(std::integer_sequence<int, Lane...>) {
    return Ints{Lane...};
  }(std::make_integer_sequence<int, lanes>());
}

/// Exchanges each lane with the one whose number differs in the bit `Distance`.
template <int Distance>
TAMIS_INLINE Floats swap_lanes(Floats vector) {
  return [=]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(vector, vector, (Lane ^ Distance)...);
  }(std::make_integer_sequence<int, lanes>());
}

template <int Distance = lanes / 2>
TAMIS_INLINE float sum_of_lanes(Floats vector) {
  if constexpr (Distance == 0) {
    return vector[0];
  } else {
    return sum_of_lanes<Distance / 2>(vector + swap_lanes<Distance>(vector));
  }
}

template <int Distance = lanes / 2>
TAMIS_INLINE float largest_lane(Floats vector) {
  if constexpr (Distance == 0) {
    return vector[0];
  } else {
    return largest_lane<Distance / 2>(maximum(vector, swap_lanes<Distance>(vector)));
  }
}

/// Calls `body(first, count)` for each whole vector of `total` values, and for what remains.
template <typename Body>
TAMIS_INLINE void for_each_vector(int64_t total, const Body& body) {
  int64_t first = 0;
  for (; first + lanes <= total; first += lanes) body(first, lanes);
  if (first < total) body(first, total - first);
}

/// Calls `body.operator()<count>()`, for a `count` from 1 to `Most`.
template <int Most, typename Body>
TAMIS_INLINE void with_constant(int64_t count, const Body& body) {
  if constexpr (Most > 1) {
    if (count < Most) return with_constant<Most - 1>(count, body);
  }
  body.template operator()<Most>();
}

}  // namespace
}  // namespace tamis::kernels
