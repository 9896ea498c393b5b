#include "ops/language/blocks.h"

#include <array>
#include <cmath>
#include <cstring>

#include "base/arithmetic.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

/// A weight is `scale * code + minimum`. Without minimums, the middle code stands for 0.
struct BlockLayout {
  BlockSize size;
  Coding coding;
  bool has_minimums;
};

constexpr std::string_view block_names[] = {"q4_0", "q4_1", "q5_0", "q5_1",
                                            "q8_0", "q4_k", "q5_k", "q6_k"};
constexpr BlockLayout block_layouts[] = {
    {{32, 18}, {4, 32}, false},  {{32, 20}, {4, 32}, true},    {{32, 22}, {5, 32}, false},
    {{32, 24}, {5, 32}, true},   {{32, 34}, {8, 32}, false},   {{256, 144}, {4, 32}, true},
    {{256, 176}, {5, 32}, true}, {{256, 210}, {6, 16}, false},
};

const BlockLayout& layout_of(BlockFormat format) { return block_layouts[static_cast<int>(format)]; }

using BlockCodes = std::array<uint8_t, 256>;

/// Each run of `Run` bytes holds that many codes in its low halves, and the next in its high ones.
template <int Run>
void split_nibbles(const uint8_t* __restrict bytes, int count, uint8_t* __restrict codes) {
  for (int first = 0; first < count; first += 2 * Run) {
    for (int index = 0; index < Run; ++index) {
      codes[first + index] = bytes[first / 2 + index] & 15;
      codes[first + Run + index] = bytes[first / 2 + index] >> 4;
    }
  }
}

BlockCodes codes_of(BlockFormat format, const uint8_t* block) {
  using enum BlockFormat;
  const uint8_t* end = block + layout_of(format).size.bytes;
  BlockCodes codes;
  if (format == q8_0) {
    for (int index = 0; index < 32; ++index) codes[index] = block[2 + index] ^ 128;
  } else if (format == q6_k) {
    split_nibbles<64>(block, 256, codes.data());
    for (int index = 0; index < 256; ++index)
      codes[index] |= (block[128 + index / 128 * 32 + index % 32] >> index / 32 % 4 * 2 & 3) << 4;
  } else if (format == q4_k || format == q5_k) {
    split_nibbles<32>(end - 128, 256, codes.data());
    for (int index = 0; format == q5_k && index < 256; ++index)
      codes[index] |= (block[16 + index % 32] >> index / 32 & 1) << 4;
  } else {
    split_nibbles<16>(end - 16, 32, codes.data());
    for (int index = 0; (format == q5_0 || format == q5_1) && index < 32; ++index)
      codes[index] |= (end[index / 8 - 20] >> index % 8 & 1) << 4;
  }
  return codes;
}

struct GroupScale {
  float scale;
  float zero;
};

GroupScale scale_of(BlockFormat format, const uint8_t* block, int64_t group) {
  const auto half = [&](int offset) {
    return static_cast<float>(
        std::bit_cast<Float16>(static_cast<uint16_t>(block[offset] | block[offset + 1] << 8)));
  };
  const BlockLayout& layout = layout_of(format);
  const auto middle = static_cast<float>(1 << (layout.coding.bits - 1));
  if (format == BlockFormat::q6_k)
    return {half(208) * static_cast<int8_t>(block[192 + group]), middle};
  float scale = half(0);
  if (!layout.has_minimums) return {scale, middle};
  float minimum = half(2);
  if (layout.size.values == 256) {
    // Six bits each. The last four groups keep their top two in the bytes of the first four.
    const uint8_t* six = block + 4 + group % 4;
    scale *= group < 4 ? six[0] & 63 : (six[8] & 15) | (six[0] >> 6) << 4;
    minimum *= -(group < 4 ? six[4] & 63 : six[8] >> 4 | (six[4] >> 6) << 4);
  }
  // Beside so large a zero point the codes vanish, and all weights are the minimum.
  if (scale == 0) return {minimum * 0x1p-32F, -0x1p32F};
  return {scale, -minimum / scale};
}

/// Lays `count` codes, a multiple of 8, end to end.
std::byte* write_codes(const uint8_t* codes, int64_t count, int64_t bits, std::byte* target) {
  if (bits == 8) return std::copy_n(reinterpret_cast<const std::byte*>(codes), count, target);
  for (int64_t first = 0; first < count; first += 8) {
    uint64_t word = 0;
    for (int index = 0; index < 8; ++index) word |= uint64_t{codes[first + index]} << index * bits;
    for (int64_t byte = 0; byte < bits; ++byte)
      *target++ = static_cast<std::byte>(word >> 8 * byte);
  }
  return target;
}

template <typename Visitor>
void for_each_stored_block(const Tensor& blocks, BlockFormat format, const Visitor& visit) {
  const auto bytes = blocks.values<uint8_t>();
  for (size_t first = 0; first < bytes.size(); first += layout_of(format).size.bytes)
    visit(&bytes[first]);
}

/// A deferred tensor, whose bytes `fill(source, target)` writes.
template <typename Fill>
Tensor made_of(const Tensor& source, ElementType type, const Shape& shape, std::string recipe,
               Fill fill) {
  return Tensor::deferred(type, shape, std::move(recipe), {source},
                          [=](std::span<const Tensor> sources) {
                            Tensor result = Tensor::uninitialized(type, shape);
                            fill(sources[0], result);
                            return result;
                          });
}

Tensor middle_code(int64_t bits) {
  return Tensor::of<float>({}, {static_cast<float>(1 << (bits - 1))});
}

