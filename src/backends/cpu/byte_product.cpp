// Products and convolutions of bytes, but for depthwise ones.

#include <cstring>

#include "backends/cpu/batched_blocks.h"
#include "backends/cpu/byte_panels.h"
#include "backends/cpu/byte_support.h"
#include "backends/cpu/byte_winograd.h"
#include "backends/cpu/patches.h"
#include "backends/cpu/row_tasks.h"
#include "backends/cpu/strided_patches.h"
#include "base/address_space.h"

namespace tamis::cpu {
namespace {

using ops::IntegerProduct;

/// One run of a product, whatever its weights and rows come from.
class ByteProductRun {
 public:
  /// Rows are read in whole words, so an operand whose last may be cut short is copied.
  static size_t scratch_bytes(const Inputs& inputs, const BytePanels& panels) {
    if (panels.padded_depth() == panels.depth()) return 0;
    return round_up<size_t>(inputs[IntegerProduct::left].count() + 3, cache_line);
  }

  /// Each thread has that much of the scratch, after the run's own.
  ByteProductRun(const Call& call, const BytePanels& panels, const SumEpilogue& epilogue,
                 size_t thread_bytes)
      : call_(call),
        panels_(panels),
        epilogue_(epilogue),
        left_(call.inputs[IntegerProduct::left].data()),
        rooms_(call.scratch + scratch_bytes(call.inputs, panels)),
        thread_bytes_(thread_bytes) {
    if (rooms_ != call.scratch) {
      std::copy_n(left_, call.inputs[IntegerProduct::left].count(), call.scratch);
      left_ = call.scratch;
    }
    bytes_.left_zero = left_zero_of(call.inputs);
    bytes_.weights_are_unsigned = call.inputs[IntegerProduct::weights].type() == ElementType::u8;

    static constexpr uint8_t no_zero = 0;
    const Tensor* zeros = call.inputs.optional(IntegerProduct::weight_zeros);
    const kernels::PerColumn given =
        zeros != nullptr ? per_column(zeros) : kernels::PerColumn{&no_zero, 0};
    const auto* codes = static_cast<const uint8_t*>(given.values);
    const bool are_alike =
        zeros == nullptr || std::memcmp(codes, codes + 1, zeros->count() - 1) == 0;
    if (!are_alike || *codes != (bytes_.weights_are_unsigned ? 128 : 0))
      bytes_.weight_zeros = given;
  }

  const std::byte* left() const { return left_; }
  std::byte blank() const { return static_cast<std::byte>(bytes_.left_zero); }
  std::byte* room_of(int thread) const { return rooms_ + thread * thread_bytes_; }

  /// The block's columns are those of one group.
  void multiply(const ProductBlock& block, const std::byte* const* rows, const std::byte* strip,
                int64_t group = 0, int64_t segment_stride = 0) const {
    const kernels::SumFinish finish = epilogue_.at(call_, block.first_row);
    kernels::ByteProduct bytes = bytes_;
    bytes.first_column = group * panels_.outputs() + block.first_column;
    bytes.segment_stride = segment_stride;
    bytes.product = {.left = rows,
                     .segments = panels_.segments(),
                     .rows = block.rows,
                     .depth = panels_.depth(),
                     .panels = strip,
                     .next_panel = strip,
                     .columns = block.columns,
                     .curve = epilogue_.curve(),
                     .output_stride = finish.output_stride};
    if (call_.outputs[0]->type() != ElementType::u8) {
      bytes.product.output = reinterpret_cast<float*>(finish.output) + bytes.first_column;
      if (finish.residual != nullptr)
        bytes.product.residual =
            reinterpret_cast<const float*>(finish.residual) + bytes.first_column;
    }
    panels_.kernels().multiply(bytes, finish);
  }

  /// The left operand is a matrix, and the block's rows start at that offset in it.
  void multiply_rows(const ProductBlock& block, int64_t offset, const std::byte* strip) const {
    std::array<const std::byte*, kernels::most_byte_rows> rows;
    point_to_rows(left_ + offset, panels_.depth(), block.rows, rows.data());
    multiply(block, rows.data(), strip);
  }

