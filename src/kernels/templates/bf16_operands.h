#pragma once

// Rows and panels for `Arithmetic::bf16`. They need no scales, so a product treats them as floats.

#include "kernels/templates/panel.h"
#include "kernels/templates/transpose.h"

#if defined(__x86_64__)
#include "kernels/vector/avx512_bf16.h"
#endif

namespace tamis::kernels {
namespace {

template <>
struct Format<Arithmetic::bf16> : Format<Arithmetic::f32> {
  static constexpr bool has_narrow_tiles = !by_square<Arithmetic::bf16>;
  static constexpr int64_t steps(int64_t depth) { return divided_up(depth, 2); }

  static TAMIS_INLINE Sum add(Ints row, Ints weights, Sum sum) {
    return dot_bf16(row, weights, sum);
  }
};

/// An odd number of lines, so that consecutive rows fall into different sets of the cache.
inline int64_t bf16_row_bytes(int64_t depth) {
  return rounded_up(2 * depth, line_bytes) | line_bytes;
}

/// Of up to two vectors, which `values_at(offset, count)` gives. Zeros follow them.
template <typename ValuesAt>
TAMIS_INLINE Ints bf16_words(int64_t count, const ValuesAt& values_at) {
  return to_bf16(values_at(0, count), count > lanes ? values_at(lanes, count - lanes) : Floats{});
}

inline void round_row_to_bf16(const float* row, const float* gains, int64_t depth,
                              std::byte* rounded, float* /*scratch*/) {
  const auto write_words = [=](int64_t first, int64_t total) __attribute__((always_inline)) {
    write(rounded + 2 * first, bf16_words(total, [=](int64_t offset, int64_t count) {
            return load(row + first + offset, count) * load(gains + first + offset, count);
          }));
  };
  int64_t first = 0;
  for (; first + 2 * lanes <= depth; first += 2 * lanes) write_words(first, 2 * lanes);
  if (first < depth) write_words(first, depth - first);
}

inline void pack_bf16_panel(const float* columns, const float* biases, int64_t depth,
                            std::byte* panel, float* /*scratch*/) {
  const int64_t steps = Format<Arithmetic::bf16>::steps(depth);
  for (int64_t column = 0; column < panel_width; column += lanes) {
    for_each_vector(steps, [&](int64_t step, int64_t step_count) {
      Ints square[lanes];
      for (int64_t index = 0; index < lanes; ++index) {
        const float* values = columns + (column + index) * depth + 2 * step;
        square[index] = bf16_words(depth - 2 * step, [=](int64_t offset, int64_t count) {
          return load(values + offset, count);
        });
      }
      transpose_square(reinterpret_cast<const float*>(square), lanes,
                       reinterpret_cast<float*>(panel + step * step_bytes) + column, panel_width,
                       step_count, lanes);
    });
  }
  arrange_steps<Arithmetic::bf16>(panel, steps);
  PanelTrailer trailer = {};
  for (int64_t column = 0; column < panel_width; ++column) {
    trailer.scales[column] = 1;
    trailer.biases[column] = biases[column];
  }
  write(panel + steps * step_bytes, trailer);
}

}  // namespace
}  // namespace tamis::kernels
