#pragma once

#include "kernels/kernels.h"
#include "kernels/vector/vector.h"

namespace tamis::kernels {
namespace {

/// Adding this to a float rounds it, and leaves the integer in the low 22 bits.
constexpr float rounding_shift = 0x1.8p23F;

/// For x up to 88; within 3e-7 of the true value, and exactly 0 below -88.
TAMIS_INLINE Floats exponential(Floats x) {
  x = maximum(broadcast(-88.0F), x);
  // x = n ln 2 + r. The low bits of `shifted` are the biased exponent of 2^n.
  const Floats shift = broadcast(rounding_shift + 127);
  const Floats shifted = multiply_add(x, broadcast(1.44269504F), shift);
  const Floats n = shifted - shift;
  Floats r = multiply_add(n, broadcast(-0.693359375F), x);  // Few bits, so the product is exact.
  r = multiply_add(n, broadcast(2.12194440e-4F), r);

  constexpr float taylor[] = {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1};
  Floats series = broadcast(1.0F / 720);
  TAMIS_UNROLL
  for (const float coefficient : taylor) series = multiply_add(series, r, broadcast(coefficient));
  return series * Floats(Bits(shifted) << 23);
}

/// The coefficients go from the highest power down.
template <int Count>
TAMIS_INLINE Floats polynomial(Floats x, const float (&coefficients)[Count]) {
  Floats sum = broadcast(coefficients[0]);
  TAMIS_UNROLL
  for (int index = 1; index < Count; ++index)
    sum = multiply_add(sum, x, broadcast(coefficients[index]));
  return sum;
}

/// For x up to 88, in fewer steps. It errs as if x had been rounded once more, and by 1e-4 if
/// `Coarse`. It is exactly 1 at 0, and exactly 0 below -88.
template <bool Coarse = false>
TAMIS_INLINE Floats quick_exponential(Floats x) {
  // Minimax fits of 2^r from -1/2 to 1/2.
  constexpr float coarse[] = {0.0550089309F, 0.242210969F, 0.693282928F, 1};
  constexpr float fine[] = {0.00132647272F, 0.00967151281F, 0.0555073374F,
                            0.240222421F,   0.693146978F,   1};
  const Floats log2_of_e = broadcast(1.44269504F);
  const Floats shift = broadcast(rounding_shift + 127);
  x = maximum(broadcast(-88.0F), x);
  const Floats shifted = multiply_add(x, log2_of_e, shift);
  const Floats r = multiply_add(x, log2_of_e, shift - shifted);
  return (Coarse ? polynomial(r, coarse) : polynomial(r, fine)) * Floats(Bits(shifted) << 23);
}

TAMIS_INLINE Floats with_sign_of(Floats sign, Floats magnitude) {
  return Floats((Bits(sign) & 0x80000000U) | Bits(magnitude));
}

/// 1 + exp(-x). At the cap the exponent's bits are those of infinity.
TAMIS_INLINE Floats logistic_divisor(Floats x) {
  x = minimum(broadcast(89.0F), -x);
#if defined(__FP_FAST_FMAF)
  return 1.0F + quick_exponential(x);
#else
  return 1.0F + exponential(x);
#endif
}

TAMIS_INLINE Floats sigmoid(Floats x) { return quotient(broadcast(1.0F), logistic_divisor(x)); }

TAMIS_INLINE Floats hyperbolic_tangent(Floats x) {
  constexpr float taylor[] = {62.0F / 2835, -17.0F / 315, 2.0F / 15, -1.0F / 3, 1};
  const Floats decay = exponential(absolute(x) * -2.0F);
  return absolute(x) < 0.3F ? x * polynomial(x * x, taylor)
                            : with_sign_of(x, quotient(1.0F - decay, 1.0F + decay));
}

TAMIS_INLINE Floats clamped(Floats x, Limits limits) {
  return minimum(broadcast(limits.most), maximum(broadcast(limits.least), x));
}

TAMIS_INLINE Floats gated(const Gate& gate, Floats opening, Floats linear) {
  const Floats limit = broadcast(gate.limit);
  opening = minimum(limit, opening);
  linear = maximum(-limit, minimum(limit, linear));
  // The cap keeps a closed gate's output out of the subnormal range, where arithmetic is slow.
  const Floats closing = exponential(minimum(broadcast(60.0F), opening * -gate.slope));
  return quotient(opening * (linear + gate.offset), 1.0F + closing);
}

}  // namespace
}  // namespace tamis::kernels
