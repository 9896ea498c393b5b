#pragma once

// The table of kernels for quantised models, whose activations are u8 and whose sums are exact.
// Like kernels.h, it holds plain data only.

#include "kernels/array_kernels.h"

namespace tamis::kernels {

/// `(code - zero) * scale`, for the codes from `least` to `most`. A scale of 0 means none.
struct CodeScale {
  float scale;
  int32_t zero;
  int32_t least;
  int32_t most;
};

/// Null, or one value for each column of the whole output, or with a step of 0 one for all.
struct PerColumn {
  const void* values;
  int64_t step;
};

/// What becomes of sums of bytes, as `ops::IntegerProduct` defines it.
struct SumFinish {
  enum class Result { sums, floats, codes, fixed_point };

  Result result;
  PerColumn biases;
  PerColumn scales;
  PerColumn shifts;
  Limits limits;
  CodeScale rounding;
  CodeScale addend;
  CodeScale coding;
  bool rounds_twice;
  /// Both are at column 0 of the first row. The residual may be null.
  const std::byte* residual;
  std::byte* output;
  int64_t output_stride;
};

/// A byte panel is [segments, steps, panel_width] words of 4 i8, and then each column's sum. Each
/// segment of a row is read up to the next multiple of 4.
struct ByteProduct {
  /// It has no gate. Its output is that of the `SumFinish` if that has words, and otherwise null.
  Product product;
  int32_t left_zero;
  /// Bytes of the weights' own type; null if all stand for an i8 of 0.
  PerColumn weight_zeros;
  bool weights_are_unsigned;
  int64_t first_column;
  /// If not 0, a row has one pointer, and its segments lie that many bytes apart.
  int64_t segment_stride;
};
inline constexpr int64_t most_strided_segments = 16;
inline constexpr int64_t most_byte_rows = 6 * most_product_rows;

using ByteLine = WindowLineOf<uint8_t>;

/// For each block of `block_channels`, the weights of a depthwise convolution are [layers, groups
/// of 4 lines, taps, channels] words of 4 i8, and then each channel's sum. The layers add up to
/// weights that one byte would not hold.
struct ByteFilters {
  const std::byte* packed;
  int64_t layers;
  int32_t image_zero;
};

/// The same positions of `height` lines, whose results adjoin. `line.lines` has those under each.
struct ByteBand {
  ByteLine line;
  int64_t height;
  /// So many neighbours at a stride of 1 count as one position with all their channels, to fill a
  /// block. It divides the positions, and the filters and the finish repeat as often.
  int64_t fold;
};

/// A depthwise convolution stages the pixels under at most so many positions of a line, and takes
/// several lines at once if theirs fit into so many bytes.
inline constexpr int64_t staged_positions = 32;
inline constexpr int64_t staged_bytes = 16 << 10;

/// Winograd's F(4x4, 3x3) in integers, for weights of i8. Pixels and weights become int16, and each
/// result comes out as 576 times its value, modulo 2^32. That leaves 26 bits, which is exact for so
/// many channels.
inline constexpr int64_t most_winograd_channels = (1 << 25) / (9 * 128 * 128);
inline constexpr int winograd_points = 36;
inline constexpr int16_t winograd_filter_factors[6][3] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                                          {1, 2, 4}, {1, -2, 4},   {0, 0, 6}};

struct ByteTile {
  const uint8_t* pixels[winograd_points];
  int64_t first_position;
  /// Of its results that exist.
  int64_t height;
  int64_t width;
};

/// A panel is [points, pairs of channels, panel_width] words of 2 int16, and then each column's
/// sum.
struct ByteTiles {
  const ByteTile* tiles;
  int64_t count;
  int64_t channels;
  int64_t line_positions;
  int32_t image_zero;
  const std::byte* panels;
  int64_t first_column;
  int64_t columns;
  Curve curve;  ///< Or null.
  /// For each point, `[count, row_bytes]` of pixels and `[count, panel_width]` words of sums.
  std::byte* rows;
  int64_t row_bytes;
  int64_t rows_stride;
  std::byte* sums;
  int64_t sums_stride;
};

struct ByteKernels {
  /// Makes a panel of weights [depth, columns], with a stride or a step of 1. It holds u8 as 128
  /// less. If there are several segments, each must be whole words.
  void (*pack_panel)(Plane weights, bool are_unsigned, int64_t depth, int64_t segments,
                     int64_t columns, std::byte* panel);
  /// Of at most `most_byte_rows`.
  void (*multiply)(const ByteProduct& product, const SumFinish& finish);

  /// Null where it never pays.
  void (*convolve_tiles)(const ByteTiles& tiles, const SumFinish& finish);
  /// How many times as long a product of int16 takes as one of bytes.
  int64_t int16_slowness;

  int64_t block_channels;
  /// The scratch holds `staged_bytes`, and at least `4 * block_channels` for each group of lines
  /// and each staged pixel, with two pixels to spare.
  void (*convolve_channels)(const ByteBand& band, const ByteFilters& filters,
                            const SumFinish& finish, std::byte* scratch);
  void (*pool_maximum)(const ByteLine& line);

  void (*quantize)(const float* input, int64_t count, float scale, int zero, uint8_t* output);
  void (*dequantize)(const uint8_t* input, int64_t count, float scale, int zero, float* output);
  /// Dequantises two inputs, and quantises their sum. It takes no limits from the three scales.
  void (*add)(const uint8_t* left, const uint8_t* right, int64_t count, const CodeScale* scales,
              uint8_t* output);
  /// The least and the greatest of the values and 0. Both are NaN if a value is not finite.
  Limits (*range)(const float* input, int64_t count);
  void (*recenter)(const uint8_t* input, int64_t count, uint8_t* output);
  void (*map)(const uint8_t* table, const uint8_t* input, int64_t count, uint8_t* output);
  /// Makes `width` sums of `count` rows that lie `stride` apart.
  void (*sum)(const uint8_t* input, int64_t count, int64_t stride, int64_t width, int64_t* output);
};

}  // namespace tamis::kernels
