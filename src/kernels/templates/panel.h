#pragma once

// A panel is the weights of one tile's width of columns: [steps, panel_width] words, then a
// trailer.

#include "kernels/templates/tile.h"

namespace tamis::kernels {
namespace {

constexpr int64_t panel_width = tile_vectors * lanes;
constexpr int64_t step_bytes = tile_vectors * vector_bytes;

struct PanelTrailer {
  float scales[panel_width];
  float biases[panel_width];
  int32_t first_sums[panel_width];  ///< Cancels `int8_offset`.
};

inline const PanelTrailer& trailer_of(const std::byte* panel, int64_t steps) {
  return *reinterpret_cast<const PanelTrailer*>(panel + steps * step_bytes);
}

template <Arithmetic Kind>
int64_t panel_bytes(int64_t depth) {
  return Format<Kind>::steps(depth) * step_bytes + sizeof(PanelTrailer);
}

/// Where a quantised row's scales begin.
constexpr int64_t scales_offset(int64_t steps) { return rounded_up(4 * steps, line_bytes); }

template <Arithmetic Kind>
int64_t row_bytes(int64_t depth) {
  if constexpr (Format<Kind>::quantized) {
    const int64_t steps = Format<Kind>::steps(depth);
    return rounded_up(scales_offset(steps) + 4 * divided_up(steps, Format<Kind>::block_steps),
                      line_bytes);
  }
  return 0;
}

inline int64_t scratch_floats(int64_t depth) { return rounded_up(depth, hadamard_size); }

/// Calls `body(first, count)` for each block of an int16 vector.
template <Arithmetic Kind, typename Body>
TAMIS_INLINE void for_each_block(int64_t depth, const Body& body) {
  constexpr int64_t block = 2 * Format<Kind>::block_steps;
  int64_t first = 0;
  for (; first + block <= depth; first += block) body(first, block);
  if (first < depth) body(first, depth - first);
}

template <Arithmetic Kind>
void quantize_row(const float* source, const float* gains, int64_t depth, std::byte* quantized,
                  float* scratch) {
  for_each_vector(depth, [&](int64_t first, int64_t count) {
    store(scratch + first, load(source + first, count) * load(gains + first, count));
  });
  const float* row = scratch;
  auto* scales = reinterpret_cast<float*>(quantized + scales_offset(Format<Kind>::steps(depth)));
  if constexpr (Kind == Arithmetic::int8) {
    *scales = quantize_int8(row, depth, int8_offset, quantized, scratch);
  } else if constexpr (Kind == Arithmetic::split_int8) {
    *scales = quantize_split(row, depth, quantized, quantized + rounded_up(depth, int8_depth_unit),
                             scratch);
  } else if constexpr (Format<Kind>::quantized) {
    for_each_block<Kind>(depth, [&](int64_t first, int64_t count) {
      *scales++ = quantize_int16(row + first, count, int16_row_length, quantized + 2 * first);
    });
  }
}

/// Returns the column's one scale.
template <Arithmetic Kind>
float quantize_column(const float* column, int64_t depth, std::byte* quantized, float* scratch) {
  if constexpr (Kind == Arithmetic::int8)
    return quantize_int8(column, depth, 0, quantized, scratch);
  if constexpr (Kind == Arithmetic::split_int8) {
    return quantize_split(column, depth, quantized + rounded_up(depth, int8_depth_unit), quantized,
                          scratch);
  }
  float factor = infinity;
  for_each_block<Kind>(depth, [&](int64_t first, int64_t count) {
    const float own = int16_factor(column + first, count, int16_column_length);
    if (own < factor || __builtin_isnan(own)) factor = own;
  });
  // A bf16 weight has 8 significant bits. Scaled by a power of two, it is a whole number already
  // unless it comes out below 128, which few do.
  Bits low_bits = {};
  for_each_vector(depth, [&](int64_t first, int64_t count) {
    low_bits |= Bits(load(column + first, count)) & 0xffffU;
  });
  if (largest_lane(to_floats(Ints(low_bits))) == 0 && !__builtin_isnan(factor)) {
    factor = __builtin_bit_cast(float, __builtin_bit_cast(uint32_t, factor) & 0xff800000U);
  }
  return write_int16(column, depth, factor, quantized);
}

/// The bits of an f16 that has exactly this value.
inline uint16_t half_of(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const float magnitude = __builtin_fabsf(value);
  // An exponent keeps its top bit and its low four.
  const uint32_t rest = magnitude < 0x1p-14F ? uint32_t(magnitude * 0x1p24F)
                                             : (bits >> 16 & 0x4000) | (bits >> 13 & 0x3fff);
  return uint16_t((bits >> 16 & 0x8000) | rest);
}

template <Arithmetic Kind>
void pack_panel(const float* columns, const float* biases, int64_t depth, std::byte* panel,
                float* scratch) {
  const int64_t steps = Format<Kind>::steps(depth);
  auto* quantized = reinterpret_cast<std::byte*>(scratch + scratch_floats(depth));
  PanelTrailer trailer = {};
  for (int64_t column = 0; column < panel_width; ++column) {
    const float* values = columns + column * depth;
    trailer.biases[column] = biases[column];
    trailer.scales[column] = 1;
    if constexpr (Format<Kind>::quantized) {
      trailer.scales[column] = quantize_column<Kind>(values, depth, quantized, scratch);
    }
    if constexpr (Kind == Arithmetic::int8 && int8_offset != 0) {
      Ints sums = {};
      for (int64_t step = 0; step < steps; step += lanes) {
        sums = dot_int8(broadcast(0x01010101), read<Ints>(quantized + 4 * step), sums);
      }
      for (int lane = 0; lane < lanes; ++lane)
        trailer.first_sums[column] -= int8_offset * sums[lane];
    }
    if constexpr (Kind == Arithmetic::f32_on_f16) {
      std::byte* halves = panel + column / lanes * vector_bytes + column % lanes * 2;
      for (int64_t index = 0; index < depth; ++index)
        write(halves + index / 2 * step_bytes + index % 2 * vector_bytes / 2,
              half_of(values[index]));
      continue;
    }
    for (int64_t step = 0; step < steps; ++step) {
      uint32_t word = 0;
      if constexpr (Format<Kind>::quantized) {
        word = read<uint32_t>(quantized + 4 * step);
      } else if constexpr (Kind == Arithmetic::f32_on_bf16) {
        word = read<uint32_t>(values + 2 * step) >> 16 | read<uint32_t>(values + 2 * step + 1);
      } else {
        word = read<uint32_t>(values + step);
      }
      write(panel + step * step_bytes + 4 * column, word);
    }
  }
  arrange_steps<multiplied_as<Kind>>(panel, steps);
  write(panel + steps * step_bytes, trailer);
}

inline void decode_panel(const CodedPanel& coded, std::byte* panel) {
  const int bits = int(coded.bits);
  const uint32_t mask = (1U << bits) - 1;
  const uint32_t* words = coded.words;
  const float* block = coded.blocks;
  int shift = 0;
  for (int64_t first = 0; first < coded.depth; first += coded.block, block += 2 * panel_width) {
    Floats scales[tile_vectors];
    Floats zeros[tile_vectors];
    TAMIS_UNROLL
    for (int vector = 0; vector < tile_vectors; ++vector) {
      scales[vector] = load(block + vector * lanes);
      zeros[vector] = load(block + panel_width + vector * lanes);
    }
    for (int64_t left = least(coded.block, coded.depth - first); left > 0; --left) {
      TAMIS_UNROLL
      for (int vector = 0; vector < tile_vectors; ++vector, panel += vector_bytes) {
        const Bits codes = read<Bits>(words + vector * lanes) >> shift & mask;
        write(panel, (to_floats(Ints(codes)) - zeros[vector]) * scales[vector]);
      }
      shift += bits;
      if (shift + bits > 32) {
        shift = 0;
        words += panel_width;
      }
    }
  }
  PanelTrailer trailer = {};
  for (int64_t column = 0; column < panel_width; ++column) {
    trailer.scales[column] = 1;
    trailer.biases[column] = coded.biases[column];
  }
  write(panel, trailer);
}

}  // namespace
}  // namespace tamis::kernels
