#pragma once

// The table of kernels that each instruction set fills in. This header is compiled with every
// set's flags, so it holds plain data only: see templates/table.cpp.

#include <cstddef>
#include <cstdint>

namespace tamis::kernels {

/// How a product stores its operands, and multiplies them.
enum class Arithmetic {
  f32,
  /// f32 arithmetic on weights stored as bf16. The depth must be even.
  f32_on_bf16,
  /// As `int16`, in blocks of 64 instead of 320: less than half the error, for a tenth more time.
  fine_int16,
  /// In each block of depth, rows and columns are scaled to lengths whose product is below 2^31, so
  /// that by Cauchy-Schwarz no i32 sum overflows.
  int16,
  /// One scale a row and a column, after a Hadamard rotation of both that spreads outliers.
  int8,
  /// As `f32_on_bf16`, on weights stored as f16.
  f32_on_f16,
  /// Both operands are rounded to bf16, and summed in f32. Few instruction sets have it.
  bf16,
  /// As `f32` and `int16`, with two additions in place of every fourth multiplication. They gain
  /// where a core has adders beside its multipliers. Few instruction sets have them.
  paired_f32,
  paired_int16,
  /// As `int8` with 16 bits, in three products of bytes. It is for where int16 is slow.
  split_int8,
  /// Exact sums of a model's own u8 and i8. Its kernels are in `ByteKernels`.
  bytes,
};
/// Those that stand for a product of floats.
inline constexpr int arithmetic_count = 10;
inline constexpr const char* arithmetic_names[arithmetic_count] = {
    "f32",        "f32_on_bf16", "fine_int16", "int16",        "int8",
    "f32_on_f16", "bf16",        "paired_f32", "paired_int16", "split_int8"};
/// Beyond this an int8 sum could overflow.
inline constexpr int64_t deepest_int8 = 65'536;
inline constexpr int64_t hadamard_size = 128;
/// The last block may be half as long.
inline constexpr int64_t int8_depth_unit = hadamard_size / 2;

/// Makes one output of two: `g * sigmoid(slope * g) * (l + offset)`, where `g` is capped at `limit`
/// and `l` is clamped to within it.
struct Gate {
  float slope;
  float limit;
  float offset;
};

/// What a value is clamped to. NaN stays.
struct Limits {
  float least;
  float most;
};

/// Applies an activation function in place.
using Curve = void (*)(float* values, int64_t rows, int64_t count, int64_t stride);

/// With more rows than this, a product cannot keep its weights in L2.
inline constexpr int64_t most_product_rows = 192;

/// output = curve(clamp(gate(left x weights + bias) + residual))
struct Product {
  /// [rows, segments] pointers to f32, or to what `quantize_row` made of a row.
  const std::byte* const* left;
  /// The equal parts in which a row lies, as the patches of an image do. A quantised row has one.
  int64_t segments = 1;
  const std::byte* zeros;  ///< The segment that stands for padding, or null.
  int64_t rows;
  int64_t depth;
  const std::byte* panels;
  const std::byte* next_panel;  ///< What the caller will multiply by next, to prefetch; or null.
  int64_t columns;              ///< Of the output.
  const Gate* gate;             ///< If set, each panel's first half gates its second half.
  const float* residual;        ///< Null, or laid out like the output.
  const Limits* limits;         ///< Or null.
  Curve curve;                  ///< Or null.
  float* output;
  int64_t output_stride;
  bool is_output_cached;
};

/// One way to walk a product. All those of one arithmetic give the same bits.
struct TileKernel {
  const char* name;  ///< Null in a place that has none.
  int64_t rows;
  int64_t columns;
  /// A tile does the work of whole multiples of these.
  int64_t row_unit;
  int64_t depth_unit;
  int64_t column_unit;
  void (*multiply)(const Product& product);
};
inline constexpr int most_tile_kernels = 3;

struct ProductKernels {
  /// The bytes that one panel takes: `Kernels::panel_width` columns, with their scales and biases.
  int64_t (*panel_bytes)(int64_t depth);
  /// The bytes that `quantize_row` writes; 0 if rows are used as they are.
  int64_t (*row_bytes)(int64_t depth);
  /// `columns` is [panel_width, depth]. The scratch holds `2 * scratch_floats(depth)`.
  void (*pack_panel)(const float* columns, const float* biases, int64_t depth, std::byte* panel,
                     float* scratch);
  /// Quantises `row * gains`, and writes the scales after the values. The scratch holds
  /// `scratch_floats(depth)`.
  void (*quantize_row)(const float* row, const float* gains, int64_t depth, std::byte* quantized,
                       float* scratch);
  int64_t (*scratch_floats)(int64_t depth);
  /// The first of `tiles`, which suits every size.
  void (*multiply)(const Product& product);
  TileKernel tiles[most_tile_kernels];
};

/// The weights of one panel as `(code - zero) * scale`.
struct CodedPanel {
  const float* biases;    ///< [panel_width]
  const float* blocks;    ///< [blocks of depth, scales and zeros, panel_width]
  const uint32_t* words;  ///< [steps, panel_width]. Each holds as many of a column's codes as fit.
  int64_t depth;
  int64_t block;
  int64_t bits;
};

/// Consecutive tokens of one sequence.
struct TokenRows {
  const float* data;
  int64_t stride;
  int64_t position;  ///< Of the first.
  int64_t count;
};

/// Attention of the query heads that share one key head, for some tokens of one sequence.
struct Attention {
  TokenRows queries;  ///< [count, heads, head_size]
  TokenRows keys;     ///< [count, head_size]: every key in reach of the queries.
  TokenRows values;   ///< At the same positions as the keys.
  int64_t heads;
  int64_t head_size;
  int64_t before;  ///< A query sees this many keys before its own position,
  int64_t after;   ///< and this many after.
  float scale;
  const float* sinks;  ///< Null, or one logit a head that takes weight and gives nothing.
  float* output;       ///< Laid out like the queries.
};

struct AttentionKernels {
  int64_t (*scratch_bytes)(int64_t keys, int64_t head_size);
  void (*attend)(const Attention& attention, std::byte* scratch);
};

/// In wider bands the int16 attention would leave too few bits to each weight.
inline constexpr int64_t widest_int16_band = 1024;

struct ArrayKernels;
struct BlockTable;
struct ByteKernels;
struct FlashTable;

/// A row's result never depends on the rows that it is computed with.
struct Kernels {
  bool has(Arithmetic arithmetic) const {
    return products[static_cast<int>(arithmetic)].multiply != nullptr;
  }

