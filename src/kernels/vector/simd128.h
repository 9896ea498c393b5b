#pragma once

// WebAssembly's 128-bit instructions, which a browser compiles once more for its own CPU.

#include <wasm_simd128.h>

#include <cstdint>

namespace tamis::kernels {
namespace {

constexpr bool has_integer_products = true;
constexpr int lanes = 4;
using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));

// V8 has 15 registers on x86, and its older versions load all of a step's operands first. With five
// rows they spill, and run at half the speed.
constexpr int tile_vectors = 2;
constexpr int tile_rows = 4;
constexpr int int8_tile_rows = 3;
constexpr int int8_offset = 0;

inline Floats multiply_add(Floats left, Floats right, Floats sum) { return left * right + sum; }
inline Floats maximum(Floats left, Floats right) { return wasm_f32x4_pmax(right, left); }
inline Floats minimum(Floats left, Floats right) { return wasm_f32x4_pmin(right, left); }
inline Floats square_root(Floats values) { return wasm_f32x4_sqrt(values); }

inline Floats permuted(Floats values, Ints numbers) {
  return wasm_i8x16_swizzle(values, numbers * 0x04040404 + 0x03020100);
}

inline Floats load_first(const float* source, int64_t count) {
  if (count < 2) return count > 0 ? Floats(wasm_v128_load32_zero(source)) : Floats{};
  const Ints two = wasm_v128_load64_zero(source);
  return count > 2 ? wasm_v128_load32_lane(source + 2, two, 2) : two;
}

inline void store_first(float* target, Floats values, int64_t count) {
  if (count == 1) wasm_v128_store32_lane(target, values, 0);
  if (count > 1) wasm_v128_store64_lane(target, values, 0);
  if (count > 2) wasm_v128_store32_lane(target + 2, values, 2);
}

inline Floats load_halves(const void* source) {
  const Ints halves = wasm_i32x4_load16x4(source);
  const Ints moved = (halves & 0x7fff) << 13;
  const Ints beyond = (moved >= 0x0f800000) & 0x7f800000;
  return Floats(Ints(Floats(moved) * 0x1p112F) | beyond | (halves & INT32_MIN));
}

inline Ints dot_int16(Ints row, Ints weights, Ints sum) {
  return wasm_i32x4_add(wasm_i32x4_dot_i16x8(row, weights), sum);
}

// There is no product of bytes, so the even and the odd ones are widened apart.
inline Ints even_bytes(Ints words) { return wasm_i16x8_shr(wasm_i16x8_shl(words, 8), 8); }
inline Ints odd_bytes(Ints words) { return wasm_i16x8_shr(words, 8); }

inline Ints dot_int8(Ints row, Ints weights, Ints sum) {
  sum = dot_int16(even_bytes(row), even_bytes(weights), sum);
  return dot_int16(odd_bytes(row), odd_bytes(weights), sum);
}

constexpr bool sums_nibbles_in_halves = false;
inline Ints dot_nibbles(Ints codes, Ints row, Ints sum) { return dot_int8(codes, row, sum); }

}  // namespace
}  // namespace tamis::kernels
