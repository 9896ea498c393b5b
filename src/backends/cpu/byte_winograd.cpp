#include "backends/cpu/byte_winograd.h"

#include "backends/cpu/product_support.h"
#include "base/address_space.h"
#include "ops/support.h"

namespace tamis::cpu {
namespace {

using kernels::winograd_points;
using ops::IntegerProduct;

/// Their rows and sums stay in L2.
constexpr int64_t most_byte_tiles = 30;

int32_t middle_code_of(const Tensor& codes) { return codes.type() == ElementType::u8 ? 128 : 0; }

int64_t byte_tile_count(const Shape& result) {
  return result[0] * divide_up<int64_t>(result[1], 4) * divide_up<int64_t>(result[2], 4);
}

/// One panel's values at a point lie side by side here, so that the compiler takes them in vectors.
void pack_byte_points(int64_t width, std::span<const Tensor> sources, std::span<std::byte> packed) {
  const auto* filters = reinterpret_cast<const uint8_t*>(sources[0].data());
  const int32_t middle = middle_code_of(sources[0]);
  const int64_t channels = sources[0].dimension(1);
  const int64_t count = round_up<int64_t>(channels, 2) * width;
  const auto combine = [count](const int16_t(&factors)[3], const int16_t* taps, int64_t stride,
                               int16_t* __restrict made) {
    for (int64_t first = 0; first < count; first += 8, taps += 8, made += 8) {
      for (int index = 0; index < 8; ++index) {
        made[index] =
            static_cast<int16_t>(factors[0] * taps[index] + factors[1] * taps[stride + index] +
                                 factors[2] * taps[2 * stride + index]);
      }
    }
  };
  auto* points = reinterpret_cast<int16_t*>(packed.data());
  for (int64_t first = 0; first < sources[0].dimension(0); first += width) {
    std::vector<int16_t> taps(9 * count);
    auto* sums = reinterpret_cast<int32_t*>(points + winograd_points * count);
    std::fill_n(sums, width, 0);
    for (int64_t column = 0; column < std::min(width, sources[0].dimension(0) - first); ++column) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        for (int64_t tap = 0; tap < 9; ++tap) {
          const auto weight = static_cast<int16_t>((*filters++ ^ middle ^ 128) - 128);
          taps[tap * count + channel / 2 * 2 * width + 2 * column + channel % 2] = weight;
          sums[column] += weight;
        }
      }
    }
    std::vector<int16_t> halfway(3 * count);
    for (const auto& down : kernels::winograd_filter_factors) {
      for (int64_t pixel = 0; pixel < 3; ++pixel)
        combine(down, &taps[pixel * count], 3 * count, &halfway[pixel * count]);
      for (const auto& across : kernels::winograd_filter_factors)
        combine(across, halfway.data(), count, std::exchange(points, points + count));
    }
    points += 2 * width;
  }
}

}  // namespace

/// One more line keeps a tile's points out of each other's cache sets.
struct ByteWinograd::Room {
  Room(Scratch& scratch, const ByteWinograd& owner)
      : row_bytes(round_up<int64_t>(2 * owner.channels_, cache_line)),
        rows_stride(most_byte_tiles * row_bytes + cache_line),
        sums_stride(most_byte_tiles * 4 * owner.panel_outputs() + cache_line),
        rows(scratch.take<std::byte>(winograd_points * rows_stride)),
        sums(scratch.take<std::byte>(winograd_points * sums_stride)),
        tiles(scratch.take<kernels::ByteTile>(most_byte_tiles)),
        padding(scratch.take<uint8_t>(owner.channels_)) {}

  void locate(const Sliding& sliding, const uint8_t* images, int64_t number,
              kernels::ByteTile& tile) const {
    const auto& [_, high, wide] = sliding.axes();
    const auto across = divide_up<int64_t>(wide.positions, 4);
    const auto down = divide_up<int64_t>(high.positions, 4);
    const int64_t image = number / across / down;
    const int64_t top = number / across % down * 4;
    const int64_t start = number % across * 4;
    tile.first_position = (image * high.positions + top) * wide.positions + start;
    tile.height = std::min<int64_t>(4, high.positions - top);
    tile.width = std::min<int64_t>(4, wide.positions - start);
    for (int64_t index = 0; index < winograd_points; ++index) {
      const int64_t line = top - high.before + index / 6;
      const int64_t pixel = start - wide.before + index % 6;
      tile.pixels[index] =
          line >= 0 && line < high.pixels && pixel >= 0 && pixel < wide.pixels
              ? images + ((image * high.pixels + line) * wide.pixels + pixel) * sliding.channels()
              : padding;
    }
  }

