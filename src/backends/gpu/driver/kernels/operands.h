#pragma once

// Kernels that prepare rows and weights for products.

#include "backends/gpu/driver/kernels/arrays.h"

namespace tamis::gpu {

/// An operand's rows are padded with zeros to a multiple of this.
inline constexpr int64_t operand_padding = 64;

/// How a value lies in an operand. A row that is split meets weights that are there twice.
enum class Form { plain, split, twice };

template <typename Element, typename Block>
TAMIS_ON_DEVICE void put_operand(const Block& block, Form form, float value, Element* operand,
                                 int64_t place) {
  const auto rounded = rounded_to<Element>(block, value);
  if constexpr (std::is_same_v<Element, Float16>) {
    if (form != Form::plain) {
      place *= 2;
      operand[place + 1] =
          form == Form::twice ? rounded : block.to_half(value - block.to_float(rounded));
    }
  }
  operand[place] = rounded;
}

/// In f16, each row is first scaled by a power of two, so that its largest value is near the top of
/// the range. Only the 11 bits of the format then matter.
template <typename Element>
struct PackRows {
  int64_t blocks() const { return rows; }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    const int64_t start = starts(block.index);
    const auto value = [&](int64_t index) { return source.at(block, start + index * step); };
    int shift = 0;
    if constexpr (std::is_same_v<Element, Float16>) {
      const float largest = largest_of(block, depth, [&](int64_t at) { return fabsf(value(at)); });
      if (std::isfinite(largest)) shift = 14 - ilogbf(larger(largest, 0x1p-100F));
    }
    const float factor = ldexpf(1, shift);
    const int64_t padded = blocks_for(depth, operand_padding) * operand_padding;
    block.each(padded, [&](int64_t index) {
      put_operand(block, form, index < depth ? value(index) * factor : 0, target,
                  block.index * padded + index);
      if (index == 0) scales[block.index] = 1 / factor;
    });
  }
  bool operator==(const PackRows&) const = default;

  Numbers source;
  Strides starts;
  int64_t step;
  int64_t rows;
  int64_t depth;
  Form form;
  Element* target;
  /// What each row of the target is to be multiplied by.
  float* scales;
};

/// Quantised weights to f32: see `ops::Coding`.
struct DecodeWeights {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      const int64_t column = item / depth;
      const int64_t bit = item % depth * bits;
      const uint8_t* bytes = codes + column * column_bytes + bit / 8;
      const int pair = bytes[0] | (bit % 8 + bits > 8 ? bytes[1] << 8 : 0);
      int code = pair >> bit % 8 & ((1 << bits) - 1);
      if (are_signed && code >= 128) code -= 256;
      const int64_t place = column * blocks_for(depth, group) + item % depth / group;
      target[item] = (static_cast<float>(code) - zeros[has_one_zero ? 0 : place]) * scales[place];
    });
  }
  bool operator==(const DecodeWeights&) const = default;

  const uint8_t* codes;
  int64_t column_bytes;
  int64_t bits;
  bool are_signed;
  int64_t group;
  const float* scales;
  const float* zeros;
  bool has_one_zero;
  int64_t depth;
  float* target;
  int64_t count;
};

}  // namespace tamis::gpu
