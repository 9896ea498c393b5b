// Operators that only move elements.

#include "backends/gpu/rules/rules.h"
#include "ops/layout.h"
#include "ops/selection.h"
#include "ops/strides.h"

namespace tamis::gpu {
namespace {

bool takes_any(const Site&) { return true; }

int64_t element_bytes(const Pass& pass) { return size_of(pass.result().type()); }

void fill_from(const Pass& pass, int64_t first, const Shape& steps) {
  pass.queue.launch(dense_copy(pass.input<std::byte>(0) + first * element_bytes(pass),
                               pass.result().shape(), steps, pass.output(), element_bytes(pass)));
}

Work lower_transpose(Lowering& lowering) {
  return [order = lowering.as<ops::Transpose>().order](const Pass& pass) {
    pass.queue.launch(
        transposition(pass.input(0), pass.given(0), order, pass.output(), element_bytes(pass)));
  };
}

Work lower_slice(Lowering& lowering) {
  return [slice = lowering.as<ops::Slice>()](const Pass& pass) {
    const auto [first, stride] = slice.checked_steps(pass.call.inputs);
    Shape steps = ops::strides_of(pass.given(0).shape());
    const int64_t step = std::exchange(steps[slice.axis], steps[slice.axis] * stride);
    fill_from(pass, first * step, steps);
  };
}

Work lower_expand(Lowering&) {
  return [](const Pass& pass) {
    fill_from(pass, 0, ops::broadcast_strides(pass.given(0).shape(), pass.result().rank()));
  };
}

Work lower_concat(Lowering& lowering) {
  return [axis = lowering.as<ops::Concat>().axis](const Pass& pass) {
    const Shape steps = ops::strides_of(pass.result().shape());
    auto* target = pass.output<std::byte>();
    for (size_t index = 0; index < pass.call.inputs.size(); ++index) {
      const Tensor& part = pass.given(index);
      pass.queue.launch(CopyStrided{pass.input(index), strides_in({part.count()}, {1}), target,
                                    strides_in(part.shape(), steps), element_bytes(pass),
                                    part.count()});
      target += part.dimension(axis) * steps[axis] * element_bytes(pass);
    }
  };
}

/// It serves `ChosenRows` too.
Work lower_gather(Lowering& lowering) {
  const auto* gather = lowering.node.as<ops::Gather>();
  return [axis = gather != nullptr ? gather->axis : 0,
          complaint =
              lowering.node.to_string() + ": an index lies outside its axis"](const Pass& pass) {
    const ops::AroundAxis table(pass.given(ops::Gather::table).shape(), axis);
    const Tensor& indices = pass.given(ops::Gather::indices);
    pass.queue.launch(PickRows{.table = pass.input(ops::Gather::table),
                               .size = table.size,
                               .inner = table.inner,
                               .element_bytes = element_bytes(pass),
                               .indices = pass.input(ops::Gather::indices),
                               .has_wide_indices = indices.type() == ElementType::i64,
                               .index_count = indices.count(),
                               .target = pass.output(),
                               .count = pass.result().count(),
                               .outside = pass.queue.alarm(complaint)});
  };
}

bool takes_pad(const Site& site) {
  return site.is_f32(ops::Pad::data) && site.as<ops::Pad>().mode == ops::Pad::Mode::constant;
}

Work lower_pad(Lowering& lowering) {
  return [before = lowering.as<ops::Pad>().before](const Pass& pass) {
    pad_input(pass, pass.call.inputs.values_of(before), pass.input(ops::Pad::filling),
              pass.result().shape(), pass.output());
  };
}

}  // namespace

void pad_input(const Pass& pass, const Shape& before, const float* filling, const Shape& shape,
               float* target) {
  std::vector<PadValues::Axis> axes(shape.size());
  for (size_t axis = 0; axis < axes.size(); ++axis)
    axes[axis] = {shape[axis], pass.given(0).shape()[axis], before[axis]};
  pass.queue.launch(PadValues{pass.input(0), filling, pass.queue.table(axes), std::ssize(axes),
                              target, element_count(shape)});
}

const Rule concat_rule = {takes_any, lower_concat};
const Rule expand_rule = {takes_any, lower_expand};
const Rule gather_rule = {takes_any, lower_gather};
const Rule pad_rule = {takes_pad, lower_pad};
const Rule slice_rule = {takes_any, lower_slice};
const Rule transpose_rule = {takes_any, lower_transpose};

}  // namespace tamis::gpu
