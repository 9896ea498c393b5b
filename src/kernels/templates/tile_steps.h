#pragma once

// A tile's loop for the multipliers that take a lane or a square: see vector/multiplier.h.

#include "kernels/vector/vector.h"

namespace tamis::kernels {
namespace {

struct Weights {
  const std::byte* data;
  int64_t first_step;
  int64_t end_step;
  int64_t step_stride;
  int64_t vector_stride;
};

template <int Rows, int Vectors, typename Body>
TAMIS_INLINE void for_each_sum(const Body& body) {
  TAMIS_UNROLL
  for (int row = 0; row < Rows; ++row) {
    TAMIS_UNROLL
    for (int vector = 0; vector < Vectors; ++vector) body(row, vector);
  }
}

/// Calls `body.operator()<index>()`, for each index below `Count`.
template <int Count, typename Body>
TAMIS_INLINE void for_each_constant(const Body& body) {
  if constexpr (Count > 0) {
    for_each_constant<Count - 1>(body);
    body.template operator()<Count - 1>();
  }
}

/// Adds `Pieces` pieces of weights by the first lanes of `row_at(row)`. Each vector is fetched
/// while the one before is multiplied, and unpacked once it has arrived, so two registers serve for
/// all.
template <typename How, int Pieces, int Rows, int Vectors, typename Sum>
TAMIS_INLINE void add_pieces(Sum (*sums)[Vectors], const auto& row_at, const auto& fetch,
                             const auto& unpack, const auto& amid) {
  // If they need no unpacking, the last rows arrive while the first are multiplied.
  constexpr int early_rows = How::unpacks_rows ? Rows : least(Rows, 3);
  How::make_room();
  auto fetched = fetch(0, 0);
  decltype(row_at(0)) stored[Rows] = {};
  Ints rows[Rows] = {};
  for_each_sum<early_rows, 1>([&](int row, int) { stored[row] = row_at(row); });
  auto next = unpack(fetched, 0, 0);
  for_each_sum<early_rows, 1>([&](int row, int) { rows[row] = How::unpack_row(stored[row]); });

  for_each_constant<Pieces>([&]<int Piece>() __attribute__((always_inline)) {
    constexpr int lane = Piece * How::uses;
    TAMIS_UNROLL
    for (int vector = 0; vector < Vectors; ++vector) {
      const auto weights = next;
      const int next_piece = Piece + (vector + 1) / Vectors;
      const int next_vector = (vector + 1) % Vectors;
      if (next_piece < Pieces) fetched = fetch(next_piece, next_vector);
      TAMIS_UNROLL
      for (int row = 0; row < Rows; ++row) {
        sums[row][vector] = How::template add<lane>(rows[row], weights, sums[row][vector]);
        if constexpr (Piece == 0 && early_rows < Rows) {
          if (vector == 0 && row + early_rows < Rows)
            rows[row + early_rows] = How::unpack_row(row_at(row + early_rows));
        }
        if (vector == Vectors / 2 && row == Rows / 3) amid(Piece);
        if (row == Rows / 2 && next_piece < Pieces) next = unpack(fetched, next_piece, next_vector);
      }
      if constexpr (How::uses == 2) {
        TAMIS_UNROLL
        for (int row = 0; row < Rows; ++row)
          sums[row][vector] = How::template add<lane + 1>(rows[row], weights, sums[row][vector]);
      }
    }
  });
}

/// A step takes `RowBytes` of each row.
template <typename How, int RowBytes, int Rows, int Vectors, typename Sum>
TAMIS_INLINE void accumulate_by_lane(const std::byte* const* rows, Weights weights,
                                     Sum (*sums)[Vectors], const auto& each_step) {
  if constexpr (Rows * (Vectors + 1) > tile_rows * (tile_vectors + 1)) {
    // A tall tile's rows would not fit into the registers beside its sums.
    accumulate_by_lane<How, RowBytes, Rows / 2>(rows, weights, sums, each_step);
    accumulate_by_lane<How, RowBytes, Rows - Rows / 2>(rows + Rows / 2, weights, sums + Rows / 2,
                                                       [] {});
  } else {
    // Any stride then takes one addition for each vector, and a load its place from two registers.
    const std::byte* columns[Vectors];
    TAMIS_UNROLL
    for (int vector = 0; vector < Vectors; ++vector) {
      columns[vector] =
          weights.data + weights.first_step * weights.step_stride + vector * weights.vector_stride;
    }
    ptrdiff_t places[How::steps * How::pieces];
    TAMIS_UNROLL
    for (int piece = 0; piece < How::steps * How::pieces; ++piece) {
      places[piece] = How::in_register(ptrdiff_t(piece / How::pieces * weights.step_stride +
                                                 piece % How::pieces * How::piece_bytes));
    }
    auto offset = ptrdiff_t(weights.first_step * RowBytes);
    const auto take = [&]<int Steps>() __attribute__((always_inline)) {
      add_pieces<How, Steps * How::pieces, Rows>(
          sums,
          [&](int row) __attribute__((always_inline)) {
            return How::template row<Steps>(rows[row] + offset);
          },
          [&](int piece, int vector) __attribute__((always_inline)) {
            return How::fetch(columns[vector] + places[piece]);
          },
          [](auto fetched, int piece, int)
              __attribute__((always_inline)) { return How::unpack(fetched, piece % How::pieces); },
          [&](int piece) __attribute__((always_inline)) {
            if (piece % How::pieces == 0) each_step();
          });
      TAMIS_UNROLL
      for (const std::byte*& column : columns)
        column = How::in_register(column + Steps * weights.step_stride);
      offset += Steps * RowBytes;
    };
    const auto end = ptrdiff_t(weights.end_step * RowBytes);  // Each take moves the offset on.
    while (offset <= end - How::steps * RowBytes) take.template operator()<How::steps>();
    while (offset < end) take.template operator()<1>();  // NOLINT(bugprone-infinite-loop)
  }
}

/// The first or the second lanes of both, taken `Size` at a time and in turn.
template <int Size, int Half, typename Vector>
TAMIS_INLINE Vector zipped(Vector left, Vector right) {
  return [=]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(
        left, right,
        (Half * lanes / 2 + Lane / (2 * Size) * Size + Lane % Size + Lane / Size % 2 * lanes)...);
  }(std::make_integer_sequence<int, lanes>());
}

/// Of each two rows, the first vector then holds the square of the first two columns, and the
/// second that of the others. Doing it again undoes it.
template <int Rows, int Vectors, typename Sum>
TAMIS_INLINE void exchange_halves(Sum (&sums)[Rows][Vectors]) {
  for_each_sum<Rows / 2, Vectors>([&](int pair, int vector) {
    const Sum upper = sums[2 * pair][vector];
    const Sum lower = sums[2 * pair + 1][vector];
    sums[2 * pair][vector] = zipped<2, 0>(upper, lower);
    sums[2 * pair + 1][vector] = zipped<2, 1>(upper, lower);
  });
}

/// The first step must be even. `columns_at(vector, half)` are two columns' words of two steps.
template <typename How, int Rows, int Vectors, typename Sum>
TAMIS_INLINE void accumulate_by_square(const std::byte* const* rows, Weights weights,
                                       Sum (&sums)[Rows][Vectors], const auto& each_step) {
  using Halves [[gnu::vector_size(16)]] = int64_t;
  const auto add = [&](const auto& row_at, const auto& columns_at) __attribute__((always_inline)) {
    Ints pairs[(Rows + 1) / 2];
    TAMIS_UNROLL
    for (int row = 0; row < Rows; row += 2)
      pairs[row / 2] = Ints(Halves{row_at(row), row + 1 < Rows ? row_at(row + 1) : 0});
    Ints next = columns_at(0, 0);
    TAMIS_UNROLL
    for (int index = 0; index < 2 * Vectors; ++index) {
      const int vector = index / 2;
      const Ints columns = next;
      if (index + 1 < 2 * Vectors) next = columns_at((index + 1) / 2, (index + 1) % 2);
      TAMIS_UNROLL
      for (int row = index % 2; row < Rows / 2 * 2; row += 2)
        sums[row][vector] = How::add(pairs[row / 2], columns, sums[row][vector]);
      if constexpr (Rows % 2 == 1) {
        // With a row of zeros below it and then above it, a lone row fills a plain vector.
        const Ints lone = index % 2 == 0 ? pairs[Rows / 2] : zipped<2, 0>(Ints{}, pairs[Rows / 2]);
        sums[Rows - 1][vector] = How::add(lone, columns, sums[Rows - 1][vector]);
      }
    }
  };

  exchange_halves(sums);
  const std::byte* data = weights.data + weights.first_step * weights.step_stride;
  int64_t step = weights.first_step;
  for (; step + 1 < weights.end_step; step += 2, data += 2 * weights.step_stride) {
    add([&](int row) { return read<int64_t>(rows[row] + 4 * step); },
        [&](int vector, int half) __attribute__((always_inline)) {
          if (vector == 0) each_step();
          return How::fetch(data + half * weights.step_stride + vector * weights.vector_stride);
        });
  }
  if (step < weights.end_step) {
    add([&](int row) { return int64_t{read<uint32_t>(rows[row] + 4 * step)}; },
        [&](int vector, int half) __attribute__((always_inline)) {
          const Ints words = How::fetch(data + vector * weights.vector_stride);
          return half == 0 ? zipped<1, 0>(words, Ints{}) : zipped<1, 1>(words, Ints{});
        });
  }
  exchange_halves(sums);
}

/// Puts the words of so many steps of a panel into the order that the multiplier reads.
template <Arithmetic Kind>
TAMIS_INLINE void arrange_steps(std::byte* words, int64_t steps) {
  constexpr int64_t stride = tile_vectors * vector_bytes;
  if constexpr (by_lane<Kind>) {
    for (const std::byte* end = words + steps * stride; words < end; words += vector_bytes)
      write(words, Multiplier<Kind>::arranged(read<Ints>(words)));
  } else if constexpr (by_square<Kind>) {
    for (; steps >= 2; steps -= 2, words += stride) {
      for (int vector = 0; vector < tile_vectors; ++vector, words += vector_bytes) {
        const auto first = read<Ints>(words);
        const auto second = read<Ints>(words + stride);
        write(words, zipped<1, 0>(first, second));
        write(words + stride, zipped<1, 1>(first, second));
      }
    }
  }
}

}  // namespace
}  // namespace tamis::kernels
