#pragma once

// See kernels/block_kernels.h for the layout.

#include "kernels/block_kernels.h"
#include "kernels/templates/block_rows.h"
#include "kernels/templates/product.h"

namespace tamis::kernels {
namespace {

/// By lane, the masks take the registers of one row.
constexpr int block_tile_rows = int8_tile_rows - (by_lane<Arithmetic::int8> ? 1 : 0);

template <int CodeBits>
struct Blocks {
  static constexpr int group = CodeBits == 6 ? 16 : 32;
  static constexpr int steps = group / 4;
  static constexpr int64_t code_bytes = panel_width * group * CodeBits / 8;
  /// Where the dot product takes no unsigned operand, whole bytes are stored signed.
  static constexpr bool is_signed = CodeBits == 8 && int8_offset == 0;
  static constexpr int middle = is_signed ? 0 : 1 << (CodeBits - 1);
  using Row = RowGroup<group>;

  static constexpr int64_t record_bytes(bool has_offsets) {
    return (has_offsets ? 4 : 2) * panel_width + code_bytes;
  }

  /// Where the codes of a step lie, or their low bits.
  static constexpr int64_t offset_of(int step) {
    return step / (CodeBits == 8 ? 1 : 2) * step_bytes;
  }

  static TAMIS_INLINE Ints codes_of(Ints fetched, const std::byte* words, int step) {
    if constexpr (CodeBits == 8) return fetched;
    using Octets = uint8_t __attribute__((vector_size(vector_bytes)));
    const Bits low = by_lane<Arithmetic::int8> && step % 2 == 1
                         ? Bits(Octets(fetched) >> 4)
                         : Bits(fetched) >> step % 2 * 4 & 0x0f0f0f0fU;
    if constexpr (CodeBits == 4) return Ints(low);
    constexpr int more = CodeBits - 4;
    const auto high = read<Bits>(words + steps / 2 * step_bytes);
    const Bits moved = step * more < 4 ? high << (4 - step * more) : high >> (step * more - 4);
    return Ints(low | (moved & 0x10101010U * ((1U << more) - 1)));
  }

  static TAMIS_INLINE Ints codes_at(const std::byte* words, int step) {
    return codes_of(read<Ints>(words + offset_of(step)), words, step);
  }

