#include "ops/experts.h"

#include <algorithm>
#include <numeric>

#include "backends/cpu/lowering.h"
#include "backends/cpu/product_support.h"

namespace tamis::cpu {
namespace {

using kernels::MatrixLayout;
using ops::Experts;

constexpr int64_t least_task_rows = 24;

/// Some of the rows that chose one expert, as a range of the sorted choices.
struct Task {
  int32_t expert;
  int32_t first;
  int32_t count;
};

/// The choices, sorted by expert and cut into tasks, the largest first.
struct Routing {
  Routing(Scratch& scratch, int64_t choices, int64_t experts)
      : starts(scratch.take<int32_t>(experts + 1)),
        rows(scratch.take<int32_t>(choices)),
        places(scratch.take<int32_t>(choices)),
        tasks(scratch.take<Task>(experts + choices / least_task_rows)) {}

  std::span<const Task> route(const Tensor& choices, int32_t experts, int threads) const {
    const auto chosen = choices.values<int64_t>();
    require(chosen.size() <= INT32_MAX, "the batch is too large");
    std::fill_n(starts, experts + 1, 0);
    for (const int64_t expert : chosen) {
      Experts::check_choice(expert, experts);
      ++starts[expert + 1];
    }

    // Each task streams its expert's weights once, so only a crowded expert is split.
    const int64_t most_rows = rows_per_task(choices.count(), threads, least_task_rows);
    Task* task = tasks;
    for (int32_t expert = 0; expert < experts; ++expert) {
      const int64_t count = starts[expert + 1];
      starts[expert + 1] += starts[expert];
      const int64_t parts = divide_up(count, most_rows);
      for (int64_t part = 0; part < parts; ++part) {
        const auto begin = static_cast<int32_t>(count * part / parts);
        const auto end = static_cast<int32_t>(count * (part + 1) / parts);
        *task++ = {expert, starts[expert] + begin, end - begin};
      }
    }
    std::ranges::sort(tasks, task, std::greater(), &Task::count);

    const auto per_row = static_cast<int32_t>(choices.dimension(1));
    for (int32_t choice = 0; choice < std::ssize(chosen); ++choice) {
      places[choice] = starts[chosen[choice]]++;
      rows[places[choice]] = choice / per_row;
    }
    return {tasks, task};
  }

  int32_t* starts;
  int32_t* rows;    ///< For each sorted choice, the row that made it.
  int32_t* places;  ///< For each choice, its place among the sorted ones.
  Task* tasks;
};

/// What one thread needs for an expert's two products.
struct Operands {
  Operands(Scratch& scratch, const MatrixLayout& up_layout, const MatrixLayout& down_layout)
      : up(scratch, up_layout),
        hidden(scratch.take<float>(most_task_rows * down_layout.depth())),
        down(scratch, down_layout) {}

  LeftOperand up;
  float* hidden;
  LeftOperand down;
};

struct Workspace {
  Workspace(Scratch& scratch, const Inputs& inputs, const MatrixLayout& up,
            const MatrixLayout& down, int threads)
      : thread_bytes(measure<Operands>(up, down)),
        operands(scratch.take<std::byte>(threads * static_cast<int64_t>(thread_bytes))),
        routing(scratch, inputs[Experts::choices].count(), inputs[Experts::up_biases].dimension(0)),
        results(scratch.take<float>(inputs[Experts::choices].count() * down.outputs())) {}

  size_t thread_bytes;
  std::byte* operands;
  Routing routing;
  float* results;  ///< One row for each sorted choice.
};

MatrixLayout layout_of(const Lowering& lowering, Experts::Input input) {
  const auto wanted = choose_arithmetic(lowering.kernels, lowering.precision, Workload::experts,
                                        lowering.node.as<Experts>()->attributes.sensitivity);
  const Tensor& weights = lowering.constant(input);
  const bool gated = input == Experts::up_weights;
  const int64_t hidden = lowering.constant(Experts::up_biases).dimension(1) / 2;
  const int64_t width = lowering.constant(Experts::down_biases).dimension(1);
  const int64_t depth = gated ? width : hidden;
  const auto [bits, block] = lowering.node.as<Experts>()->attributes.coding;
  return {lowering.kernels,
          usable_arithmetic(lowering.kernels, wanted, weights.type(), depth),
          depth,
          gated ? hidden : width,
          gated,
          {lowering.has(Experts::up_scales) ? bits : 0, block}};
}

class ExpertsKernel final : public Kernel {
 public:
  ExpertsKernel(const Lowering& lowering, const Experts::Attributes& attributes)
      : kernels_(lowering.kernels),
        up_(layout_of(lowering, Experts::up_weights)),
        down_(layout_of(lowering, Experts::down_weights)),
        gate_{attributes.slope, attributes.limit, attributes.offset},
        weights_(lowering.weights) {
    for (int64_t expert = 0; expert < lowering.constant(Experts::up_biases).dimension(0);
         ++expert) {
      const auto part = [&](Experts::Input input) {
        if (!lowering.has(input)) return Tensor();
        const Tensor& all = lowering.constant(input);
        if (all.rank() == 0) return all;
        return all.rows(expert, 1).reshaped({all.shape().begin() + 1, all.shape().end()});
      };
      const size_t up = weights_->add(up_, {.weights = part(Experts::up_weights),
                                            .biases = part(Experts::up_biases),
                                            .interleaved = attributes.interleaved,
                                            .meets_outliers = lowering.is_normalized(Experts::rows),
                                            .scales = part(Experts::up_scales),
                                            .zeros = part(Experts::up_zeros)});
      const size_t down = weights_->add(down_, {.weights = part(Experts::down_weights),
                                                .biases = part(Experts::down_biases),
                                                .scales = part(Experts::down_scales),
                                                .zeros = part(Experts::down_zeros)});
      matrices_.push_back({up, down});
    }
  }

