#pragma once

// Exact products of u8 and i8. Zero points are taken out of the sums afterwards:
// sum (a - x)(w - y) = sum a w - x sum w - y sum (a - x).

#include "kernels/templates/byte_finish.h"
#include "kernels/templates/copy.h"
#include "kernels/templates/product.h"

namespace tamis::kernels {
namespace {

template <>
struct Format<Arithmetic::bytes> : Format<Arithmetic::int16> {
  static constexpr int most_rows = byte_tile_rows;

  static TAMIS_INLINE Sum add(Ints row, Ints weights, Sum sum) {
    return dot_bytes(row, weights, sum);
  }
};

constexpr int32_t four_ones = 0x01010101;

/// The weights' columns lie side by side.
inline void interleave_rows(const uint8_t* weights, int64_t stride, uint8_t flip, int64_t depth,
                            int64_t columns, std::byte* panel) {
  for (int64_t first = 0; first < depth; first += 4, panel += step_bytes) {
    Codes rows[4];
    TAMIS_UNROLL
    for (int row = 0; row < 4; ++row) {
      rows[row] =
          first + row < depth ? load(weights + (first + row) * stride, columns) ^ flip : Codes{};
    }
    Ints words[4];
    interleave(rows, words);
    TAMIS_UNROLL
    for (int vector = 0; vector < tile_vectors; ++vector)
      write(panel + vector * vector_bytes, words[vector]);
  }
}

/// Each column's weights lie in a row, so its words only need to be transposed.
inline void transpose_words(const uint8_t* weights, int64_t step, uint8_t flip, int64_t depth,
                            int64_t columns, std::byte* panel) {
  for (int64_t column = 0; column < panel_width; column += lanes) {
    for_each_codes(depth, [&](int64_t first, int64_t count) {
      Codes flips = {};
      store(reinterpret_cast<uint8_t*>(&flips), broadcast(flip), count);
      Codes square[lanes];
      for (int64_t index = 0; index < lanes; ++index) {
        square[index] = column + index < columns
                            ? load(weights + (column + index) * step + first, count) ^ flips
                            : Codes{};
      }
      transpose_square(reinterpret_cast<const float*>(square), lanes,
                       reinterpret_cast<float*>(panel + first / 4 * step_bytes) + column,
                       panel_width, divided_up(count, 4), lanes);
    });
  }
}

inline void pack_byte_panel(Plane weights, bool are_unsigned, int64_t depth, int64_t segments,
                            int64_t columns, std::byte* panel) {
  const auto* codes = reinterpret_cast<const uint8_t*>(weights.data);
  const uint8_t flip = are_unsigned ? 0x80 : 0;
  weights.step == 1 ? interleave_rows(codes, weights.stride, flip, depth, columns, panel)
                    : transpose_words(codes, weights.step, flip, depth, columns, panel);
  std::byte* const words = panel;
  Ints sums[tile_vectors] = {};
  for (int64_t first = 0; first < depth; first += 4, panel += step_bytes) {
    TAMIS_UNROLL
    for (int vector = 0; vector < tile_vectors; ++vector) {
      sums[vector] = dot_bytes(Ints(broadcast(uint8_t{byte_center + 1})),
                               read<Ints>(panel + vector * vector_bytes), sums[vector]);
    }
  }
  std::memcpy(panel, sums, step_bytes);
  const int64_t steps = divided_up(depth / segments, 4);
  for (int64_t segment = 0; segment < segments; ++segment)
    arrange_steps<Arithmetic::bytes>(words + segment * steps * step_bytes, steps);
}

inline const std::byte* segment_of(const ByteProduct& bytes, int64_t row, int64_t segment) {
  const Product& product = bytes.product;
  return bytes.segment_stride != 0 ? product.left[row] + segment * bytes.segment_stride
                                   : product.left[row * product.segments + segment];
}

/// Of the row's bytes, less the zero point.
inline int32_t centered_row_sum(const ByteProduct& bytes, int64_t row) {
  const Product& product = bytes.product;
  Ints sums = {};
  for (int64_t segment = 0; segment < product.segments; ++segment) {
    const auto* codes = reinterpret_cast<const uint8_t*>(segment_of(bytes, row, segment));
    for_each_codes(product.depth / product.segments, [&](int64_t first, int64_t count) {
      sums = dot_bytes(Ints(load(codes + first, count)), broadcast(four_ones), sums);
      sums += 4 * byte_center;
    });
  }
  auto sum = uint32_t(-bytes.left_zero * product.depth);
  TAMIS_UNROLL
  for (int lane = 0; lane < lanes; ++lane) sum += sums[lane];
  return int32_t(sum);
}

/// The weights' zero points as the panel holds weights.
inline Ints weight_zeros_at(const ByteProduct& product, int64_t column, int64_t count) {
  const auto* zeros = static_cast<const uint8_t*>(product.weight_zeros.values);
  const Ints codes =
      product.weight_zeros.step == 0 ? broadcast(int32_t{*zeros}) : widened(zeros + column, count);
  return (product.weights_are_unsigned ? codes : codes ^ 128) - 128;
}

/// One panel's share of a product. The depth is often small, so all that its tiles have in common
/// is found once, and one call runs many of them.
template <int Vectors>
struct BytePanel {
  BytePanel(const ByteProduct& bytes, const SumFinish& finish, const std::byte* panel,
            int64_t first, int64_t count, const int32_t* sums_of_rows)
      : product(bytes.product),
        weights(panel),
        segment_steps(divided_up(product.depth / product.segments, 4)),
        segment_stride(bytes.segment_stride),
        column(first),
        columns(count),
        row_sums(sums_of_rows),
        finisher(finish, bytes.first_column + first, count) {
    for (int vector = 0; vector < Vectors; ++vector) {
      const int64_t place = vector * lanes;
      const auto sums = read<Ints>(weights + steps() * step_bytes + 4 * place);
      first_sums[vector] =
          finisher.first_sums(wrapped_product(sums, byte_center - bytes.left_zero), vector);
      if (row_sums != nullptr)
        zeros[vector] = -weight_zeros_at(bytes, bytes.first_column + first + place, count - place);
    }
  }

