#include "ops/experts.h"

#include "backends/gpu/rules/rules.h"

namespace tamis::gpu {
namespace {

using ops::Experts;

template <typename Element>
class ExpertsWork {
 public:
  ExpertsWork(Lowering& lowering, Arithmetic arithmetic)
      : arithmetic_(arithmetic),
        attributes_(lowering.as<Experts>().attributes),
        experts_(lowering.fact(Experts::up_biases).constant->dimension(0)),
        width_(lowering.fact(Experts::down_biases).constant->dimension(1)),
        up_(pack(lowering, Experts::up_weights, width_)),
        down_(pack(lowering, Experts::down_weights, up_.columns / experts_ / 2)),
        complaint_(fmt::format("{}: a choice lies outside the {} experts",
                               lowering.node.to_string(), experts_)) {
    lowering.widen({Experts::up_biases, Experts::down_biases});
  }

  void operator()(const Pass& pass) const {
    CommandQueue& queue = pass.queue;
    const int64_t rows = pass.result().dimension(0);
    const int64_t chosen = pass.given(Experts::choices).dimension(1);
    require(rows * chosen <= INT32_MAX, "it is too large for the GPU");
    const ExpertLayer<Element> sorted = sort_choices(pass, rows * chosen);

    ExpertLayer<Element> up = with_weights(sorted, up_, pass.input(Experts::up_biases));
    std::tie(up.rows, up.row_scales) =
        pack_rows<Element>(pass, pass.input(Experts::rows), rows, up_);
    up.choices_a_row = static_cast<int32_t>(chosen);
    up.hidden = queue.scratch<Element>(rows * chosen * down_.stride);
    up.gate = {attributes_.slope, attributes_.limit, attributes_.offset, attributes_.interleaved};
    up.hidden_form = down_.form_of_rows();
    queue.launch(up);

    ExpertLayer<Element> down = with_weights(sorted, down_, pass.input(Experts::down_biases));
    down.rows = up.hidden;
    down.choices_a_row = 1;
    down.results = queue.scratch<float>(rows * chosen * width_);
    queue.launch(down);

    queue.launch(SumChoices{.results = down.results,
                            .shares = pass.input(Experts::shares),
                            .residual = pass.input(Experts::residual),
                            .chosen = chosen,
                            .width = width_,
                            .target = pass.output(),
                            .count = rows * width_});
  }

 private:
  PackedWeights pack(Lowering& lowering, Experts::Input weights, int64_t depth) const {
    return lowering.has(Experts::up_scales)
               ? lowering.pack(arithmetic_, weights, Experts::scales_of(weights),
                               attributes_.coding, depth)
               : lowering.pack(arithmetic_, weights, false);
  }

  /// Gives what both layers have in common.
  ExpertLayer<Element> sort_choices(const Pass& pass, int64_t count) const {
    CommandQueue& queue = pass.queue;
    const int64_t most_tiles = std::min(count, count / ExpertTile::size + experts_);
    auto* lists = queue.scratch<int32_t>(experts_ * count);
    auto* lengths = queue.table(std::vector<int32_t>(experts_));
    auto* tiles = queue.table(std::vector<ExpertTile>(most_tiles));
    queue.launch(ListChoices{pass.input<int64_t>(Experts::choices), count, experts_, lists, lengths,
                             queue.alarm(complaint_)});
    queue.launch(CutLists{lengths, experts_, tiles});
    return {.tiles = tiles, .tile_count = most_tiles, .lists = lists, .choice_count = count};
  }

  ExpertLayer<Element> with_weights(ExpertLayer<Element> layer, const PackedWeights& weights,
                                    const float* biases) const {
    layer.weights = values_of<Element>(weights.values);
    layer.column_scales = values_of<float>(weights.scales);
    layer.biases = biases;
    layer.columns = weights.columns / experts_;
    layer.stride = weights.stride;
    return layer;
  }

  Arithmetic arithmetic_;
  Experts::Attributes attributes_;
  int64_t experts_;
  int64_t width_;
  PackedWeights up_;
  PackedWeights down_;
  std::string complaint_;
};

bool takes_experts(const Site& site) {
  return std::ranges::all_of(
      std::array{Experts::up_weights, Experts::down_weights}, [&](auto weights) {
        const bool is_coded = site.has(Experts::up_scales);
        return site.is_packable(weights + 1) &&
               site.fact(weights + 1).constant->count() <= INT32_MAX &&
               (is_coded ? site.has_constant_codes(weights, Experts::scales_of(weights))
                         : site.is_packable(weights));
      });
}

Work lower_experts(Lowering& lowering) {
  const Experts::Attributes& attributes = lowering.as<Experts>().attributes;
  // The hidden values are not scaled, so the gate itself must keep them within f16.
  const bool is_bounded =
      attributes.slope >= 0.1F &&
      (attributes.limit + 10) * (attributes.limit + std::abs(attributes.offset)) < largest_half;
  const Arithmetic arithmetic = lowering.arithmetic(Workload::experts, attributes.sensitivity);
  if (is_bounded && arithmetic != Arithmetic::f32)
    return ExpertsWork<Float16>(lowering, arithmetic);
  return ExpertsWork<float>(lowering, Arithmetic::f32);
}

}  // namespace

const Rule experts_rule = {takes_experts, lower_experts};

}  // namespace tamis::gpu
