#pragma once

// The order in which a product visits its tiles: by panel, then by slab, and then down the rows.

#include "kernels/templates/product_tile.h"

namespace tamis::kernels {
namespace {

/// The rows lie far apart, so the hardware would fetch them one miss at a time.
TAMIS_INLINE void prefetch_epilogue(const Product& product, const Tile& tile) {
  for (int64_t row = tile.first_row; row < tile.first_row + tile.rows; ++row) {
    const int64_t first = row * product.output_stride + tile.first_column;
    for (int64_t offset = first; offset < first + tile.columns; offset += line_bytes / 4) {
      __builtin_prefetch(product.output + offset, 1, 2);
      if (product.residual != nullptr) __builtin_prefetch(product.residual + offset, 0, 2);
    }
  }
}

/// How one panel's share of the output is cut into tiles.
struct Tiling {
  /// Wide tiles are of nearly equal height and never padded: an expert often has only a few rows.
  TAMIS_INLINE Tiling(int64_t rows, int64_t columns, int64_t tile_width, int64_t wide_rows)
      : is_wide(tile_width > panel_width - lanes),
        width(tile_width),
        across(is_wide ? 1 : divided_up(columns, tile_width)),
        down(divided_up(rows, is_wide ? wide_rows : narrow_tile_rows)),
        height(is_wide ? rows / down : narrow_tile_rows),
        taller(is_wide ? rows % down : 0) {}