 private:
  const Call& call_;
  const BytePanels& panels_;
  const SumEpilogue& epilogue_;
  const std::byte* left_;
  std::byte* rooms_;
  size_t thread_bytes_;
  kernels::ByteProduct bytes_{};
};

/// A product whose weights are packed once: a matrix, or the filters of some groups.
class PackedByteProduct : public Kernel {
 public:
  PackedByteProduct(const Lowering& lowering, const BytePanels& panels, bool transposed,
                    int64_t groups = 1)
      : panels_(panels), epilogue_(lowering), weights_(lowering.weights) {
    const auto fill = [=](std::span<const Tensor> sources, std::span<std::byte> packed) {
      for (int64_t index = 0; index < groups * panels.count(); ++index) {
        const int64_t offset = index / panels.count() * panels.outputs() * panels.depth();
        std::byte* panel = &packed[index * panels.panel_bytes()];
        sources[0].rank() > 2
            ? panels.pack_filters(sources[0], offset, index % panels.count(), panel)
            : panels.pack(sources[0], 0, transposed, index, panel);
      }
    };
    matrix_ = weights_->add({.bytes = addressable(groups * panels.count() * panels.panel_bytes()),
                             .description = fmt::format(
                                 "bytes 1 {} {}x{} {} {}", panels.panel_outputs(), panels.depth(),
                                 panels.outputs(), panels.segments(), transposed),
                             .sources = {lowering.constant(IntegerProduct::weights)},
                             .fill = fill});
  }

  size_t scratch_bytes(const Inputs& inputs, int) const override {
    return ByteProductRun::scratch_bytes(inputs, panels_);
  }

  void run(const Call& call) const override {
    const int64_t rows = call.outputs[0]->count() / panels_.outputs();
    if (rows == 0) return;
    const ByteProductRun run(call, panels_, epilogue_, 0);
    for_each_block(call.pool, rows, 1, [&](const ProductBlock& block, int64_t, int) {
      run.multiply_rows(block, block.first_row * panels_.depth(), strip_of(block));
    });
  }

 protected:
  /// Runs `task(block, group, thread)` for all of the output.
  template <typename Task>
  void for_each_block(ThreadPool& pool, int64_t rows, int64_t groups, const Task& task) const {
    // In multiply-adds of floats, which take at least twice as long.
    const double work = (rows + 8.0) * groups * panels_.depth() * panels_.outputs() / 2;
    const ProductTasks tasks(panels_, rows, work < least_shared_work ? 1 : pool.size(),
                             panels_.most_rows());
    for_each_task(pool, tasks.count() * groups, work, [&](int64_t index, int thread) {
      task(tasks[index / groups], index % groups, thread);
    });
  }

  const std::byte* strip_of(const ProductBlock& block, int64_t group = 0) const {
    return weights_->packed(matrix_) +
           (group * panels_.count() + block.first_panel) * panels_.panel_bytes();
  }

  BytePanels panels_;
  SumEpilogue epilogue_;

 private:
  std::shared_ptr<WeightStore> weights_;
  size_t matrix_;
};

class ByteConvolution final : public PackedByteProduct {
 public:
  ByteConvolution(const Lowering& lowering, const BytePanels& panels, const PatchLayout& patches)
      : PackedByteProduct(lowering, panels, true, convolution_in(lowering).groups),
        convolution_(convolution_in(lowering)),
        patches_(patches),
        may_stride_(convolution_.groups == 1 && convolution_.window.rank() <= 2 &&
                    patches.segments() <= kernels::most_strided_segments &&
                    patches.segments() * convolution_.window.kernel.back() ==
                        element_count(convolution_.window.kernel)),
        thread_bytes_(std::max<size_t>(measure<Patches>(patches_, panels_.most_rows()),
                                       StridedPatches::scratch_bytes)) {
    if (ByteWinograd::suits(lowering)) winograd_.emplace(lowering);
  }

  size_t scratch_bytes(const Inputs& inputs, int threads) const override {
    return PackedByteProduct::scratch_bytes(inputs, threads) +
           threads * std::max(thread_bytes_, winograd_ ? winograd_->scratch_bytes() : 0);
  }

