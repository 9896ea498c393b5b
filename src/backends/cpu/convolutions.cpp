#include "backends/cpu/convolutions.h"

#include "backends/cpu/row_tasks.h"
#include "base/address_space.h"
#include "ops/support.h"

namespace tamis::cpu {
namespace {

kernels::MatrixLayout patch_product(const Lowering& lowering, const Filters& filters,
                                    int64_t segments) {
  const int64_t depth = filters.weights.count() / filters.outputs();
  const int64_t outputs = filters.outputs() / filters.convolution.groups;
  const auto wanted = fastest_arithmetic(lowering.precision, lowering.costs,
                                         {usual_rows, depth, outputs}, lowering.allows_bf16);
  // A step of weights in bf16 must not straddle two segments.
  const ElementType type = depth / segments % 2 == 0 ? filters.weights.type() : ElementType::f32;
  return {lowering.kernels, usable_arithmetic(lowering.kernels, wanted, type, depth), depth,
          outputs};
}

/// The biases, padded to whole vectors, and then the weights as `ChannelFilters` has them.
PackedBlock channel_block(const Filters& filters, int64_t lanes) {
  const int64_t outputs = filters.outputs();
  const int64_t padded = round_up(outputs, lanes);
  const int64_t members = filters.channels();
  const int64_t taps = filters.convolution.window.kernel.back();
  const int64_t depth = filters.weights.count() / outputs;
  const int64_t lines = depth / members / taps;
  const auto fill = [=](std::span<const Tensor> sources, std::span<std::byte> packed) {
    std::ranges::fill(packed, std::byte{});
    auto* values = reinterpret_cast<float*>(packed.data());
    if (sources[1].count() > 0) std::ranges::copy(ops::widened<float>(sources[1]), values);
    const std::vector<float> weights = ops::widened<float>(sources[0]);
    const float* weight = weights.data();
    for (int64_t output = 0; output < outputs; ++output) {
      float* lane = values + padded + output / lanes * lanes * depth + output % lanes;
      for (int64_t member = 0; member < members; ++member) {
        for (int64_t line = 0; line < lines; ++line) {
          for (int64_t tap = 0; tap < taps; ++tap)
            lane[((line * members + member) * taps + tap) * lanes] = *weight++;
        }
      }
    }
  };
  return {.bytes = addressable(sizeof(float) * padded * (1 + depth)),
          .description = fmt::format("channels in {} lanes", lanes),
          .sources = {filters.weights, filters.biases},
          .fill = fill};
}

}  // namespace

Filters::Filters(const Lowering& lowering, const ops::Convolution& operation, size_t input)
    : convolution(operation),
      weights(lowering.constant(input)),
      biases(lowering.has(input + 1) ? lowering.constant(input + 1) : Tensor()) {}

struct DenseConvolution::Room {
  Room(Scratch& scratch, const DenseConvolution& owner)
      : left(scratch, owner.layout_, owner.most_rows_),
        patches(scratch, owner.patches_, owner.most_rows_) {}

