// The part of `MatrixLayout` that deals with quantised weights.

#include <cstring>

#include "base/arithmetic.h"
#include "kernels/code_reader.h"

namespace tamis::kernels {
namespace {

/// Where a panel of codes has its parts, in words. Its biases come first.
struct CodedSections {
  CodedSections(int64_t width, int64_t depth, Coding coding)
      : blocks(width),
        words(blocks + 2 * width * divide_up(depth, coding.block)),
        end(words + width * divide_up(depth, 32 / coding.bits)) {}

  int64_t blocks;
  int64_t words;
  int64_t end;
};

/// As [columns, depth].
Tensor decoded_weights(const MatrixSource& source, int64_t depth, Coding coding) {
  const CodeReader reader(source, coding);
  Tensor weights = Tensor::uninitialized(ElementType::f32, {source.weights.dimension(0), depth});
  float* weight = weights.values<float>().data();
  for (int64_t column = 0; column < weights.dimension(0); ++column) {
    uint32_t word = 0;
    for (int64_t block = 0, step = 0, unread = 0; block < reader.blocks(); ++block) {
      const float scale = reader.scale(column, block);
      const float zero = reader.zero(column, block);
      for (int64_t left = std::min(coding.block, depth - block * coding.block); left > 0; --left) {
        if (unread == 0) {
          word = reader.word(column, step++);
          unread = 32 / coding.bits;
        }
        *weight++ = (static_cast<float>(word & ((1U << coding.bits) - 1)) - zero) * scale;
        word >>= coding.bits;
        --unread;
      }
    }
  }
  return weights;
}

}  // namespace

int64_t MatrixLayout::panel_bytes() const {
  return keeps_codes() ? 4 * CodedSections(panel_width_, depth_, coding_).end
                       : kernels_->panel_bytes(depth_);
}

void MatrixLayout::pack(const MatrixSource& source, std::span<std::byte> packed) const {
  if (coding_.bits == 0) return pack_floats(source, packed);
  if (blocks_ != nullptr) return pack_blocks(source, packed);
  if (keeps_codes()) return pack_codes(source, packed);
  MatrixSource floats = source;
  floats.weights = decoded_weights(source, depth_, coding_);
  floats.transposed = true;
  pack_floats(floats, packed);
}

void MatrixLayout::for_each_column(
    const MatrixSource& source,
    FunctionRef<void(int64_t panel, int64_t place, int64_t column, float bias)> visit) const {
  const Tensor biases = source.biases.converted(ElementType::f32);
  for (int64_t panel = 0; panel < panel_count(); ++panel) {
    for (int64_t place = 0; place < panel_width_; ++place) {
      const int64_t output = panel * panel_outputs() + place % panel_outputs();
      const int64_t half = place / panel_outputs();
      if (output >= outputs_) continue;
      const int64_t column = source.interleaved ? 2 * output + half : half * outputs_ + output;
      visit(panel, place, column, biases.count() > 0 ? biases.values<float>()[column] : 0);
    }
  }
}

void MatrixLayout::pack_codes(const MatrixSource& source, std::span<std::byte> packed) const {
  const CodeReader reader(source, coding_);
  const CodedSections sections(panel_width_, depth_, coding_);
  std::ranges::fill(packed, std::byte{0});
  for_each_column(source, [&](int64_t panel, int64_t place, int64_t column, float bias) {
    std::byte* target = &packed[4 * (panel * sections.end + place)];
    const auto append = [&](auto word) {
      std::memcpy(target, &word, 4);
      target += 4 * panel_width_;
    };
    append(bias);
    for (int64_t block = 0; block < reader.blocks(); ++block) {
      append(reader.scale(column, block));
      append(reader.zero(column, block));
    }
    const int64_t steps = (sections.end - sections.words) / panel_width_;
    for (int64_t step = 0; step < steps; ++step) append(reader.word(column, step));
  });
}

void MatrixLayout::multiply(const Product& product, std::byte* scratch) const {
  if (blocks_ != nullptr) return kernels_->multiply(product);
  if (!keeps_codes()) return tile_for(product.rows, product.columns).multiply(product);
  const CodedSections sections(panel_width_, depth_, coding_);
  const auto* coded = reinterpret_cast<const float*>(product.panels);
  for (int64_t first = 0; first < product.columns; first += panel_outputs()) {
    decode_panel_(
        {coded, coded + sections.blocks, reinterpret_cast<const uint32_t*>(coded + sections.words),
         depth_, coding_.block, coding_.bits},
        scratch);
    coded += sections.end;
    Product part = product;
    part.panels = scratch;
    part.columns = std::min(panel_outputs(), product.columns - first);
    if (first + part.columns < product.columns)
      part.next_panel = reinterpret_cast<const std::byte*>(coded);
    if (part.residual != nullptr) part.residual += first;
    part.output += first;
    kernels_->multiply(part);
  }
}

}  // namespace tamis::kernels
