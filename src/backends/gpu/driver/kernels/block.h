#pragma once

// A kernel is a struct of its arguments, with `blocks()` and `run(block)`. All threads of a block
// go through `run` together, and share out work only through the block, so that one source serves
// CUDA (backends/cuda/block.cuh) and the tests' device in host memory. A `Block` gives:
//
//   index                          its number
//   shared<Type>()                 its own memory, uninitialised: the kernel's `Shared`
//   each(count, body)              calls `body(item)` for each item, in any order
//   fold(count, term, combine, identity)      combines `term(item)` of all items
//   fetch(shared, global)          within `each`, starts to copy 16 aligned bytes
//   await()                        completes those copies
//   increment(counter)             within `each`, atomically, and gives the value before
//   Tile<Element, Rows, Columns>   sums in registers, with `add(left, right, used_rows)` of
//                                  left x transposed right, and `store(sums)`
//   to_half(value), to_float(half)
//
// Each call ends for all threads before the next begins. Between them, a kernel writes no memory,
// and reads none that it writes.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "base/element_type.h"

#ifdef __CUDACC__
#define TAMIS_ON_DEVICE __device__
#else
#define TAMIS_ON_DEVICE
#endif

namespace tamis::gpu {

inline constexpr int block_threads = 256;
inline constexpr int fetch_bytes = 16;
inline constexpr float largest_half = 65504;
/// What each GPU since Ampere gives one block.
inline constexpr size_t most_shared_bytes = 99 << 10;

/// A matrix in shared memory. The padding spreads its rows over the banks.
template <typename Element, int Rows, int Columns>
struct alignas(32) Panel {
  Element at[Rows][Columns + fetch_bytes / sizeof(Element)];
};

/// Lets a kernel fail its pass.
struct Alarm {
  TAMIS_ON_DEVICE void raise() const { *word = number; }
  bool operator==(const Alarm&) const = default;

  int32_t* word;
  int32_t number;
};

constexpr int64_t blocks_for(int64_t items, int64_t per_block = block_threads) {
  return (items + per_block - 1) / per_block;
}

/// For a kernel of `blocks_for(count)` blocks, with one item a thread.
template <typename Block, typename Body>
TAMIS_ON_DEVICE void each_item(Block& block, int64_t count, const Body& body) {
  block.each(block_threads, [&](int64_t thread) {
    const int64_t item = block.index * block_threads + thread;
    if (item < count) body(item);
  });
}

/// NaN wins these.
TAMIS_ON_DEVICE inline float larger(float left, float right) {
  return left > right || std::isnan(left) ? left : right;
}
TAMIS_ON_DEVICE inline float smaller(float left, float right) { return -larger(-left, -right); }

template <typename Block, typename Term>
TAMIS_ON_DEVICE float sum_of(Block& block, int64_t count, const Term& term) {
  return block.fold(count, term, [](float left, float right) { return left + right; }, 0.0F);
}

template <typename Block, typename Term>
TAMIS_ON_DEVICE float largest_of(Block& block, int64_t count, const Term& term) {
  return block.fold(
      count, term, [](float left, float right) { return larger(left, right); }, -INFINITY);
}

/// To an operand of a product: f32 or f16.
template <typename Element, typename Block>
TAMIS_ON_DEVICE Element rounded_to(const Block& block, float value) {
  if constexpr (std::is_same_v<Element, float>) {
    return value;
  } else {
    return block.to_half(value);
  }
}

}  // namespace tamis::gpu
