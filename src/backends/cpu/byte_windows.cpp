// Depthwise convolutions and pools of bytes.

#include <cstring>

#include "backends/cpu/byte_support.h"
#include "backends/cpu/plane_tasks.h"
#include "backends/cpu/row_tasks.h"
#include "base/address_space.h"
#include "base/arithmetic.h"
#include "ops/spatial/pool.h"
#include "ops/support.h"

namespace tamis::cpu {
namespace {

using ops::IntegerProduct;

/// Filters [channels, taps] less their zero points, cut into layers of i8 that add up to them. They
/// repeat to the end of the last block.
struct DepthwiseLayout {
  int64_t line_groups() const { return divide_up<int64_t>(lines, 4); }
  int64_t block_words() const { return (layers * line_groups() * taps + 1) * block_channels; }

  void pack(const Tensor& filters, const std::vector<int32_t>& zeros,
            std::span<std::byte> packed) const {
    std::ranges::fill(packed, std::byte{0});
    const std::vector<int32_t> weights = ops::widened<int32_t>(filters);
    for (int64_t lane = 0; lane < round_up(filters.dimension(0), block_channels); ++lane) {
      const int64_t channel = lane % filters.dimension(0);
      std::byte* words =
          &packed[4 * (lane / block_channels * block_words() + lane % block_channels)];
      int32_t sum = 0;
      for (int64_t index = 0; index < lines * taps; ++index) {
        int32_t rest = weights[channel * lines * taps + index] - zeros[channel % zeros.size()];
        sum += rest;
        for (int64_t layer = 0, line = index / taps; layer < layers; ++layer) {
          const int32_t part = std::clamp(rest, INT8_MIN, INT8_MAX);
          const int64_t step = (layer * line_groups() + line / 4) * taps + index % taps;
          words[4 * step * block_channels + line % 4] = static_cast<std::byte>(part);
          rest -= part;
        }
      }
      std::memcpy(words + 4 * (block_words() - block_channels), &sum, sizeof(sum));
    }
  }

  int64_t block_channels;
  int64_t lines;
  int64_t taps;
  int64_t layers = 1;
};

/// A finish for `fold` neighbouring positions as one.
class FoldedFinish {
 public:
  static constexpr int64_t most_columns = 64;

  FoldedFinish(const kernels::SumFinish& given, int64_t fold) : finish_(given) {
    finish_.output_stride *= fold;
    auto* words = words_.data();
    for (kernels::PerColumn* columns : {&finish_.biases, &finish_.scales, &finish_.shifts}) {
      if (fold == 1 || columns->step == 0) continue;
      const void* values = std::exchange(columns->values, words);
      for (int64_t copy = 0; copy < fold; ++copy, words += given.output_stride)
        std::memcpy(words, values, given.output_stride * sizeof(*words));
    }
  }
  FoldedFinish(const FoldedFinish&) = delete;
  FoldedFinish& operator=(const FoldedFinish&) = delete;

  const kernels::SumFinish& get() const { return finish_; }

 private:
  kernels::SumFinish finish_;
  std::array<int32_t, 3 * most_columns> words_;
};

class DepthwiseByteKernel final : public Kernel {
 public:
  DepthwiseByteKernel(const Lowering& lowering, const ops::Window& window, int64_t span)
      : window_(window),
        epilogue_(lowering),
        bytes_(*lowering.kernels.bytes),
        weights_(lowering.weights) {
    const Tensor& filters = lowering.constant(IntegerProduct::weights);
    const Tensor zeros = lowering.has(IntegerProduct::weight_zeros)
                             ? lowering.constant(IntegerProduct::weight_zeros)
                             : Tensor::zeros(filters.type(), {});
    const int64_t taps = window.kernel.back();
    DepthwiseLayout layout = {bytes_.block_channels, element_count(window.kernel) / taps, taps};
    const int32_t middle = filters.type() == ElementType::u8 ? 128 : 0;
    for (const int32_t zero : ops::widened<int32_t>(zeros)) {
      // The largest difference, 255, is more than twice the largest i8.
      if (zero != middle)
        layout.layers = std::max<int64_t>(layout.layers, zero == middle - 128 ? 3 : 2);
    }
    layers_ = layout.layers;
    thread_bytes_ =
        round_up<size_t>(std::max(4 * layout.block_channels * (span + 2) * layout.line_groups(),
                                  kernels::staged_bytes),
                         cache_line);
    const int64_t blocks = divide_up(filters.dimension(0), layout.block_channels);
    filters_ = weights_->add(
        {.bytes = addressable(4 * blocks * layout.block_words()),
         .description = fmt::format("depthwise bytes 2 {} {}", layout.block_channels, layers_),
         .sources = {filters, zeros},
         .fill = [layout](std::span<const Tensor> sources, std::span<std::byte> packed) {
           layout.pack(sources[0], ops::widened<int32_t>(sources[1]), packed);
         }});
  }