  const char* name;
  /// False if none of its integer kernels is faster than its f32 ones.
  bool has_integer_products;
  int64_t panel_width;
  ProductKernels products[arithmetic_count];
  AttentionKernels attention_f32;
  /// These, and the int16 kernels of `flash`, are those of f32 where the set has no int16 products.
  AttentionKernels attention_int16;

  void (*rms_norm)(const float* input, const float* weights, int64_t count, float epsilon,
                   float* output);
  /// The biases may be null.
  void (*layer_norm)(const float* input, const float* weights, const float* biases, int64_t count,
                     float epsilon, float* output);
  void (*softmax)(const float* input, int64_t count, float* output);
  void (*log_softmax)(const float* input, int64_t count, float* output);
  /// These two may work in place.
  void (*sigmoid)(const float* input, int64_t count, float* output);
  void (*tanh)(const float* input, int64_t count, float* output);
  /// Turns adjacent pairs of each head. For a pair, `cosines` holds (c, c) and `sines` (-s, s).
  void (*rotate_pairs)(const float* input, int64_t heads, int64_t head_size, const float* cosines,
                       const float* sines, float* output);
  /// The same for one head whose pairs have a value in each half.
  void (*rotate_halves)(const float* input, int64_t head_size, const float* cosines,
                        const float* sines, float* output);
  /// Makes a panel for `Arithmetic::f32`.
  void (*decode_panel)(const CodedPanel& coded, std::byte* panel);
  /// output = the sum, in order, of `weights[i] * rows[selection[i]]`, plus `residual` if set.
  void (*mix_rows)(const float* rows, int64_t width, const int32_t* selection, const float* weights,
                   int64_t count, const float* residual, float* output);

  const ArrayKernels* arrays;
  const BlockTable* blocks;
  const ByteKernels* bytes;
  const FlashTable* flash;
};

}  // namespace tamis::kernels
