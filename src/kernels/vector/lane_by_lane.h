#pragma once

// The ends of rows, for sets of four lanes that have no masks.

namespace tamis::kernels {
namespace {

/// A vector may hold other words than floats, and weights in a file may lie at any address.
using AnyFloat [[gnu::may_alias, gnu::aligned(1)]] = float;

TAMIS_INLINE Floats load_first(const AnyFloat* source, int64_t count) {
  return Floats{count > 0 ? source[0] : 0, count > 1 ? source[1] : 0, count > 2 ? source[2] : 0, 0};
}

TAMIS_INLINE void store_first(AnyFloat* target, Floats values, int64_t count) {
  if (count > 0) target[0] = values[0];
  if (count > 1) target[1] = values[1];
  if (count > 2) target[2] = values[2];
}

}  // namespace
}  // namespace tamis::kernels