  void run(const Call& call) const override {
    if (call.outputs[0]->count() == 0) return;
    const Sliding sliding(convolution_.window, call);
    if (winograd_ && winograd_->is_faster(call.outputs[0]->shape()))
      return winograd_->compute(sliding, epilogue_, call);
    const int64_t groups = convolution_.groups;
    if (groups == 1 && sliding.is_pointwise()) return PackedByteProduct::run(call);
    const ByteProductRun run(call, panels_, epilogue_, thread_bytes_);
    const StridedPatches strided(sliding, run.left(), run.blank());
    const auto convolve = [&](const ProductBlock& block, int64_t group, int thread) {
      std::array<const std::byte*, kernels::most_byte_rows> starts;
      const int64_t stride = may_stride_ ? strided.locate(block.first_row, block.rows,
                                                          starts.data(), run.room_of(thread))
                                         : 0;
      if (stride != 0) return run.multiply(block, starts.data(), strip_of(block), 0, stride);
      Scratch scratch(run.room_of(thread));
      const std::byte* const* rows =
          Patches(scratch, patches_, panels_.most_rows())
              .locate(sliding, run.left() + group * sliding.channels() / groups, block.first_row,
                      block.rows, run.blank());
      run.multiply(block, rows, strip_of(block, group), group);
    };
    for_each_block(call.pool, sliding.position_count(), groups, convolve);
  }

 private:
  ops::Convolution convolution_;
  PatchLayout patches_;
  bool may_stride_;
  size_t thread_bytes_;
  std::optional<ByteWinograd> winograd_;
};

/// The weights arrive at run time, or are several matrices: each task packs one panel.
class BatchedByteProduct final : public Kernel {
 public:
  BatchedByteProduct(const Lowering& lowering, bool transposed)
      : kernels_(lowering.kernels),
        transposed_(transposed),
        epilogue_(lowering),
        without_depth_(reference_kernel(lowering.node)) {}

  size_t scratch_bytes(const Inputs& inputs, int threads) const override {
    const BytePanels panels = panels_of(inputs);
    return ByteProductRun::scratch_bytes(inputs, panels) + threads * room_for(panels);
  }

  void run(const Call& call) const override {
    const BytePanels panels = panels_of(call.inputs);
    if (call.outputs[0]->count() == 0) return;
    if (panels.depth() == 0) return without_depth_->run(call);
    const ByteProductRun run(call, panels, epilogue_, room_for(panels));
    for_each_batched_block(call, kernels_.panel_width, [&](const BatchedBlock& part, int thread) {
      panels.pack(call.inputs[IntegerProduct::weights], part.weights, transposed_,
                  part.block.first_panel, run.room_of(thread));
      run.multiply_rows(part.block, part.left, run.room_of(thread));
    });
  }

 private:
  BytePanels panels_of(const Inputs& inputs) const {
    return {kernels_, inputs[IntegerProduct::left].dimension(-1),
            inputs[IntegerProduct::weights].dimension(transposed_ ? -2 : -1)};
  }

  static size_t room_for(const BytePanels& panels) {
    return round_up<size_t>(panels.panel_bytes(), cache_line);
  }

  const kernels::Kernels& kernels_;
  bool transposed_;
  SumEpilogue epilogue_;
  std::unique_ptr<Kernel> without_depth_;
};

bool has_packable_weights(const Lowering& lowering) {
  return lowering.is_constant(IntegerProduct::weights) &&
         lowering.constant(IntegerProduct::weights).count() > 0;
}

}  // namespace

std::unique_ptr<Kernel> lower_integer_matmul(const Lowering& lowering) {
  const bool transposed = lowering.node.as<ops::IntegerMatMul>()->product.attributes.transposed;
  if (!has_packable_weights(lowering) || lowering.fact(IntegerProduct::weights).rank() != 2)
    return std::make_unique<BatchedByteProduct>(lowering, transposed);
  const Tensor& matrix = lowering.constant(IntegerProduct::weights);
  const int64_t depth = matrix.dimension(transposed ? 1 : 0);
  return std::make_unique<PackedByteProduct>(
      lowering, BytePanels(lowering.kernels, depth, matrix.count() / depth), transposed);
}

std::unique_ptr<Kernel> lower_integer_convolution(const Lowering& lowering) {
  const ops::Convolution& convolution = convolution_in(lowering);
  if (!has_packable_weights(lowering) || !Sliding::suits(convolution.window)) return nullptr;
  if (auto depthwise = lower_depthwise_bytes(lowering)) return depthwise;
  const Tensor& filters = lowering.constant(IntegerProduct::weights);
  const PatchLayout patches(convolution.window, filters.dimension(1),
                            filters.dimension(1) * convolution.groups);
  const BytePanels panels(lowering.kernels, filters.row_bytes(),
                          filters.dimension(0) / convolution.groups, patches.segments());
  return std::make_unique<ByteConvolution>(lowering, panels, patches);
}

}  // namespace tamis::cpu