  size_t scratch_bytes(const Inputs&, int threads) const override {
    return threads * thread_bytes_;
  }

  void run(const Call& call) const override {
    if (call.outputs[0]->count() == 0) return;
    const Sliding sliding(window_, call);
    const kernels::ByteFilters filters = {weights_->packed(filters_), layers_,
                                          left_zero_of(call.inputs)};
    const int64_t positions = sliding.position_count();
    const int64_t width = sliding.axes().back().positions;
    const int64_t fold = fold_of(sliding);
    const int64_t tasks = call.pool.size() == 1
                              ? 1
                              : std::clamp<int64_t>(call.outputs[0]->count() / least_task_elements,
                                                    1, call.pool.size() * 4);
    // Whole lines, unless they are too few.
    const int64_t unit = positions / width >= tasks ? width : fold;
    // Enough to pay for preparing the epilogue, and few enough to stay cached for the next block.
    constexpr int64_t band_positions = 256;
    const int64_t most_lines = divide_up(band_positions * fold, width);
    call.pool.for_each(tasks, [&](int64_t task, int thread) {
      const auto convolve = [&](kernels::ByteBand& band, int64_t position) {
        band.fold = fold;
        const FoldedFinish finish(epilogue_.at(call, position), fold);
        bytes_.convolve_channels(band, filters, finish.get(),
                                 call.scratch + thread * thread_bytes_);
        if (const kernels::Curve curve = epilogue_.curve()) {
          curve(reinterpret_cast<float*>(finish.get().output), 1,
                band.height * (band.line.end - band.line.first) * band.line.channels, 1);
        }
      };
      const auto start_of = [&](int64_t index) { return positions / unit * index / tasks * unit; };
      for_each_byte_band(sliding, call, start_of(task), start_of(task + 1), most_lines, convolve);
    });
  }

 private:
  int64_t fold_of(const Sliding& sliding) const {
    const Sliding::Axis& wide = sliding.axes().back();
    const int64_t columns = std::min(bytes_.block_channels, FoldedFinish::most_columns);
    int64_t fold = wide.stride == 1 ? std::max<int64_t>(columns / sliding.channels(), 1) : 1;
    while (wide.positions % fold != 0) --fold;
    return fold;
  }

  ops::Window window_;
  SumEpilogue epilogue_;
  const kernels::ByteKernels& bytes_;
  std::shared_ptr<WeightStore> weights_;
  int64_t layers_;
  size_t thread_bytes_;
  size_t filters_;
};

}  // namespace

std::unique_ptr<Kernel> lower_depthwise_bytes(const Lowering& lowering) {
  constexpr int64_t most_staged_pixels = 4096;
  const ops::Convolution& convolution = convolution_in(lowering);
  const ops::Window& window = convolution.window;
  const Shape& shape = lowering.constant(IntegerProduct::weights).shape();
  const int64_t span =
      (kernels::staged_positions - 1) * window.strides.back() + window.extent(window.rank() - 1);
  if (shape[0] != convolution.groups || shape[1] != 1 || span > most_staged_pixels ||
      (lowering.has(IntegerProduct::weight_zeros) &&
       !lowering.is_constant(IntegerProduct::weight_zeros)))
    return nullptr;
  return std::make_unique<DepthwiseByteKernel>(lowering, window, span);
}

std::unique_ptr<Kernel> lower_pool_of_bytes(const Lowering& lowering) {
  const ops::Pool& pool = *lowering.node.as<ops::Pool>();
  if (pool.function != ops::Pool::Function::maximum || !Sliding::suits(pool.window)) return nullptr;
  return simple_kernel([window = pool.window, bytes = lowering.kernels.bytes](const Call& call) {
    const Sliding sliding(window, call);
    uint8_t* output = call.outputs[0]->values<uint8_t>().data();
    const auto pool_line = [&](kernels::ByteBand& band, int64_t position) {
      band.line.output = output + position * band.line.channels;
      bytes->pool_maximum(band.line);
    };
    for_each_row_range(call.pool, sliding.position_count(), 4 * sliding.channels(),
                       [&](int64_t first, int64_t end) {
                         for_each_byte_band(sliding, call, first, end, 1, pool_line);
                       });
  });
}

}  // namespace tamis::cpu