  int64_t row_bytes;
  int64_t rows_stride;
  int64_t sums_stride;
  std::byte* rows;
  std::byte* sums;
  kernels::ByteTile* tiles;
  uint8_t* padding;
};

bool ByteWinograd::suits(const Lowering& lowering) {
  const ops::Convolution& convolution = convolution_in(lowering);
  const Tensor& filters = lowering.constant(IntegerProduct::weights);
  const Shape ones = {1, 1};
  if (lowering.kernels.bytes->convolve_tiles == nullptr || convolution.groups != 1 ||
      convolution.window.kernel != Shape{3, 3} || convolution.window.strides != ones ||
      convolution.window.dilations != ones ||
      filters.dimension(1) > kernels::most_winograd_channels)
    return false;
  if (!lowering.has(IntegerProduct::weight_zeros)) return middle_code_of(filters) == 0;
  return lowering.is_constant(IntegerProduct::weight_zeros) &&
         std::ranges::all_of(ops::widened<int32_t>(lowering.constant(IntegerProduct::weight_zeros)),
                             [&](int32_t zero) { return zero == middle_code_of(filters); });
}

ByteWinograd::ByteWinograd(const Lowering& lowering)
    : kernels_(lowering.kernels),
      channels_(lowering.constant(IntegerProduct::weights).dimension(1)),
      outputs_(lowering.constant(IntegerProduct::weights).dimension(0)),
      panel_bytes_(4 * panel_outputs() * (winograd_points * divide_up<int64_t>(channels_, 2) + 1)),
      scratch_bytes_(measure<Room>(*this)),
      weights_(lowering.weights) {
  block_ = weights_->add({.bytes = addressable(divide_up(outputs_, panel_outputs()) * panel_bytes_),
                          .description = fmt::format("winograd bytes 1 {}", panel_outputs()),
                          .sources = {lowering.constant(IntegerProduct::weights)},
                          .fill = std::bind_front(pack_byte_points, panel_outputs()),
                          .on_demand = true});
}

bool ByteWinograd::is_faster(const Shape& result) const {
  // In multiply-adds of bytes. Fetching the weights counts as four more tiles.
  constexpr int64_t transforms_per_channel = 500;
  const int64_t products = winograd_points * kernels_.bytes->int16_slowness * channels_ *
                           round_up(outputs_, panel_outputs());
  const int64_t tiles = byte_tile_count(result);
  return (tiles + 4) * products + tiles * transforms_per_channel * (channels_ + outputs_) <
         0.9 * 9 * channels_ * element_count(result);
}

void ByteWinograd::compute(const Sliding& sliding, const SumEpilogue& epilogue,
                           const Call& call) const {
  const ProductTasks tasks(*this, byte_tile_count(call.outputs[0]->shape()), call.pool.size(),
                           most_byte_tiles, winograd_points);
  const uint8_t* images = call.inputs[IntegerProduct::left].values<uint8_t>().data();
  const std::byte* panels = weights_->packed(block_);
  const kernels::SumFinish finish = epilogue.at(call, 0);
  const int32_t zero = left_zero_of(call.inputs);
  call.pool.for_each(tasks.count(), [&](int64_t task, int thread) {
    const ProductBlock block = tasks[task];
    Scratch scratch(call.scratch + thread * scratch_bytes_);
    const Room room(scratch, *this);
    std::fill_n(room.padding, channels_, zero);
    for (int64_t index = 0; index < block.rows; ++index)
      room.locate(sliding, images, block.first_row + index, room.tiles[index]);
    kernels_.bytes->convolve_tiles({.tiles = room.tiles,
                                    .count = block.rows,
                                    .channels = channels_,
                                    .line_positions = sliding.axes().back().positions,
                                    .image_zero = zero,
                                    .panels = panels + block.first_panel * panel_bytes_,
                                    .first_column = block.first_column,
                                    .columns = block.columns,
                                    .curve = epilogue.curve(),
                                    .rows = room.rows,
                                    .row_bytes = room.row_bytes,
                                    .rows_stride = room.rows_stride,
                                    .sums = room.sums,
                                    .sums_stride = room.sums_stride},
                                   finish);
  });
}

}  // namespace tamis::cpu
