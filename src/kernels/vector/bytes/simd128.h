#pragma once

#include "kernels/vector/bytes/unmasked.h"

namespace tamis::kernels {
namespace {

TAMIS_INLINE Pairs widened_to_pairs(const uint8_t* source, int64_t count) {
  return count >= 2 * lanes ? wasm_u16x8_load8x8(source)
                            : wasm_u16x8_extend_low_u8x16(load_first_codes(source, count));
}

TAMIS_INLINE Ints widened(const uint8_t* source, int64_t count) {
  const Ints bytes =
      count >= lanes ? wasm_v128_load32_zero(source) : Ints(load_first_codes(source, count));
  return wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(bytes));
}

/// The instruction that converts would make 0 of NaN, and takes x86 seven of its own.
inline Ints nearest(Floats values) { return nearest_by_adding(values); }

TAMIS_INLINE Codes narrowed(const Ints (&values)[4], Ints zeros) {
  const auto pair = [=](Ints left, Ints right) {
    return wasm_i16x8_add_sat(wasm_i16x8_narrow_i32x4(left, right), zeros);
  };
  return wasm_u8x16_narrow_i16x8(pair(values[0], values[1]), pair(values[2], values[3]));
}

TAMIS_INLINE Wides even_products(Ints left, Ints right) {
  return wasm_i64x2_extmul_low_i32x4(__builtin_shufflevector(left, left, 0, 2, 0, 2),
                                     __builtin_shufflevector(right, right, 0, 2, 0, 2));
}

constexpr int byte_tile_rows = 3;
constexpr int int16_slowness = 1;

TAMIS_INLINE Ints dot_bytes(Ints row, Ints weights, Ints sum) {
  sum = dot_int16(row & 0x00ff00ff, even_bytes(weights), sum);
  return dot_int16(wasm_u16x8_shr(row, 8), odd_bytes(weights), sum);
}

}  // namespace
}  // namespace tamis::kernels
