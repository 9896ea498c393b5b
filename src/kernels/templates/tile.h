#pragma once

// The inner loop of every product. A tile of sums, rows by vectors, stays in registers, with one
// output in each lane; so each output is summed in order of depth, whatever the tile's shape.
//
// One step takes a 32-bit word of weights for each lane, and with it 1, 2 or 4 values of depth.

#include "kernels/templates/quantize.h"
#include "kernels/templates/tile_steps.h"

namespace tamis::kernels {
namespace {

template <Arithmetic>
struct Format;

template <>
struct Format<Arithmetic::f32> {
  using Sum = Floats;
  static constexpr bool quantized = false;
  static constexpr int most_rows = tile_rows;
  /// For products with few columns. They take long to compile.
  static constexpr bool has_narrow_tiles = true;
  static constexpr int phases = 1;  ///< Words of a row that meet one word of weights.
  static constexpr int64_t steps(int64_t depth) { return depth; }

  static TAMIS_INLINE Ints unpack(Ints weights, int /*phase*/) { return weights; }
  static TAMIS_INLINE Sum add(Ints row, Ints weights, Sum sum) {
    return multiply_add(Floats(row), Floats(weights), sum);
  }
};

template <>
struct Format<Arithmetic::f32_on_bf16> : Format<Arithmetic::f32> {
  static constexpr bool has_narrow_tiles = false;
  static constexpr int phases = 2;
  static constexpr int64_t steps(int64_t depth) { return depth / 2; }

  static TAMIS_INLINE Ints unpack(Ints weights, int phase) {
    return Ints(phase == 0 ? Bits(weights) << 16 : Bits(weights) & 0xffff0000U);
  }
};

/// A vector of words holds the halves of one value of depth, and then those of the next.
template <>
struct Format<Arithmetic::f32_on_f16> : Format<Arithmetic::f32_on_bf16> {};

template <>
struct Format<Arithmetic::int16> {
  using Sum = Ints;
  static constexpr bool quantized = true;
  static constexpr int most_rows = tile_rows;
  static constexpr bool has_narrow_tiles = has_integer_products;
  static constexpr int phases = 1;
  static constexpr int64_t steps(int64_t depth) { return divided_up(depth, 2); }
  /// So many steps share a scale in a row, and an i32 sum.
  static constexpr int64_t block_steps = 160;

  static TAMIS_INLINE Ints unpack(Ints weights, int /*phase*/) { return weights; }
  static TAMIS_INLINE Sum add(Ints row, Ints weights, Sum sum) {
    return dot_int16(row, weights, sum);
  }
};

template <>
struct Format<Arithmetic::fine_int16> : Format<Arithmetic::int16> {
  static constexpr int64_t block_steps = 32;
};

template <>
struct Format<Arithmetic::int8> : Format<Arithmetic::int16> {
  static constexpr int most_rows = int8_tile_rows;
  static constexpr bool has_narrow_tiles = false;
  static constexpr int64_t block_steps = deepest_int8 / 4;
  static constexpr int64_t steps(int64_t depth) { return rounded_up(depth, int8_depth_unit) / 4; }

  static TAMIS_INLINE Sum add(Ints row, Ints weights, Sum sum) {
    return dot_int8(row, weights, sum);
  }
};

/// Whose instructions an arithmetic uses.
template <Arithmetic Kind>
constexpr Arithmetic multiplied_as = Kind == Arithmetic::split_int8 ? Arithmetic::int8 : Kind;

/// A row holds all its high bytes and then its low ones, and a panel the reverse, so that one sweep
/// over both sums the mixed products. Those of two low bytes are left out.
template <>
struct Format<Arithmetic::split_int8> : Format<Arithmetic::int8> {
  static constexpr int64_t block_steps = 2 * Format<Arithmetic::int8>::block_steps;
  static constexpr int64_t steps(int64_t depth) {
    return 2 * Format<Arithmetic::int8>::steps(depth);
  }
};

template <Arithmetic Kind, int Rows, int Vectors, typename EachStep>
TAMIS_INLINE void accumulate_broadcast(const std::byte* const* rows, Weights weights,
                                       typename Format<Kind>::Sum (&sums)[Rows][Vectors],
                                       EachStep each_step) {
  constexpr int phases = Format<Kind>::phases;
  weights.data += weights.first_step * weights.step_stride;
  for (int64_t step = weights.first_step; step < weights.end_step;
       ++step, weights.data += weights.step_stride) {
    each_step();
    TAMIS_UNROLL
    for (int phase = 0; phase < phases; ++phase) {
      Ints words[Vectors];
      TAMIS_UNROLL
      for (int vector = 0; vector < Vectors; ++vector) {
        const std::byte* packed = weights.data + vector * weights.vector_stride;
        words[vector] = Kind == Arithmetic::f32_on_f16
                            ? Ints(load_halves(packed + phase * vector_bytes / 2))
                            : Format<Kind>::unpack(read<Ints>(packed), phase);
      }
      TAMIS_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const Ints value = broadcast(read<int32_t>(rows[row] + (step * phases + phase) * 4));
        TAMIS_UNROLL
        for (int vector = 0; vector < Vectors; ++vector) {
          sums[row][vector] = Format<Kind>::add(value, words[vector], sums[row][vector]);
        }
      }
      // Reloading the weights for the next phase is cheaper than the spills of keeping them.
      if constexpr (phases > 1) asm("" : "+r"(weights.data));
    }
  }
}

/// Adds `rows x weights` to the sums, and calls `each_step` once a step.
template <Arithmetic Kind, int Rows, int Vectors, typename EachStep>
TAMIS_INLINE void accumulate(const std::byte* const* rows, Weights weights,
                             typename Format<Kind>::Sum (&sums)[Rows][Vectors],
                             EachStep each_step) {
  if constexpr (Kind == Arithmetic::split_int8) {
    // It takes its whole depth at once.
    accumulate<Arithmetic::int8>(rows, weights, sums, each_step);
    for_each_sum<Rows, Vectors>(
        [&](int row, int vector) { sums[row][vector] = (sums[row][vector] + 128) >> 8; });
    weights.end_step /= 2;
    weights.data += weights.end_step * weights.step_stride;
    accumulate<Arithmetic::int8>(rows, weights, sums, [] {});
  } else if constexpr (by_lane<Kind>) {
    accumulate_by_lane<Multiplier<Kind>, 4 * Format<Kind>::phases, Rows>(rows, weights, sums,
                                                                         each_step);
  } else if constexpr (by_square<Kind>) {
    accumulate_by_square<Multiplier<Kind>>(rows, weights, sums, each_step);
  } else {
    accumulate_broadcast<Kind>(rows, weights, sums, each_step);
  }
}

TAMIS_INLINE Floats to_floats(Floats sum) { return sum; }

}  // namespace
}  // namespace tamis::kernels