  size_t scratch_bytes(const Inputs& inputs, int threads) const override {
    return measure<Workspace>(inputs, up_, down_, threads);
  }

  void run(const Call& call) const override {
    Scratch scratch(call.scratch);
    const Workspace workspace(scratch, call.inputs, up_, down_, call.pool.size());
    const Tensor& choices = call.inputs[Experts::choices];
    const int64_t rows = choices.dimension(0);
    const float* input = call.inputs[Experts::rows].values<float>().data();

    const auto tasks =
        workspace.routing.route(choices, static_cast<int32_t>(matrices_.size()), call.pool.size());
    // Large tasks wait for arithmetic and small ones for memory, so they take turns, working
    // inwards from both ends. The threads then end together, on tasks of middling size.
    call.pool.for_each_in_order(std::ssize(tasks), [&](int64_t task, int thread) {
      run_expert(workspace, input,
                 tasks[task % 2 == 0 ? task / 2 : std::ssize(tasks) - 1 - task / 2], thread);
    });

    // Summed in the order of choice, whichever thread finished first.
    const int64_t width = down_.outputs();
    const int64_t per_row = choices.dimension(1);
    const float* shares = call.inputs[Experts::shares].values<float>().data();
    const Tensor* residual = call.inputs.optional(Experts::residual);
    call.pool.for_each_range(rows, 8, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        kernels_.mix_rows(workspace.results, width, workspace.routing.places + row * per_row,
                          shares + row * per_row, per_row,
                          residual != nullptr ? &residual->values<float>()[row * width] : nullptr,
                          &call.outputs[0]->values<float>()[row * width]);
      }
    });
  }

 private:
  struct Matrices {
    size_t up;
    size_t down;
  };

  void run_expert(const Workspace& workspace, const float* input, Task task, int thread) const {
    Scratch scratch(workspace.operands + thread * workspace.thread_bytes);
    const Operands operands(scratch, up_, down_);
    const std::byte* up = weights_->packed(matrices_[task.expert].up);
    const std::byte* down = weights_->packed(matrices_[task.expert].down);
    operands.up.multiply({
        .left = operands.up.prepare(up, input, task.count, workspace.routing.rows + task.first),
        .rows = task.count,
        .depth = up_.depth(),
        .panels = up_.panel(up, 0),
        .next_panel = down,
        .columns = up_.outputs(),
        .gate = &gate_,
        .output = operands.hidden,
        .output_stride = up_.outputs(),
    });
    operands.down.multiply({
        .left = operands.down.prepare(down, operands.hidden, task.count),
        .rows = task.count,
        .depth = down_.depth(),
        .panels = down_.panel(down, 0),
        .columns = down_.outputs(),
        .output = workspace.results + task.first * down_.outputs(),
        .output_stride = down_.outputs(),
    });
  }

  const kernels::Kernels& kernels_;
  MatrixLayout up_;
  MatrixLayout down_;
  kernels::Gate gate_;
  std::shared_ptr<WeightStore> weights_;
  std::vector<Matrices> matrices_;
};

}  // namespace

std::unique_ptr<Kernel> lower_experts(const Lowering& lowering) {
  for (size_t input = Experts::up_scales; input <= Experts::down_zeros; ++input) {
    if (lowering.has(input) && !lowering.is_constant(input)) return nullptr;
  }
  for (const size_t input :
       {Experts::up_weights, Experts::up_biases, Experts::down_weights, Experts::down_biases}) {
    if (!lowering.is_constant(input) || lowering.constant(input).count() == 0) return nullptr;
  }
  return std::make_unique<ExpertsKernel>(lowering, lowering.node.as<Experts>()->attributes);
}

}  // namespace tamis::cpu