constexpr int64_t rounded_group = 32;

/// Calls `visit(values, scale)` for each group of each row, the last padded with zeros. The value
/// of the largest magnitude gets the lowest code, since that has no positive twin.
template <typename Visitor>
void for_each_group(const Tensor& weights, int bits, const Visitor& visit) {
  const int64_t depth = weights.dimension(1);
  std::vector<float> row(round_up(depth, rounded_group));
  for (int64_t column = 0; column < weights.dimension(0); ++column) {
    Tensor::view(ElementType::f32, {depth}, row.data()).assign(weights.rows(column, 1));
    for (size_t first = 0; first < row.size(); first += rounded_group) {
      float least = 0;
      float most = 0;
      float spoiled = 0;  // NaN if a weight is not finite.
      for (const float value : std::span(row).subspan(first, rounded_group)) {
        least = std::min(least, value);
        most = std::max(most, value);
        spoiled += 0 * value;
      }
      visit(&row[first], (most > -least ? -most : -least) / (1 << (bits - 1)) + spoiled);
    }
  }
}

}  // namespace

BlockSize size_of_block(BlockFormat format) { return layout_of(format).size; }

AttributeList DecodeBlocks::describe() const {
  return {{"format", Attribute::Choice(format, block_names)}};
}

std::vector<Fact> DecodeBlocks::infer(const Facts& inputs) const {
  require(inputs[0].type == ElementType::u8 && inputs[0].rank() >= 1, "expected rows of u8");
  const auto [values, bytes] = size_of_block(format);
  Dimensions shape = inputs[0].shape;
  const Dimension blocks = quotient(shape.back(), bytes);
  inputs.unify(blocks * bytes, shape.back(), "the rows must hold whole blocks");
  shape.back() = blocks * values;
  return {{ElementType::f32, shape}};
}

void DecodeBlocks::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const BlockLayout& layout = layout_of(format);
  float* weight = outputs[0].values<float>().data();
  for_each_stored_block(inputs[0], format, [&](const uint8_t* block) {
    const BlockCodes codes = codes_of(format, block);
    for (int64_t first = 0; first < layout.size.values; first += layout.coding.block) {
      const auto [scale, zero] = scale_of(format, block, first / layout.coding.block);
      for (const float code : std::span(codes).subspan(first, layout.coding.block))
        *weight++ = (code - zero) * scale;
    }
  });
}

std::optional<Reach> DecodeBlocks::reach(size_t, const Fact& fact) const {
  return along_last_axis(fact);
}

CodedWeights CodedWeights::of_blocks(const Tensor& blocks, BlockFormat format) {
  const BlockLayout& layout = layout_of(format);
  const std::string name(block_names[static_cast<int>(format)]);
  const int64_t columns = blocks.dimension(0);
  const int64_t depth = blocks.dimension(1) / layout.size.bytes * layout.size.values;

  const auto write_all_codes = [format, layout](const Tensor& source, Tensor& result) {
    std::byte* target = result.data();
    for_each_stored_block(source, format, [&](const uint8_t* block) {
      target = write_codes(codes_of(format, block).data(), layout.size.values, layout.coding.bits,
                           target);
    });
  };
  const auto of_groups = [&](const char* role, float GroupScale::* member) {
    return made_of(blocks, ElementType::f32, {columns, depth / layout.coding.block}, name + role,
                   [format, layout, member](const Tensor& source, Tensor& result) {
                     float* target = result.values<float>().data();
                     const int64_t groups = layout.size.values / layout.coding.block;
                     for_each_stored_block(source, format, [&](const uint8_t* block) {
                       for (int64_t group = 0; group < groups; ++group)
                         *target++ = scale_of(format, block, group).*member;
                     });
                   });
  };
  return {layout.coding,
          made_of(blocks, ElementType::u8, {columns, depth / 8 * layout.coding.bits},
                  name + " codes", write_all_codes),
          of_groups(" scales", &GroupScale::scale),
          layout.has_minimums ? of_groups(" zeros", &GroupScale::zero)
                              : middle_code(layout.coding.bits)};
}

CodedWeights CodedWeights::of_floats(const Tensor& weights, int bits) {
  const int64_t columns = weights.dimension(0);
  const int64_t groups = divide_up(weights.dimension(1), rounded_group);
  const auto write_all_codes = [bits](const Tensor& source, Tensor& result) {
    std::byte* target = result.data();
    const auto middle = static_cast<float>(1 << (bits - 1));
    for_each_group(source, bits, [&](const float* values, float scale) {
      std::array<uint8_t, rounded_group> codes;
      for (int64_t index = 0; index < rounded_group; ++index) {
        const float code = values[index] / scale + middle + 0.5F;
        codes[index] = static_cast<uint8_t>(code > 0 ? std::min(code, 2 * middle - 1) : 0);
      }
      target = write_codes(codes.data(), rounded_group, bits, target);
    });
  };
  const auto write_scales = [bits](const Tensor& source, Tensor& result) {
    float* target = result.values<float>().data();
    for_each_group(source, bits, [&](const float*, float scale) { *target++ = scale; });
  };
  return {{bits, rounded_group},
          made_of(weights, ElementType::u8, {columns, groups * rounded_group / 8 * bits},
                  fmt::format("rounded codes {}", bits), write_all_codes),
          made_of(weights, ElementType::f32, {columns, groups},
                  fmt::format("rounded scales {}", bits), write_scales),
          middle_code(bits)};
}

const Catalogue::Entry blocks_entry([](Catalogue& catalogue) { catalogue.add(DecodeBlocks({})); });

}  // namespace tamis::ops