  bool is_wide;
  int64_t width;
  int64_t across;
  int64_t down;
  int64_t height;
  int64_t taller;
};

/// Calls `body(tile, results)` for each tile of a slab. Between them they prefetch as many bytes
/// as the slab has, from `next` on.
template <typename Body>
TAMIS_INLINE void for_each_tile(const Product& product, const Slab& slab, const Tiling& tiling,
                                int64_t first_column, int64_t columns, const std::byte* next,
                                bool prefetches_all, TileResults* results, const Body& body) {
  const bool is_last = slab.end_step == slab.steps;
  const bool is_whole = is_last && slab.first_step == 0;
  const int64_t tiles = tiling.across * tiling.down;
  const int64_t bytes = (slab.end_step - slab.first_step) * step_bytes;
  const int64_t share = (bytes + (is_last ? sizeof(PanelTrailer) : 0)) / tiles;
  Prefetch prefetch = {
      next,
      least(divided_up(step_bytes, tiles * (prefetches_all ? lines_per_step : 1)), line_bytes)};
  // A lone tile reads the weights once, so they may as well go straight to L1, just in time.
  constexpr int64_t lead_bytes = 8 << 10;
  if (tiles == 1 && prefetches_all)
    prefetch.next = slab.panel + slab.first_step * step_bytes + lead_bytes;
  for (int64_t place = 0; place < columns; place += tiling.width) {
    for (int64_t index = 0, row = 0; index < tiling.down; ++index, prefetch.next += share) {
      const Tile tile = {row,
                         least(tiling.height + (index < tiling.taller ? 1 : 0), product.rows - row),
                         place,
                         first_column + place,
                         least(tiling.width, columns - place),
                         prefetch};
      if (is_last && !product.is_output_cached) prefetch_epilogue(product, tile);
      body(tile, results[is_whole ? 0 : index]);
      if (is_last && product.curve != nullptr) {
        product.curve(product.output + row * product.output_stride + tile.first_column, tile.rows,
                      tile.columns, product.output_stride);
      }
      row += tile.rows;
    }
  }
}

template <Arithmetic Kind>
void multiply_slab(const Product& product, const Slab& slab, const Tiling& tiling,
                   int64_t first_column, int64_t columns, const std::byte* next,
                   TileResults* results) {
  const bool prefetches_all = tiling.is_wide && tiling.down < lines_per_step;
  const auto multiply_wide = [&](const Tile& tile, TileResults& own) {
    with_constant<Format<Kind>::most_rows>(tile.rows, [&]<int Rows>() {
      // Many tiles of nearly equal height are nearly full.
      if constexpr (Rows + 1 >= Format<Kind>::most_rows) {
        if (!prefetches_all)
          return multiply_tile<Kind, Rows, tile_vectors, 1>(product, slab, tile, own);
      }
      multiply_tile<Kind, Rows, tile_vectors, lines_per_step>(product, slab, tile, own);
    });
  };
  for_each_tile(
      product, slab, tiling, first_column, columns, next, prefetches_all, results,
      [&](const Tile& tile, TileResults& own) {
        if (tiling.is_wide) return multiply_wide(tile, own);
        if constexpr (Format<Kind>::has_narrow_tiles) {
          with_constant<tile_vectors - 1>(divided_up(tile.columns, lanes), [&]<int Vectors>() {
            if (Vectors > 1 && tile.rows <= narrow_tile_rows / 2) {
              multiply_tile<Kind, narrow_tile_rows / (Vectors > 1 ? 2 : 1), Vectors, 1>(
                  product, slab, tile, own);
            } else {
              multiply_tile<Kind, narrow_tile_rows, Vectors, 1>(product, slab, tile, own);
            }
          });
        }
      });
}

/// A slab, the next one and the rows that meet it must fit into L2 together.
constexpr int64_t most_slab_bytes = 200 << 10;

/// By lane, widening weights of 16 bits takes a seventh or more of the multipliers' time. So for
/// many rows a slab is widened once, into L1, and multiplied as f32. The bits stay the same.
template <Arithmetic Kind>
constexpr bool may_widen = by_lane<Kind> && Format<Kind>::phases == 2;
constexpr int64_t most_widened_steps = (8 << 10) / step_bytes;

constexpr bool is_worth_widening(const Product& product) {
  return product.rows > 2 * tile_rows && product.rows <= most_product_rows;
}

template <Arithmetic Kind>
void multiply_widened_slab(const Product& product, const Slab& slab, const Tiling& tiling,
                           int64_t first_column, int64_t columns, const std::byte* next,
                           TileResults* results) {
  using How = Multiplier<Kind>;
  alignas(line_bytes) std::byte widened[2 * most_widened_steps * step_bytes + sizeof(PanelTrailer)];
  std::byte* target = widened;
  for (int64_t step = slab.first_step; step < slab.end_step; ++step) {
    for_each_sum<2, tile_vectors>([&](int piece, int vector) {
      const std::byte* halves = slab.panel + step * step_bytes + vector * vector_bytes;
      write(target, How::unpack(How::fetch(halves + piece * How::piece_bytes), piece));
      target += vector_bytes;
    });
  }
  write(target, slab.trailer());
  // Where a whole panel would begin that had these steps.
  const uintptr_t origin = reinterpret_cast<uintptr_t>(widened) - 2 * slab.first_step * step_bytes;
  multiply_slab<Arithmetic::f32>(
      product,
      {reinterpret_cast<const std::byte*>(origin),  // NOLINT(performance-no-int-to-ptr)
       2 * slab.steps, 2 * slab.first_step, 2 * slab.end_step, 2 * slab.part_steps,
       slab.first_part},
      tiling, first_column, columns, next, results);
}

template <Arithmetic Kind>
int64_t slab_steps_of(const Product& product, int64_t steps) {
  if (may_widen<Kind> && is_worth_widening(product)) return most_widened_steps;
  constexpr int64_t most_steps = most_slab_bytes / step_bytes;
  if (steps <= most_steps || product.rows > most_product_rows) return steps;
  const int64_t even = divided_up(steps, divided_up(steps, most_steps));
  if constexpr (Format<Kind>::quantized) return rounded_up(even, Format<Kind>::block_steps);
  return by_square<Kind> ? rounded_up(even, 2) : even;
}

/// Its tiles are at most `Vectors` wide.
template <Arithmetic Kind, int Vectors>
void multiply(const Product& product) {
  if (product.rows == 0) return;
  // Only the length of their blocks tells the two apart.
  constexpr Arithmetic tile_kind = Kind == Arithmetic::fine_int16 ? Arithmetic::int16 : Kind;
  const int64_t steps = Format<Kind>::steps(product.depth);
  const int64_t slab_steps = slab_steps_of<Kind>(product, steps);
  int64_t part_steps = greatest(steps / product.segments, 1);
  if constexpr (Format<Kind>::quantized) part_steps = Format<Kind>::block_steps;
  const int64_t panel_size = panel_bytes<Kind>(product.depth);
  const int64_t panel_outputs = product.gate != nullptr ? panel_width / 2 : panel_width;
  const bool may_narrow = Format<Kind>::has_narrow_tiles && product.gate == nullptr;
  TileResults results[divided_up(most_product_rows, Format<Kind>::most_rows) + 1];

  const std::byte* panel = product.panels;
  for (int64_t column = 0; column < product.columns; column += panel_outputs, panel += panel_size) {
    const int64_t columns = least(panel_outputs, product.columns - column);
    const Tiling tiling(product.rows, columns,
                        may_narrow ? least(Vectors * lanes, columns) : panel_width,
                        Format<Kind>::most_rows);
    const std::byte* next_panel = panel + panel_size;
    if (column + columns == product.columns)
      next_panel = product.next_panel != nullptr ? product.next_panel : panel;
    int64_t step = 0;
    do {
      const int64_t end = least(steps, step + slab_steps);
      auto* take_slab = multiply_slab<tile_kind>;
      if constexpr (may_widen<Kind>) {
        if (is_worth_widening(product)) take_slab = multiply_widened_slab<Kind>;
      }
      take_slab(product, {panel, steps, step, end, part_steps, step == 0 ? 0 : step / part_steps},
                tiling, column, columns, end < steps ? panel + end * step_bytes : next_panel,
                results);
      step = end;
    } while (step < steps);
  }
}

template <Arithmetic Kind, int Vectors>
constexpr TileKernel tile_kernel(const char* name) {
  constexpr bool is_wide = Vectors == tile_vectors;
  constexpr int64_t deep = 4 * hadamard_size;
  return {.name = name,
          .rows = is_wide ? Format<Kind>::most_rows : narrow_tile_rows,
          .columns = Vectors * lanes,
          .row_unit = is_wide ? (by_square<multiplied_as<Kind>> ? 2 : 1)
                              : narrow_tile_rows / (Vectors > 1 ? 2 : 1),
          .depth_unit = multiplied_as<Kind> == Arithmetic::int8 ? int8_depth_unit
                                                                : deep / Format<Kind>::steps(deep),
          .column_unit = Format<Kind>::has_narrow_tiles ? lanes : panel_width,
          .multiply = multiply<Kind, Vectors>};
}

template <Arithmetic Kind>
constexpr ProductKernels product_kernels() {
  ProductKernels kernels = {.panel_bytes = panel_bytes<Kind>,
                            .row_bytes = row_bytes<Kind>,
                            .pack_panel = pack_panel<Kind>,
                            .quantize_row = Format<Kind>::quantized ? quantize_row<Kind> : nullptr,
                            .scratch_floats = scratch_floats,
                            .multiply = multiply<Kind, tile_vectors>,
                            .tiles = {tile_kernel<Kind, tile_vectors>("wide")}};
  if constexpr (Format<Kind>::has_narrow_tiles)
    kernels.tiles[1] = tile_kernel<Kind, tile_vectors / 2>("tall");
  return kernels;
}

}  // namespace
}  // namespace tamis::kernels