  LeftOperand left;
  Patches patches;
};

DenseConvolution::DenseConvolution(const Lowering& lowering, const Filters& filters, bool on_demand)
    : patches_(filters.convolution.window, 4 * filters.channels(),
               4 * filters.channels() * filters.convolution.groups),
      layout_(patch_product(lowering, filters, patches_.segments())),
      epilogue_(lowering.kernels, filters.convolution.activation),
      weights_(lowering.weights),
      channels_(filters.channels()),
      // This bounds the scratch of a huge kernel.
      most_rows_(std::clamp<int64_t>((1 << 20) / layout_.depth(), 6, most_task_rows)),
      scratch_bytes_(measure<Room>(*this)) {
  for (int64_t group = 0; group < filters.convolution.groups; ++group) {
    const auto share_of = [&](const Tensor& all) {
      if (all.count() == 0 || filters.convolution.groups == 1) return all;
      return all.rows(group * layout_.outputs(), layout_.outputs());
    };
    matrices_.push_back(weights_->add(layout_,
                                      {.weights = share_of(filters.weights),
                                       .biases = share_of(filters.biases),
                                       .transposed = true,
                                       .taps = element_count(filters.convolution.window.kernel)},
                                      on_demand));
  }
}

void DenseConvolution::compute_block(const Sliding& sliding, const float* image,
                                     int64_t first_position, const ProductBlock& block,
                                     int64_t group, Destination destination,
                                     std::byte* scratch) const {
  Scratch memory(scratch);
  const Room room(memory, *this);
  const std::byte* packed = weights_->packed(matrices_[group]);
  const std::byte* strip = layout_.panel(packed, block.first_panel);
  const int64_t offset =
      (block.first_row * groups() + group) * layout_.outputs() + block.first_column;
  const auto* pixels = reinterpret_cast<const std::byte*>(image);
  kernels::Product product = {
      .left =
          room.patches.locate(sliding, pixels != nullptr ? pixels + 4 * group * channels_ : pixels,
                              first_position + block.first_row, block.rows),
      .segments = patches_.segments(),
      .zeros = room.patches.padding(),
      .rows = block.rows,
      .depth = layout_.depth(),
      .panels = strip,
      .next_panel = strip,
      .columns = block.columns,
      .residual = destination.residual != nullptr ? destination.residual + offset : nullptr,
      .limits = epilogue_.limits(),
      .curve = epilogue_.curve(),
      .output = destination.output + offset,
      .output_stride = layout_.outputs() * groups(),
      // The hardware foresees narrow rows that lie end to end.
      .is_output_cached = destination.is_cached || layout_.outputs() * groups() <= 64,
  };
  room.left.prepare(packed, product);
  room.left.multiply(product);
}

void DenseConvolution::compute(const Sliding& sliding, const float* image, Destination destination,
                               ThreadPool& pool, std::byte* scratch) const {
  const ProductTasks tasks(layout_, sliding.position_count(),
                           divide_up<int64_t>(pool.size(), groups()), most_rows_);
  // Fetching the weights counts as more rows, and finishing a result as more depth.
  const double work = (sliding.position_count() + 8.0) * (layout_.depth() + 16) * layout_.outputs();
  for_each_task(pool, tasks.count() * groups(), work * groups(), [&](int64_t task, int thread) {
    compute_block(sliding, image, 0, tasks[task / groups()], task % groups(), destination,
                  scratch + thread * scratch_bytes_);
  });
}

void DenseConvolution::compute(const Sliding& sliding, const float* image, int64_t first_position,
                               int64_t count, Destination destination, std::byte* scratch) const {
  const ProductTasks tasks(layout_, count, 1, most_rows_);
  for (int64_t task = 0; task < tasks.count() * groups(); ++task) {
    compute_block(sliding, image, first_position, tasks[task / groups()], task % groups(),
                  destination, scratch);
  }
}

bool DepthwiseConvolution::suits(const Lowering& lowering, const Filters& filters) {
  const int64_t lanes = lowering.kernels.arrays->lanes;
  const int64_t group_outputs = filters.outputs() / filters.convolution.groups;
  // A product fills its vectors too then, and loads less.
  if (group_outputs > (filters.convolution.groups > 1 ? lanes : 1)) return false;
  for (int64_t first = 0; first < filters.outputs(); first += lanes) {
    const int64_t last = std::min(first + lanes, filters.outputs()) - 1;
    if (filters.start_of(last) + filters.channels() - filters.start_of(first) > lanes) return false;
  }
  return filters.convolution.groups > 1 || filters.channels() == 1;
}

DepthwiseConvolution::DepthwiseConvolution(const Lowering& lowering, const Filters& filters)
    : arrays_(*lowering.kernels.arrays),
      epilogue_(lowering.kernels, filters.convolution.activation),
      weights_(lowering.weights),
      members_(filters.channels()),
      outputs_(filters.outputs()),
      block_(weights_->add(channel_block(filters, arrays_.lanes))) {
  if (members_ == 1 && outputs_ == filters.convolution.groups) return;
  starts_.resize(round_up(outputs_, arrays_.lanes));
  for (int64_t output = 0; int32_t& start : starts_)
    start = static_cast<int32_t>(filters.start_of(std::min(output++, outputs_ - 1)));
}

void DepthwiseConvolution::compute(const kernels::WindowLine& line, const float* residual) const {
  const auto* biases = reinterpret_cast<const float*>(weights_->packed(block_));
  const int32_t* starts = starts_.empty() ? nullptr : starts_.data();
  const auto limits =
      epilogue_.limits() != nullptr ? *epilogue_.limits() : kernels::Limits{-INFINITY, INFINITY};
  arrays_.convolve_channels(
      line,
      {biases + round_up(outputs_, arrays_.lanes), biases, starts, members_, outputs_, limits},
      residual);
  if (epilogue_.curve() != nullptr)
    epilogue_.curve()(line.output, 1, (line.end - line.first) * outputs_, 1);
}

}  // namespace tamis::cpu
