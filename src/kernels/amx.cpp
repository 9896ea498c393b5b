#include "kernels/amx.h"

#if defined(__x86_64__)

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/buffer.h"

namespace tamis::kernels {

extern const AmxKernels amx_product_kernels;
extern const ByteKernels avx512_vnni_byte_kernels;

namespace {

/// A product of bytes, which bf16 and f32 hold exactly too. It has whole registers, and parts of
/// them on every side.
class CheckedProduct {
 public:
  CheckedProduct() {
    uint32_t state = 1;
    const auto draw = [&] { return (state = state * 1664525 + 1013904223) >> 24; };
    std::ranges::generate(left_, draw);
    std::ranges::generate(weights_, draw);
  }

  std::vector<float> by_loops() const {
    std::vector<float> sums(rows * columns);
    for (int64_t place = 0; place < rows * columns; ++place) {
      for (int64_t index = 0; index < depth; ++index) {
        sums[place] +=
            left_[place / columns * depth + index] * weights_[place % columns * depth + index];
      }
    }
    return sums;
  }

  std::vector<float> as_bytes(const ByteKernels& kernels) const {
    const Buffer panel((depth + 4) * width);
    kernels.pack_panel(
        {reinterpret_cast<std::byte*>(const_cast<int8_t*>(weights_.data())), 1, depth}, false,
        depth, 1, columns, panel.data());
    const auto pointers = rows_at(reinterpret_cast<const std::byte*>(left_.data()), depth);
    std::vector<int32_t> sums(rows * columns);
    kernels.multiply({.product = product_of(pointers, panel, nullptr)},
                     {.result = SumFinish::Result::sums,
                      .output = reinterpret_cast<std::byte*>(sums.data()),
                      .output_stride = columns});
    return {sums.begin(), sums.end()};
  }

  std::vector<float> as_floats(const ProductKernels& kernels, const TileKernel& tile) const {
    const std::vector<float> left(left_.begin(), left_.end());
    const std::vector<float> weights(weights_.begin(), weights_.end());
    std::vector<float> scratch(2 * kernels.scratch_floats(depth));
    const Buffer panel(kernels.panel_bytes(depth));
    kernels.pack_panel(weights.data(), std::vector<float>(width).data(), depth, panel.data(),
                       scratch.data());
    const int64_t stride = kernels.row_bytes(depth);
    const Buffer rounded(rows * stride);
    const std::vector<float> gains(depth, 1);
    for (int64_t row = 0; row < rows; ++row) {
      kernels.quantize_row(&left[row * depth], gains.data(), depth, rounded.data() + row * stride,
                           scratch.data());
    }
    const auto pointers = rows_at(rounded.data(), stride);
    std::vector<float> sums(rows * columns);
    tile.multiply(product_of(pointers, panel, sums.data()));
    return sums;
  }

 private:
  static constexpr int64_t rows = 21;
  static constexpr int64_t depth = 140;
  static constexpr int64_t columns = 61;
  static constexpr int64_t width = 64;

  static std::vector<const std::byte*> rows_at(const std::byte* first, int64_t stride) {
    std::vector<const std::byte*> pointers(rows);
    for (int64_t row = 0; row < rows; ++row) pointers[row] = first + row * stride;
    return pointers;
  }

  static Product product_of(const std::vector<const std::byte*>& left, const Buffer& panel,
                            float* output) {
    return {.left = left.data(),
            .rows = rows,
            .depth = depth,
            .panels = panel.data(),
            .next_panel = panel.data(),
            .columns = columns,
            .output = output,
            .output_stride = columns};
  }

  std::vector<uint8_t> left_ = std::vector<uint8_t>(rows * depth);
  std::vector<int8_t> weights_ = std::vector<int8_t>(width * depth);
};

constexpr int amx_place = most_tile_kernels - 1;

}  // namespace

bool request_tile_registers() {
  constexpr unsigned wanted = 1U << 22 | 1U << 24 | 1U << 25;  // AMX-BF16, AMX-TILE and AMX-INT8.
  constexpr long request_permission = 0x1023;  // ARCH_REQ_XCOMP_PERM, since Linux 5.16.
  constexpr long tile_data = 18;
  unsigned features = 0;
  unsigned unused = 0;
  __get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
  unsigned count_and_row_bytes = 0;
  unsigned rows = 0;
  __get_cpuid_count(0x1d, 1, &unused, &count_and_row_bytes, &rows, &unused);
  return (features & wanted) == wanted && count_and_row_bytes >> 16 >= 8 &&
         (count_and_row_bytes & 0xffff) >= 64 && (rows & 0xffff) >= 16 &&
         syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}

Kernels with_amx(const Kernels& vectors) {
  static const ByteKernels bytes = [] {
    ByteKernels table = avx512_vnni_byte_kernels;
    table.multiply = amx_product_kernels.multiply_bytes;
    table.convolve_tiles = nullptr;
    return table;
  }();
  Kernels amx = vectors;
  amx.name = amx_name;
  amx.bytes = &bytes;
  amx.products[static_cast<int>(Arithmetic::int8)].tiles[amx_place] = amx_product_kernels.int8;
  // Vectors sum bf16 in another order, so they are no choice beside it.
  ProductKernels& bf16 = amx.products[static_cast<int>(Arithmetic::bf16)];
  std::ranges::fill(bf16.tiles, TileKernel{});
  bf16.tiles[0] = amx_product_kernels.bf16;
  bf16.multiply = bf16.tiles[0].multiply;
  return amx;
}

bool passes_self_check(const Kernels& amx) {
  const CheckedProduct product;
  const std::vector<float> sums = product.by_loops();
  const ProductKernels& int8 = amx.products[static_cast<int>(Arithmetic::int8)];
  const ProductKernels& bf16 = amx.products[static_cast<int>(Arithmetic::bf16)];
  return product.as_bytes(*amx.bytes) == sums && product.as_floats(bf16, bf16.tiles[0]) == sums &&
         product.as_floats(int8, int8.tiles[amx_place]) == product.as_floats(int8, int8.tiles[0]);
}

}  // namespace tamis::kernels

#endif
