#pragma once

// The elementwise operators on one vector. Each keeps NaN, and is within 2e-6 of the true value, as
// a share of it, wherever the rounding of its argument allows.

#include "kernels/templates/math.h"

namespace tamis::kernels {
namespace {

TAMIS_INLINE Floats negated(Floats x) { return -x; }
TAMIS_INLINE Floats relu(Floats x) { return maximum(Floats{}, x); }
TAMIS_INLINE Floats reciprocal(Floats x) { return 1.0F / x; }

/// Also where the result overflows or is subnormal: there it is the square of its root.
TAMIS_INLINE Floats any_exponential(Floats x) {
  const Ints is_far = absolute(x) > 87.0F;
  const Floats result = exponential(minimum(broadcast(88.0F), is_far ? x * 0.5F : x));
  return result * (is_far ? result : broadcast(1.0F));
}

/// factor * (1 - erf(|x| * slope)), where `square` is that of the slope.
TAMIS_INLINE Floats error_tail(Floats x, float slope = 1, float square = 1, float factor = 1) {
  // A minimax fit of erfc(x) exp(x^2), from 0 to 9.5, within 4e-7 of it.
  const float fit[] = {0.0528908543F * factor, -0.299183253F * factor, 0.507056585F * factor,
                       -0.195977463F * factor, 0.304850345F * factor,  0.174914805F * factor,
                       0.230010915F * factor,  0.225436832F * factor};
  const Floats t = quotient(broadcast(1.0F),
                            multiply_add(absolute(x), broadcast(0.4F * slope), broadcast(1.0F)));
  return t * quick_exponential(x * -square * x) * polynomial(t, fit);
}

TAMIS_INLINE Floats error_function(Floats x) {
  constexpr float taylor[] = {-1.0F / 1320, 1.0F / 216, -1.0F / 42, 0.1F, -1.0F / 3, 1};
  constexpr float two_by_root_pi = 1.12837917F;
  return absolute(x) < 0.5F ? x * two_by_root_pi * polynomial(x * x, taylor)
                            : with_sign_of(x, 1.0F - error_tail(x));
}

TAMIS_INLINE Floats silu(Floats x) { return quotient(x, logistic_divisor(x)); }

TAMIS_INLINE Floats hard_swish(Floats x) { return x * (clamped(x + 3.0F, {0, 6}) * (1.0F / 6)); }

TAMIS_INLINE Floats gelu(Floats x) {
  const Floats tail = error_tail(x, 0.707106781F, 0.5F, 0.5F);
  return x * (x < 0 ? tail : 1.0F - tail);
}

TAMIS_INLINE Floats gelu_tanh(Floats x) {
  constexpr float root_of_eight_by_pi = 1.59576912F;
  return quotient(x, logistic_divisor(x * polynomial(x * x, {0.044715F * root_of_eight_by_pi,
                                                             root_of_eight_by_pi})));
}

/// log((1 + s) / (1 - s)), for s within a third of 0.
TAMIS_INLINE Floats log_of_ratio(Floats s) {
  return s * polynomial(s * s, {2.0F / 13, 2.0F / 11, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2});
}

TAMIS_INLINE Floats logarithm(Floats x) {
  // As integers, since ARMv7 takes a subnormal number for zero.
  const auto given = Ints(x);
  const Ints is_subnormal = given < 0x00800000;
  const Ints bits = Ints(absolute(is_subnormal ? to_floats(given) * 0x1p-125F : x));
  // x = m 2^n, with m between the roots of 1/2 and 2.
  const Ints n = (bits - 0x3f3504f3) >> 23;
  const Floats m = Floats(Bits(bits) - (Bits(n) << 23));
  const Floats result = multiply_add(to_floats(n - (is_subnormal & 24)), broadcast(0.693147181F),
                                     log_of_ratio((m - 1.0F) / (m + 1.0F)));
  const Floats otherwise = Bits(x) << 1 == 0            ? broadcast(-infinity)
                           : given < 0 && x <= infinity ? broadcast(__builtin_nanf(""))
                                                        : x;
  return given > 0 && x < infinity ? result : otherwise;
}

TAMIS_INLINE Floats softplus(Floats x) {
  const Floats small = exponential(-absolute(x));
  return relu(x) + log_of_ratio(small / (small + 2.0F));
}

template <bool Cosine>
TAMIS_INLINE Floats sinusoid(Floats x) {
  // x = k pi + r, where k is whole for the sine and ends in a half for the cosine.
  const Floats half = broadcast(Cosine ? 0.5F : 0);
  const Floats shifted = multiply_add(x, broadcast(0.318309886F), half) + rounding_shift;
  const Floats k = shifted - rounding_shift - half;
  // All but the last piece of pi have so few bits that their products are exact.
  constexpr float pieces[] = {0x1.92p+1F, 0x1.fbp-11F, 0x1.51p-21F, 0x1.0b4612p-33F};
  Floats r = x;
  TAMIS_UNROLL
  for (const float piece : pieces) r = multiply_add(k, broadcast(-piece), r);
  constexpr float taylor[] = {-1.0F / 39916800, 1.0F / 362880, -1.0F / 5040,
                              1.0F / 120,       -1.0F / 6,     1};
  Floats result = Floats(Bits(r * polynomial(r * r, taylor)) ^ Bits(shifted) << 31);

  constexpr float farthest = 30000;
  if (largest_lane(absolute(x) > farthest ? broadcast(1.0F) : Floats{}) == 0) return result;
  for (int lane = 0; lane < lanes; ++lane) {
    if (__builtin_fabsf(x[lane]) > farthest)
      result[lane] = Cosine ? __builtin_cosf(x[lane]) : __builtin_sinf(x[lane]);
  }
  return result;
}

TAMIS_INLINE Floats nearest_whole(Floats x) {
  return absolute(x) < 0x1p23F ? with_sign_of(x, absolute(x) + 0x1p23F - 0x1p23F) : x;
}

TAMIS_INLINE Floats rounded_down(Floats x) {
#if defined(__arm__)
  x = Bits(x) - 0x80000001U < 0x007fffffU ? broadcast(-1.0F) : x;  // It would count as zero.
#endif
  const Floats nearest = nearest_whole(x);
  return nearest > x ? nearest - 1.0F : nearest;
}

TAMIS_INLINE Floats ceiling(Floats x) { return -rounded_down(-x); }

TAMIS_INLINE Floats plus(Floats left, Floats right) { return left + right; }
TAMIS_INLINE Floats minus(Floats left, Floats right) { return left - right; }
TAMIS_INLINE Floats times(Floats left, Floats right) { return left * right; }
TAMIS_INLINE Floats over(Floats left, Floats right) { return left / right; }
TAMIS_INLINE Ints is_equal(Floats left, Floats right) { return left == right; }
TAMIS_INLINE Ints is_less(Floats left, Floats right) { return left < right; }
TAMIS_INLINE Ints is_at_most(Floats left, Floats right) { return left <= right; }

// Unlike `minimum` and `maximum`, these keep a NaN on either side.
TAMIS_INLINE Floats smaller_of(Floats left, Floats right) {
  return left <= infinity ? minimum(left, right) : left;
}
TAMIS_INLINE Floats larger_of(Floats left, Floats right) {
  return left <= infinity ? maximum(left, right) : left;
}

}  // namespace
}  // namespace tamis::kernels