  int64_t steps() const { return product.segments * segment_steps; }

  /// The epilogue of any rows, from memory.
  __attribute__((noinline)) void finish(Ints* sums, int64_t step, int64_t first_row,
                                        int64_t rows) const {
    for (int64_t row = 0; row_sums != nullptr && row < rows; ++row) {
      TAMIS_UNROLL
      for (int vector = 0; vector < Vectors; ++vector) {
        Ints& sum = sums[row * step + vector];
        sum = wrapped_sum(sum, wrapped_product(zeros[vector], row_sums[first_row + row]));
      }
    }
    finisher.write_rows(sums, step, first_row, rows);
    apply_curve(first_row, rows);
  }

  TAMIS_INLINE void apply_curve(int64_t first_row, int64_t rows) const {
    if (product.curve == nullptr) return;
    const int64_t stride = product.output_stride;
    product.curve(product.output + first_row * stride + column, rows, columns, stride);
  }

  const Product& product;
  const std::byte* weights;
  int64_t segment_steps;
  int64_t segment_stride;
  int64_t column;
  int64_t columns;
  const int32_t* row_sums;
  Ints first_sums[Vectors];
  Ints zeros[Vectors];
  SumFinisher<Vectors> finisher;
};

/// Multiplies `tiles` tiles from `row` on, and returns the row after them.
template <int Rows, int Vectors>
__attribute__((noinline)) int64_t multiply_byte_tiles(const BytePanel<Vectors>& panel, int64_t row,
                                                      int64_t tiles, Prefetch& shared_prefetch) {
  const int64_t segments = panel.product.segments;
  const int64_t steps = panel.segment_steps;
  const int64_t stride = panel.segment_stride;
  const int64_t pointers = stride != 0 ? 1 : segments;
  const std::byte* const* left = panel.product.left + row * pointers;
  const Ending ending = panel.row_sums == nullptr ? panel.finisher.ending() : Ending::sums;
  // By lane, unpacking the rows leaves a small core no time for prefetches between the steps.
  constexpr bool prefetches_ahead = by_lane<Arithmetic::bytes> && Rows >= byte_tile_rows;
  Prefetch prefetch = shared_prefetch;
  for (; tiles > 0; --tiles, row += Rows, left += Rows * pointers) {
    if (panel.product.output != nullptr) {
      prefetch_epilogue(panel.product, {row, Rows, 0, panel.column, panel.columns});
    } else if (Vectors == tile_vectors) {
      TAMIS_UNROLL
      for (int index = 0; index < Rows; ++index) panel.finisher.prefetch_row(row + index);
    }
    if constexpr (prefetches_ahead) {
      const std::byte* const end = prefetch.next + panel.steps() * prefetch.stride;
      for (; prefetch.next < end; prefetch.next += line_bytes)
        __builtin_prefetch(prefetch.next, 0, 2);
      prefetch.next = end;
    }
    Ints sums[Rows][Vectors];
    for_each_sum<Rows, Vectors>(
        [&](int index, int vector) { sums[index][vector] = panel.first_sums[vector]; });
    const std::byte* weights = panel.weights;
    const std::byte* rows[Rows];
    for_each_sum<Rows, 1>([&](int index, int) { rows[index] = left[index * pointers]; });
    for (int64_t segment = 1;; ++segment, weights += steps * step_bytes) {
      accumulate<Arithmetic::bytes>(rows, {weights, 0, steps, step_bytes, vector_bytes}, sums, [&] {
        if constexpr (Vectors == 1) return;  // Its loads are what bounds it.
        if constexpr (prefetches_ahead) return;
        __builtin_prefetch(prefetch.next, 0, 2);
        prefetch.next += prefetch.stride;
      });
      if (segment == segments) break;
      if (stride != 0) {
        for_each_sum<Rows, 1>([&](int index, int) { rows[index] += stride; });
      } else {
        for_each_sum<Rows, 1>(
            [&](int index, int) { rows[index] = left[index * segments + segment]; });
      }
    }

    if constexpr (Rows + 1 >= byte_tile_rows) {
      if (ending == Ending::codes) {
        panel.finisher.template write_tile<Ending::codes>(sums, row);
        continue;
      }
      if (ending == Ending::shrunk) {
        panel.finisher.template write_tile<Ending::shrunk>(sums, row);
        continue;
      }
      if (ending == Ending::added_codes) {
        panel.finisher.template write_tile<Ending::added_codes>(sums, row);
        continue;
      }
      if (Vectors == tile_vectors && ending == Ending::floats) {
        panel.finisher.template write_tile<Ending::floats>(sums, row);
        panel.apply_curve(row, Rows);
        continue;
      }
    }
    Ints results[Rows][Vectors];
    for_each_sum<Rows, Vectors>(
        [&](int index, int vector) { results[index][vector] = sums[index][vector]; });
    panel.finish(&results[0][0], Vectors, row, Rows);
  }
  shared_prefetch = prefetch;
  return row;
}

template <int Vectors>
void multiply_byte_panel(const BytePanel<Vectors>& panel, const std::byte* next) {
  const int64_t rows = panel.product.rows;
  const Tiling tiling(rows, panel.columns, Vectors * lanes, byte_tile_rows);
  Prefetch prefetch = {next, least(divided_up(step_bytes, tiling.down), line_bytes)};
  int64_t row = 0;
  if constexpr (Vectors == tile_vectors) {
    for (int64_t taller = 1; taller >= 0; --taller) {
      with_constant<byte_tile_rows>(tiling.height + taller, [&]<int Rows>() {
        row = multiply_byte_tiles<Rows>(
            panel, row, taller == 1 ? tiling.taller : tiling.down - tiling.taller, prefetch);
      });
    }
  } else {
    row = multiply_byte_tiles<narrow_tile_rows>(panel, row, rows / narrow_tile_rows, prefetch);
    row = multiply_byte_tiles<2>(panel, row, (rows - row) / 2, prefetch);
    multiply_byte_tiles<1>(panel, row, rows - row, prefetch);
  }
}

/// Calls `body(panel, next)` with each `BytePanel`, and the weights that will follow it.
template <typename Body>
void for_each_byte_panel(const ByteProduct& bytes, const SumFinish& finish, const Body& body) {
  const Product& product = bytes.product;
  int32_t row_sums[most_byte_rows];
  const bool has_zeros = bytes.weight_zeros.values != nullptr;
  for (int64_t row = 0; has_zeros && row < product.rows; ++row)
    row_sums[row] = centered_row_sum(bytes, row);
  const std::byte* weights = product.panels;
  for (int64_t column = 0; column < product.columns; column += panel_width) {
    const int64_t columns = least(panel_width, product.columns - column);
    with_constant<tile_vectors>(divided_up(columns, lanes), [&]<int Vectors>() {
      const BytePanel<Vectors> panel(bytes, finish, weights, column, columns,
                                     has_zeros ? row_sums : nullptr);
      weights += (panel.steps() + 1) * step_bytes;
      body(panel, column + columns < product.columns ? weights : product.next_panel);
    });
  }
}

inline void multiply_bytes(const ByteProduct& bytes, const SumFinish& finish) {
  for_each_byte_panel(bytes, finish, [](const auto& panel, const std::byte* next) {
    multiply_byte_panel(panel, next);
  });
}

}  // namespace
}  // namespace tamis::kernels
