#include "ops/language/projections.h"

#include "backends/cpu/dense_weights.h"
#include "backends/cpu/product_support.h"

namespace tamis::cpu {
namespace {

using ops::Projections;

/// The tasks see the panels of all matrices as those of one. Each normalises the rows that it
/// needs.
class ProjectionsKernel final : public Kernel {
 public:
  ProjectionsKernel(const Lowering& lowering, const std::vector<DenseWeights>& matrices)
      : projections_(*lowering.node.as<Projections>()),
        kernels_(lowering.kernels),
        gains_(lowering.constant(Projections::gains).converted(ElementType::f32)),
        weights_(lowering.weights) {
    for (const auto& [layout, source] : matrices) {
      matrices_.push_back({layout, weights_->add(layout, source), panels_});
      panels_ += layout.panel_count();
      const int64_t quantized = layout.kernels().row_bytes(depth());
      row_bytes_ = std::max(row_bytes_,
                            round_up<int64_t>(quantized > 0 ? quantized : 4 * depth(), cache_line));
      panel_bytes_ = std::max(panel_bytes_, layout.product_scratch_bytes());
    }
    thread_bytes_ = measure<Room>(*this);
  }

  int64_t depth() const { return gains_.count(); }
  int64_t panel_outputs() const { return matrices_[0].layout.panel_outputs(); }
  int64_t outputs() const { return panels_ * panel_outputs(); }

  size_t scratch_bytes(const Inputs&, int threads) const override {
    return threads * thread_bytes_;
  }

  void run(const Call& call) const override {
    const int64_t rows = call.inputs[Projections::rows].count() / depth();
    if (rows == 0) return;
    const ProductTasks tasks(*this, rows, call.pool.size());
    call.pool.for_each(tasks.count(), [&](int64_t task, int thread) {
      Scratch scratch(call.scratch + thread * thread_bytes_);
      project(call, tasks[task], Room(scratch, *this));
    });
  }

 private:
  struct Matrix {
    kernels::MatrixLayout layout;
    size_t index;
    int64_t first_panel;
  };

  struct Room {
    Room(Scratch& scratch, const ProjectionsKernel& kernel)
        : rows(scratch.take<const std::byte*>(most_task_rows)),
          normed(scratch.take<float>(kernel.depth())),
          spare(scratch.take<float>(
              kernel.matrices_[0].layout.kernels().scratch_floats(kernel.depth()))),
          panel(scratch.take<std::byte>(kernel.panel_bytes_)),
          operands(scratch.take<std::byte>(most_task_rows * kernel.row_bytes_)) {}

    const std::byte** rows;
    float* normed;
    float* spare;
    std::byte* panel;
    std::byte* operands;
  };

  void prepare(const float* input, int64_t count, const kernels::MatrixLayout& layout,
               const std::byte* packed, const Room& room) const {
    const auto quantize_row = layout.kernels().quantize_row;
    for (int64_t row = 0; row < count; ++row, input += depth()) {
      std::byte* operand = room.operands + row * row_bytes_;
      room.rows[row] = operand;
      kernels_.rms_norm(input, gains_.values<float>().data(), depth(), projections_.epsilon,
                        quantize_row != nullptr ? room.normed : reinterpret_cast<float*>(operand));
      if (quantize_row != nullptr)
        quantize_row(room.normed, kernels::MatrixLayout::gains(packed), depth(), operand,
                     room.spare);
    }
  }

  void project(const Call& call, const ProductBlock& block, const Room& room) const {
    static constexpr kernels::Gate silu = {1, INFINITY, 0};
    const float* input = &call.inputs[Projections::rows].values<float>()[block.first_row * depth()];
    const int64_t end_panel = block.first_panel + block.columns / panel_outputs();
    const kernels::MatrixLayout* prepared = nullptr;
    for (size_t number = 0; number < matrices_.size(); ++number) {
      const auto& [layout, index, first_panel] = matrices_[number];
      const int64_t panel = std::max<int64_t>(block.first_panel - first_panel, 0);
      const int64_t first = panel * panel_outputs();
      const int64_t end = std::min((end_panel - first_panel) * panel_outputs(), layout.outputs());
      if (first >= end) continue;
      const std::byte* packed = weights_->packed(index);
      if (prepared == nullptr || !layout.takes_rows_of(*prepared))
        prepare(input, block.rows, layout, packed, room);
      prepared = &layout;
      float* output = call.outputs[number]->values<float>().data();
      layout.multiply({.left = room.rows,
                       .rows = block.rows,
                       .depth = depth(),
                       .panels = layout.panel(packed, panel),
                       .columns = end - first,
                       .gate = projections_.gated ? &silu : nullptr,
                       .output = output + block.first_row * layout.outputs() + first,
                       .output_stride = layout.outputs()},
                      room.panel);
    }
  }

  Projections projections_;
  const kernels::Kernels& kernels_;
  Tensor gains_;
  std::shared_ptr<WeightStore> weights_;
  std::vector<Matrix> matrices_;
  int64_t panels_ = 0;
  int64_t row_bytes_ = 0;
  int64_t panel_bytes_ = 0;
  size_t thread_bytes_;
};

}  // namespace

std::unique_ptr<Kernel> lower_projections(const Lowering& lowering) {
  const Projections& projections = *lowering.node.as<Projections>();
  const Graph parts =
      projections.decomposition(tamis::Operands<Fact>(lowering.graph.facts(lowering.node.inputs)));
  std::vector<DenseWeights> matrices;
  while (matrices.size() < projections.bits.size()) {
    const NodeSite site = {parts, parts.nodes()[1 + matrices.size()]};
    const auto matrix = dense_weights(
        {site, lowering.kernels, lowering.precision, lowering.weights, lowering.costs},
        projections.gated);
    if (!matrix) return nullptr;
    matrices.push_back(*matrix);
  }
  return std::make_unique<ProjectionsKernel>(lowering, matrices);
}

}  // namespace tamis::cpu