  static TAMIS_INLINE Ints add(Ints codes, Ints row, Ints sum) {
    if constexpr (CodeBits == 4) return dot_nibbles(codes, row, sum);
    return int8_offset != 0 ? dot_int8(codes, row, sum) : dot_int8(row, codes, sum);
  }
};

template <int CodeBits, bool HasOffsets>
int64_t block_panel_bytes(int64_t depth) {
  using Layout = Blocks<CodeBits>;
  return divided_up(depth, Layout::group) * Layout::record_bytes(HasOffsets) + sizeof(PanelTrailer);
}

/// The records of a panel that all tiles take before any goes on.
struct BlockSlab {
  const std::byte* records;
  int64_t first_group;
  int64_t end_group;
  bool has_offsets;
  /// Otherwise one line a step is enough, since many tiles share the work.
  bool prefetches_all;
};

template <int CodeBits>
constexpr int block_lines_per_step =
    divided_up(Blocks<CodeBits>::record_bytes(true), Blocks<CodeBits>::steps* line_bytes);

template <int Locality>
TAMIS_INLINE void prefetch_line(Prefetch& prefetch) {
  __builtin_prefetch(prefetch.next, 0, Locality);
  prefetch.next += prefetch.stride;
}

template <typename Layout, typename How, int Rows>
TAMIS_INLINE void add_group_by_lane(const typename Layout::Row* const (&rows)[Rows], int64_t group,
                                    const std::byte* words, Ints (&sums)[Rows][tile_vectors],
                                    Prefetch& prefetch) {
  TAMIS_UNROLL
  for (int first = 0; first < Layout::steps; first += How::steps) {
    add_pieces<How, How::steps, Rows>(
        sums,
        [&](int row) __attribute__((always_inline)) {
          return How::template row<How::steps>(
              reinterpret_cast<const std::byte*>(rows[row][group].values + 4 * first));
        },
        [&](int step, int vector) __attribute__((always_inline)) {
          // Reloading a word for its next step is cheaper than the spills of keeping it.
          if (vector == 0) asm volatile("" : "+r"(words));
          return How::fetch(words + Layout::offset_of(first + step) + vector * vector_bytes);
        },
        [&](Ints fetched, int step, int vector) __attribute__((always_inline)) {
          return How::made(Layout::codes_of(fetched, words + vector * vector_bytes, first + step));
        },
        [&](int) __attribute__((always_inline)) { prefetch_line<2>(prefetch); });
  }
}

/// Takes `rounding_shift` off a sum, and scales it, with one rounding.
TAMIS_INLINE Floats unshifted(Floats sum, Floats scales) {
#if defined(__FP_FAST_FMAF)
  return multiply_add(sum, scales, scales * -rounding_shift);  // The scales have only 11 bits.
#else
  return (sum - rounding_shift) * scales;
#endif
}

/// The registers hold one group's integers, and the sums of the groups before wait in `results`.
template <int CodeBits, int Rows>
__attribute__((noinline)) void multiply_block_tile(const Product& product, const BlockSlab slab,
                                                   const Tile& tile,
                                                   TileResults& __restrict results) {
  using Layout = Blocks<CodeBits>;
  constexpr bool is_narrow = CodeBits == 4 && sums_nibbles_in_halves;
  const typename Layout::Row* rows[Rows];
  TAMIS_UNROLL
  for (int row = 0; row < Rows; ++row)
    rows[row] = reinterpret_cast<const typename Layout::Row*>(product.left[tile.first_row + row]);
  if (slab.first_group == 0)
    for_each_sum<Rows, tile_vectors>([&](int row, int vector) { results[row][vector] = Floats{}; });

  Prefetch prefetch = tile.prefetch;
  const std::byte* record = slab.records;
  for (int64_t group = slab.first_group; group < slab.end_group; ++group) {
    const std::byte* words = record + (slab.has_offsets ? 4 : 2) * panel_width;
    Ints sums[Rows][tile_vectors];
    for_each_sum<Rows, tile_vectors>([&](int row, int vector) {
      sums[row][vector] = is_narrow ? Ints{} : broadcast(rows[row][group].first_sum);
    });
    const auto add_step = [&](int step) __attribute__((always_inline)) {
      if (slab.prefetches_all) {
        // Memory bounds so few rows, and a core streams a tenth faster straight into L1.
        TAMIS_UNROLL
        for (int line = 0; line < block_lines_per_step<CodeBits>; ++line)
          prefetch_line<3>(prefetch);
      } else {
        prefetch_line<2>(prefetch);
      }
      Ints codes[tile_vectors];
      TAMIS_UNROLL
      for (int vector = 0; vector < tile_vectors; ++vector)
        codes[vector] = Layout::codes_at(words + vector * vector_bytes, step);
      TAMIS_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const Ints values = broadcast(read<int32_t>(rows[row][group].values + 4 * step));
        TAMIS_UNROLL
        for (int vector = 0; vector < tile_vectors; ++vector)
          sums[row][vector] = Layout::add(codes[vector], values, sums[row][vector]);
      }
      // Reloading a word for its next step is cheaper than the spills of keeping it.
      asm volatile("" : "+r"(words));
    };
    if constexpr (by_lane<Arithmetic::int8>) {
      add_group_by_lane<Layout, Multiplier<Arithmetic::int8>>(rows, group, words, sums, prefetch);
    } else if constexpr (CodeBits == 8) {
      // Unrolled, each load strides a whole record, and the core streams a sixth more slowly.
      _Pragma("GCC unroll 1") for (int step = 0; step < Layout::steps; ++step) add_step(step);
    } else {
      TAMIS_UNROLL
      for (int step = 0; step < Layout::steps; ++step) add_step(step);
    }

    TAMIS_UNROLL
    for (int vector = 0; vector < tile_vectors; ++vector) {
      const Floats scales = load_halves(record + 2 * vector * lanes);
      TAMIS_UNROLL
      for (int row = 0; row < Rows; ++row) {
        Ints sum = sums[row][vector];
        if constexpr (is_narrow)
          sum = dot_int16(sum, broadcast(0x00010001), broadcast(rows[row][group].first_sum));
        results[row][vector] =
            multiply_add(unshifted(Floats(sum), scales), broadcast(rows[row][group].scale),
                         results[row][vector]);
      }
    }
    // Nor may the results take the integers' registers.
    if constexpr (2 * Rows > tile_rows) asm volatile("" : : "r"(&results) : "memory");
    if (slab.has_offsets) {
      for_each_sum<Rows, tile_vectors>([&](int row, int vector) {
        results[row][vector] =
            multiply_add(load_halves(record + 2 * (panel_width + vector * lanes)),
                         broadcast(rows[row][group].total), results[row][vector]);
      });
    }
    record = words + Layout::code_bytes;
  }
}

template <int CodeBits, bool HasOffsets>
void multiply_blocks(const Product& product) {
  if (product.rows == 0) return;
  using Layout = Blocks<CodeBits>;
  constexpr int64_t record_bytes = Layout::record_bytes(HasOffsets);
  const int64_t groups = divided_up(product.depth, Layout::group);
  const int64_t slab_groups =
      divided_up(groups, divided_up(groups * record_bytes, most_slab_bytes));
  const int64_t panel_outputs = product.gate != nullptr ? panel_width / 2 : panel_width;
  const Tiling tiling(product.rows, panel_width, panel_width, block_tile_rows);
  const bool prefetches_all = tiling.down < block_lines_per_step<CodeBits>;
  const int64_t stride =
      divided_up(record_bytes, tiling.down * Layout::steps *
                                   (prefetches_all ? block_lines_per_step<CodeBits> : 1));
  TileResults results[divided_up(most_product_rows, block_tile_rows)];

  const std::byte* records = product.panels;
  for (int64_t column = 0; column < product.columns; column += panel_outputs) {
    const int64_t columns = least(panel_outputs, product.columns - column);
    for (int64_t first = 0; first < groups; first += slab_groups) {
      const BlockSlab slab = {records, first, least(first + slab_groups, groups), HasOffsets,
                              prefetches_all};
      const int64_t bytes = (slab.end_group - first) * record_bytes;
      // A lone tile is the only reader, and gains nothing from looking a whole slab ahead.
      const std::byte* next = records + (tiling.down == 1 ? 8192 : bytes);
      records += bytes;
      for (int64_t index = 0, row = 0; index < tiling.down; ++index) {
        const int64_t rows = tiling.height + (index < tiling.taller ? 1 : 0);
        const Tile tile = {row,    rows,    0,
                           column, columns, {next + bytes * index / tiling.down, stride}};
        TileResults& own = results[slab_groups == groups ? 0 : index];
        if (slab.end_group == groups) prefetch_epilogue(product, tile);
        with_constant<block_tile_rows>(rows, [&]<int Rows>() {
          multiply_block_tile<CodeBits, Rows>(product, slab, tile, own);
        });
        if (slab.end_group == groups) finish_tile(product, trailer_of(records, 0), own, tile);
        row += rows;
      }
    }
    records += sizeof(PanelTrailer);
  }
}

}  // namespace
}  // namespace tamis::kernels
