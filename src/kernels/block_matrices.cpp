// The part of `MatrixLayout` that packs for kernels/block_kernels.h.

#include <cmath>

#include "base/arithmetic.h"
#include "kernels/block_kernels.h"
#include "kernels/code_reader.h"

namespace tamis::kernels {
namespace {

/// Writes one column into its place in each record of a panel.
class BlockColumnPacker {
 public:
  BlockColumnPacker(const MatrixSource& source, Coding coding, const BlockKernels& kernels,
                    bool has_offsets, int64_t depth, int64_t width)
      : reader_(source, coding),
        coding_(coding),
        kernels_(kernels),
        has_offsets_(has_offsets),
        depth_(depth),
        width_(width),
        codes_(round_up(depth, kernels.group) + 32) {}

  /// Returns the column's own scale, and moves `record` past the last.
  float pack(int64_t column, int64_t place, std::byte*& record) {
    read_codes(column);
    const float unit = unit_of(column);
    for (int64_t first = 0; first < depth_; first += kernels_.group) {
      const int64_t block = first / coding_.block;
      const auto append = [&](auto value) {
        std::memcpy(record + place * sizeof(value), &value, sizeof(value));
        record += width_ * sizeof(value);
      };
      append(Float16(reader_.scale(column, block) / unit));
      if (has_offsets_) append(Float16(offset_of(column, block) / unit));

      uint32_t words[8];
      std::memcpy(words, &codes_[first], sizeof(words));
      const int64_t steps = kernels_.group / 4;
      if (kernels_.bits == 8) {
        std::ranges::for_each(words, append);
        continue;
      }
      constexpr uint32_t low = 0x0f0f0f0f;
      for (int64_t step = 0; step < steps; step += 2)
        append((words[step] & low) | (words[step + 1] & low) << 4);
      if (kernels_.bits == 4) continue;
      uint32_t high = 0;
      for (int64_t step = 0; step < steps; ++step)
        high |= (words[step] >> 4 & low) << step * (kernels_.bits - 4);
      append(high);
    }
    return unit;
  }

 private:
  /// Narrower codes move to the middle of the kernel's range.
  void read_codes(int64_t column) {
    const int64_t bits = coding_.bits;
    const int64_t shift = (1 << (kernels_.bits - 1)) - (1 << (bits - 1)) + kernels_.stored_shift;
    const int64_t per_word = 32 / bits;
    for (int64_t step = 0, first = 0; first < depth_; ++step, first += per_word) {
      uint32_t word = reader_.word(column, step);
      for (int64_t index = 0; index < per_word; ++index, word >>= bits)
        codes_[first + index] = static_cast<uint8_t>((word & ((1U << bits) - 1)) + shift);
    }
  }

  float offset_of(int64_t column, int64_t block) const {
    return (static_cast<float>(1 << (coding_.bits - 1)) - reader_.zero(column, block)) *
           reader_.scale(column, block);
  }

  /// A power of two that brings the scales and offsets to the top of the range of f16.
  float unit_of(int64_t column) const {
    float largest = 0x1p-100F;
    for (int64_t block = 0; block < reader_.blocks(); ++block) {
      largest = std::max(
          {largest, std::abs(reader_.scale(column, block)), std::abs(offset_of(column, block))});
    }
    return std::exp2(std::logb(largest) - 14);
  }

  CodeReader reader_;
  Coding coding_;
  const BlockKernels& kernels_;
  bool has_offsets_;
  int64_t depth_;
  int64_t width_;
  std::vector<uint8_t> codes_;
};

}  // namespace

std::optional<MatrixLayout> MatrixLayout::of_blocks(const Kernels& kernels, int64_t depth,
                                                    int64_t outputs, bool gated, Coding coding,
                                                    std::optional<float> zero) {
  if (!kernels.has_integer_products) return std::nullopt;
  for (const BlockKernels& width : kernels.blocks->widths) {
    if (coding.bits > width.bits || (coding.block % width.group != 0 && coding.block < depth))
      continue;
    const bool has_offsets = zero != static_cast<float>(1 << (coding.bits - 1));
    MatrixLayout layout(kernels, Arithmetic::int8, depth, outputs, gated, coding);
    layout.blocks_ = &width;
    layout.kernels_ = &width.products[has_offsets ? 1 : 0];
    layout.description_ += fmt::format(" blocks {} {}", width.bits, has_offsets);
    return layout;
  }
  return std::nullopt;
}

void MatrixLayout::pack_blocks(const MatrixSource& source, std::span<std::byte> packed) const {
  BlockColumnPacker packer(source, coding_, *blocks_, kernels_ == &blocks_->products[1], depth_,
                           panel_width_);
  std::ranges::fill(packed, std::byte{0});
  for_each_column(source, [&](int64_t panel, int64_t place, int64_t column, float bias) {
    std::byte* end = &packed[panel * panel_bytes()];
    const float unit = packer.pack(column, place, end);
    auto* trailer = reinterpret_cast<float*>(end);
    trailer[place] = unit;
    trailer[panel_width_ + place] = bias;
  });
}

}  // namespace tamis::kernels
