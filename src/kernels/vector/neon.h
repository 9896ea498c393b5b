#pragma once

// NEON on AArch64 and ARMv7, with whichever extensions the flags allow.
//
// On ARMv7 it takes subnormal numbers for zero, and leaves division, roots and f64 to the scalar
// unit. Its multiply-add rounds twice, since the fused one has no form by lane and old cores lack
// it.

#include <arm_neon.h>

#include <cstdint>

namespace tamis::kernels {
namespace {

constexpr bool has_integer_products = true;
constexpr int lanes = 4;
using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));

constexpr int int8_offset = 0;

inline Floats maximum(Floats left, Floats right) { return left > right ? left : right; }
inline Floats minimum(Floats left, Floats right) { return left < right ? left : right; }

TAMIS_INLINE uint16x4_t load_eight_bytes(const void* source) {
  return uint16x4_t(vld1_u8(static_cast<const uint8_t*>(source)));
}

#if defined(__aarch64__)

// Of 32 registers, 24 hold sums, 6 the rows and 2 weights.
constexpr int tile_vectors = 4;
constexpr int tile_rows = 6;

TAMIS_INLINE Floats multiply_add(Floats left, Floats right, Floats sum) {
  return vfmaq_f32(sum, left, right);
}

inline Floats square_root(Floats values) { return vsqrtq_f32(values); }
TAMIS_INLINE Floats from_halves(uint16x4_t halves) { return vcvt_f32_f16(float16x4_t(halves)); }

TAMIS_INLINE Ints picked_bytes(Ints values, Ints numbers) {
  return Ints(vqtbl1q_u8(uint8x16_t(values), uint8x16_t(numbers)));
}

TAMIS_INLINE int16x8_t sums_of_pairs(int16x8_t left, int16x8_t right) {
  return vpaddq_s16(left, right);
}

#else

// Of 16 registers, 8 hold sums, 4 the rows and 2 weights.
constexpr int tile_vectors = 2;
constexpr int tile_rows = 4;

TAMIS_INLINE Floats multiply_add(Floats left, Floats right, Floats sum) {
  return left * right + sum;
}

inline Floats square_root(Floats values) {
  return Floats{__builtin_sqrtf(values[0]), __builtin_sqrtf(values[1]), __builtin_sqrtf(values[2]),
                __builtin_sqrtf(values[3])};
}

/// Two steps of Newton's method from an estimate.
TAMIS_INLINE Floats quotient(Floats left, Floats right) {
  Floats inverse = vrecpeq_f32(right);
  inverse *= vrecpsq_f32(right, inverse);
  return left * (inverse * vrecpsq_f32(right, inverse));
}

/// Not every core has an instruction for it, and no subnormal f32 may lie on the way.
TAMIS_INLINE Floats from_halves(uint16x4_t halves) {
  const uint32x4_t magnitude = vmovl_u16(halves & 0x7fff);
  const uint32x4_t normal = (magnitude << 13) + ((127 - 15) << 23);
  const auto subnormal = uint32x4_t(vcvtq_n_f32_u32(magnitude, 24));
  const uint32x4_t large = magnitude < 0x7c00 ? normal : normal | 0x7f800000;
  return Floats((magnitude < 0x400 ? subnormal : large) | vshll_n_u16(halves & 0x8000, 16));
}

TAMIS_INLINE Ints picked_bytes(Ints values, Ints numbers) {
  const uint8x8x2_t table = {vget_low_u8(uint8x16_t(values)), vget_high_u8(uint8x16_t(values))};
  return Ints(vcombine_u8(vtbl2_u8(table, vget_low_u8(uint8x16_t(numbers))),
                          vtbl2_u8(table, vget_high_u8(uint8x16_t(numbers)))));
}

TAMIS_INLINE int16x8_t sums_of_pairs(int16x8_t left, int16x8_t right) {
  return vcombine_s16(vpadd_s16(vget_low_s16(left), vget_high_s16(left)),
                      vpadd_s16(vget_low_s16(right), vget_high_s16(right)));
}

#endif

TAMIS_INLINE Floats load_halves(const void* source) {
  return from_halves(load_eight_bytes(source));
}

inline Floats permuted(Floats values, Ints numbers) {
  return Floats(picked_bytes(Ints(values), (numbers & 3) * 0x04040404 + 0x03020100));
}

TAMIS_INLINE Ints dot_int16(Ints row, Ints weights, Ints sum) {
  sum = vmlal_s16(sum, vmovn_s32(row), vmovn_s32(weights));
  return vmlal_s16(sum, vshrn_n_s32(row, 16), vshrn_n_s32(weights, 16));
}

#if defined(__ARM_FEATURE_DOTPROD)

constexpr int int8_tile_rows = 6;

TAMIS_INLINE Ints dot_int8(Ints row, Ints weights, Ints sum) {
  return vdotq_s32(sum, int8x16_t(row), int8x16_t(weights));
}

#else

constexpr int int8_tile_rows = tile_rows - 1;  // The products need registers too.

/// A row holds no -128, so a pair of products fits in 16 bits.
TAMIS_INLINE Ints dot_int8(Ints row, Ints weights, Ints sum) {
  const auto left = int8x16_t(row);
  const auto right = int8x16_t(weights);
  return vpadalq_s16(sum, sums_of_pairs(vmull_s8(vget_low_s8(left), vget_low_s8(right)),
                                        vmull_s8(vget_high_s8(left), vget_high_s8(right))));
}

#endif

constexpr bool sums_nibbles_in_halves = false;
TAMIS_INLINE Ints dot_nibbles(Ints codes, Ints row, Ints sum) { return dot_int8(row, codes, sum); }

#if defined(__ARM_FEATURE_BF16_VECTOR_ARITHMETIC)

/// The values of both, in order, two to a lane.
TAMIS_INLINE Ints to_bf16(Floats first, Floats second) {
  return Ints(vcvtq_high_bf16_f32(vcvtq_low_bf16_f32(first), second));
}

TAMIS_INLINE Floats dot_bf16(Ints row, Ints weights, Floats sum) {
  return vbfdotq_f32(sum, vreinterpretq_bf16_s32(row), vreinterpretq_bf16_s32(weights));
}

#endif

}  // namespace
}  // namespace tamis::kernels

#include "kernels/vector/lane_by_lane.h"
#include "kernels/vector/neon_multipliers.h"
