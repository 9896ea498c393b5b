#pragma once

#include "kernels/vector/bytes/unmasked.h"

namespace tamis::kernels {
namespace {

TAMIS_INLINE Ints widened(const uint8_t* source, int64_t count) {
  uint32_t bytes = 0;
  count >= lanes ? void(bytes = read<uint32_t>(source)) : copy_few<2>(&bytes, source, count);
  return Ints(vmovl_u16(vget_low_u16(vmovl_u8(uint8x8_t(vdup_n_u32(bytes))))));
}

TAMIS_INLINE Pairs widened_to_pairs(const uint8_t* source, int64_t count) {
  if (count >= 2 * lanes) return Pairs(vmovl_u8(vld1_u8(source)));
  uint64_t bytes = 0;
  copy_few<4>(&bytes, source, count);
  return Pairs(vmovl_u8(vcreate_u8(bytes)));
}

TAMIS_INLINE Ints nearest(Floats values) {
#if defined(__aarch64__)
  return vcvtnq_s32_f32(vmaxnmq_f32(values, broadcast(-65536.0F)));
#else
  return nearest_by_adding(values);
#endif
}

TAMIS_INLINE Codes narrowed(const Ints (&values)[4], Ints zeros) {
  const auto pair = [=](Ints left, Ints right) {
    return vqmovun_s16(
        vqaddq_s16(vcombine_s16(vqmovn_s32(left), vqmovn_s32(right)), int16x8_t(zeros)));
  };
  return vcombine_u8(pair(values[0], values[1]), pair(values[2], values[3]));
}

TAMIS_INLINE Wides even_products(Ints left, Ints right) {
  return Wides(vmull_s32(vmovn_s64(int64x2_t(left)), vmovn_s64(int64x2_t(right))));
}

#if defined(__ARM_FEATURE_MATMUL_INT8)

constexpr int byte_tile_rows = 6;
constexpr int int16_slowness = 8;

TAMIS_INLINE Ints dot_bytes(Ints row, Ints weights, Ints sum) {
  return vusdotq_s32(sum, uint8x16_t(row), int8x16_t(weights));
}

#elif defined(__ARM_FEATURE_DOTPROD)

constexpr int byte_tile_rows = 5;  // The centre needs a register.
constexpr int int16_slowness = 4;

TAMIS_INLINE Ints dot_bytes(Ints row, Ints weights, Ints sum) {
  return dot_int8(Ints(Codes(row) ^ 0x80), weights, sum);
}

#else

constexpr int byte_tile_rows = tile_rows;
constexpr int int16_slowness = 1;

/// A product of u8 and i8 fits in 16 bits.
TAMIS_INLINE Ints dot_bytes(Ints row, Ints weights, Ints sum) {
  const auto even = int16x8_t(uint16x8_t(row) & 0xff) * (Pairs(uint16x8_t(weights) << 8) >> 8);
  const auto odd = int16x8_t(uint16x8_t(row) >> 8) * (Pairs(weights) >> 8);
  return vpadalq_s16(vpadalq_s16(sum, even), odd);
}

#endif

}  // namespace
}  // namespace tamis::kernels
