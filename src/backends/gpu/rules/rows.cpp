// Operators along an axis of f32.

#include "backends/gpu/rules/rules.h"
#include "ops/fused/variance.h"
#include "ops/normalization.h"
#include "ops/selection.h"

namespace tamis::gpu {
namespace {

bool takes_norm(const Site& site) {
  return site.is_f32(ops::LayerNorm::rows) && site.is_parameter(ops::LayerNorm::weights) &&
         site.is_parameter(ops::LayerNorm::biases);
}

Work lower_norm(Lowering& lowering) {
  using enum ops::LayerNorm::Input;
  lowering.widen({weights, biases});
  const auto* layer = lowering.node.as<ops::LayerNorm>();
  return [centres = layer != nullptr,
          epsilon = layer != nullptr ? layer->epsilon
                                     : lowering.as<ops::RmsNorm>().epsilon](const Pass& pass) {
    const int64_t width = pass.result().dimension(-1);
    pass.queue.launch(NormalizeRows{.source = pass.input(rows),
                                    .gains = pass.input(weights),
                                    .biases = centres ? pass.input(biases) : nullptr,
                                    .centres = centres,
                                    .epsilon = epsilon,
                                    .target = pass.output(),
                                    .rows = pass.result().count() / width,
                                    .width = width});
  };
}

Work lower_softmax(Lowering&) {
  return [](const Pass& pass) {
    const int64_t width = pass.result().dimension(-1);
    pass.queue.launch(
        TakeSoftmax{pass.input(0), pass.output(), pass.result().count() / width, width});
  };
}

const Shape& axes_of(const Site& site) {
  const auto* variance = site.node.as<ops::Variance>();
  return (variance != nullptr ? variance->mean : site.as<ops::Reduce>()).axes;
}

std::optional<ReduceAxis::Kind> kind_of(const Site& site) {
  if (site.node.as<ops::Variance>() != nullptr) return ReduceAxis::Kind::variance;
  switch (site.as<ops::Reduce>().function) {
    case ops::Reduce::Function::sum: return ReduceAxis::Kind::sum;
    case ops::Reduce::Function::mean: return ReduceAxis::Kind::mean;
    case ops::Reduce::Function::minimum: return ReduceAxis::Kind::minimum;
    case ops::Reduce::Function::maximum: return ReduceAxis::Kind::maximum;
    default: return std::nullopt;
  }
}

bool takes_reduce(const Site& site) {
  const Shape& axes = axes_of(site);
  const bool are_adjacent = !axes.empty() && axes.back() - axes.front() + 1 == std::ssize(axes);
  return site.is_f32(0) && kind_of(site) && are_adjacent;
}

Work lower_reduce(Lowering& lowering) {
  return [kind = *kind_of(lowering), axes = axes_of(lowering)](const Pass& pass) {
    const std::span shape(pass.given(0).shape());
    pass.queue.launch(ReduceAxis{.kind = kind,
                                 .source = pass.input(0),
                                 .centres = pass.input(ops::Variance::centres),
                                 .size = element_count(shape.subspan(axes.front(), axes.size())),
                                 .inner = element_count(shape.subspan(axes.back() + 1)),
                                 .target = pass.output(),
                                 .count = pass.result().count()});
  };
}

bool takes_top_k(const Site& site) {
  return site.is_f32(0) &&
         site.fact(0).shape.back().constant().value_or(INT64_MAX) <= ChooseBest::widest;
}

Work lower_top_k(Lowering& lowering) {
  return [largest = lowering.as<ops::TopK>().largest](const Pass& pass) {
    pass.queue.launch(ChooseBest{.source = pass.input(0),
                                 .count = pass.given(0).count(),
                                 .width = pass.given(0).dimension(-1),
                                 .chosen = pass.result().dimension(-1),
                                 .takes_largest = largest,
                                 .values = pass.output(),
                                 .places = pass.output<int64_t>(1)});
  };
}

}  // namespace

const Rule norm_rule = {takes_norm, lower_norm};
const Rule reduce_rule = {takes_reduce, lower_reduce};
const Rule softmax_rule = {takes_floats, lower_softmax};
const Rule top_k_rule = {takes_top_k, lower_top_k};

}  // namespace tamis::gpu
