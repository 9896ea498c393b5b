#pragma once

// What the instruction sets without masks for bytes share.

namespace tamis::kernels {
namespace {

/// Without the call that `memcpy` of an unknown count would be. `Most` is a power of two.
template <int Most = vector_bytes>
TAMIS_INLINE void copy_few(void* target, const void* source, int64_t count) {
  int64_t done = 0;
  TAMIS_UNROLL
  for (int size = Most; size > 0; size /= 2) {
    if ((count & size) == 0) continue;
    std::memcpy(static_cast<char*>(target) + done, static_cast<const char*>(source) + done, size);
    done += size;
  }
}

TAMIS_INLINE Codes load_first_codes(const uint8_t* source, int64_t count) {
  Codes codes = {};
  copy_few(&codes, source, count);
  return codes;
}

TAMIS_INLINE void store_first_codes(uint8_t* target, Codes codes, int64_t count) {
  copy_few(target, &codes, count);
}

/// Adding that much leaves no bit for a fraction, so the sum's low bits are the nearest integer.
TAMIS_INLINE Ints nearest_by_adding(Floats values) {
  const Floats shift = broadcast(0x1.8p23F);
  return Ints(minimum(maximum(values, broadcast(-65536.0F)), broadcast(65536.0F)) + shift) -
         Ints(shift);
}

TAMIS_INLINE void look_up(const uint8_t* table, const uint8_t* input, int64_t count,
                          uint8_t* output) {
  for (int64_t index = 0; index < count; ++index) output[index] = table[input[index]];
}

}  // namespace
}  // namespace tamis::kernels
