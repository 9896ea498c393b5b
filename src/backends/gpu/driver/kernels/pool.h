#pragma once

#include "backends/gpu/driver/kernels/block.h"

namespace tamis::gpu {

/// One axis of a window on an image: see `ops::Window`.
struct WindowAxis {
  bool operator==(const WindowAxis&) const = default;

  int64_t pixels = 1;
  int64_t positions = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
};

struct PoolPixels {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      const int64_t position = item / channels;
      const int64_t x = position % across.positions;
      const int64_t y = position / across.positions % down.positions;
      const int64_t image = position / across.positions / down.positions;
      float result = takes_maximum ? -INFINITY : 0;
      each_pixel(down, y, [&](int64_t line) {
        const int64_t first = (image * down.pixels + line) * across.pixels;
        each_pixel(across, x, [&](int64_t pixel) {
          const float value = source[(first + pixel) * channels + item % channels];
          result = takes_maximum ? larger(result, value) : result + value;
        });
      });
      target[item] =
          divisors != nullptr ? result / (divisors[y] * divisors[down.positions + x]) : result;
    });
  }
  bool operator==(const PoolPixels&) const = default;

  template <typename Visit>
  TAMIS_ON_DEVICE static void each_pixel(const WindowAxis& axis, int64_t position,
                                         const Visit& visit) {
    int64_t pixel = position * axis.stride - axis.before;
    for (int64_t tap = 0; tap < axis.taps && pixel < axis.pixels; ++tap, pixel += axis.dilation) {
      if (pixel >= 0) visit(pixel);
    }
  }

  const float* source;
  WindowAxis down;
  WindowAxis across;
  int64_t channels;
  bool takes_maximum;
  /// For a mean: the taps that count at each position down, and then across.
  const float* divisors;
  float* target;
  int64_t count;
};

}  // namespace tamis::gpu
