#include "ops/layout.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

void expect_tensor(const Fact& fact) { require(!is_container(fact.type), "expected a tensor"); }

void fill_from(const Tensor& source, const Placement& from, Tensor& output) {
  copy_block(output.shape(), source, from, output, {0, strides_of(output.shape())});
}

void join_into(FunctionRef<const Tensor&(size_t)> part, size_t count, int64_t axis,
               Tensor& output) {
  Placement to = {0, strides_of(output.shape())};
  for (size_t index = 0; index < count; ++index) {
    const Shape& shape = part(index).shape();
    copy_block(shape, part(index), {0, strides_of(shape)}, output, to);
    to.offset += shape[axis] * to.strides[axis];
  }
}

}  // namespace

AttributeList Reshape::describe() const {
  if (kept_axes == 0) return {{"sizes", &sizes}};
  return {{"sizes", &sizes}, {"kept_axes", &kept_axes}};
}

std::vector<Fact> Reshape::infer(const Facts& inputs) const {
  expect_tensor(inputs[0]);
  const Dimensions& shape = inputs[0].shape;
  require(kept_axes >= 0 && kept_axes <= inputs[0].rank(), "there are not {} axes to keep",
          kept_axes);
  const Dimension have = product_of(std::span(shape).subspan(kept_axes));
  const Dimension need = product_of(sizes);
  if (have != need) inputs.unify(have, need, "cannot reshape to " + to_string(sizes));
  Dimensions result(shape.begin(), shape.begin() + kept_axes);
  result.insert(result.end(), sizes.begin(), sizes.end());
  return {{inputs[0].type, result}};
}

void Reshape::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  outputs[0].assign(inputs[0]);
}

std::vector<Fact> Transpose::infer(const Facts& inputs) const {
  expect_tensor(inputs[0]);
  Shape axes(inputs[0].rank());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(order, axes))
    fail("{} is no order of the axes", tamis::to_string(order));
  Fact result = {inputs[0].type};
  for (const int64_t axis : order) result.shape.push_back(inputs[0].shape[axis]);
  return {result};
}

void Transpose::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const Shape own = strides_of(inputs[0].shape());
  Placement from = {0};
  for (const int64_t axis : order) from.strides.push_back(own[axis]);
  fill_from(inputs[0], from, outputs[0]);
}

std::vector<Fact> Slice::infer(const Facts& inputs) const {
  expect_axis(inputs[0], axis);
  Fact result = inputs[0];
  result.shape[axis] = count;
  return {result};
}

Slice::Steps Slice::checked_steps(const Inputs& inputs) const {
  const int64_t first = inputs.value_of(start);
  const int64_t taken = inputs.value_of(count);
  const int64_t stride = taken > 1 ? inputs.value_of(step) : 1;
  const Interval places = {0, inputs[0].dimension(axis) - 1};
  require(places.contains(first) &&
              places.contains(checked_add(first, checked_multiply(taken - 1, stride))),
          "{} elements from {} on lie outside an axis of {}", taken, first,
          inputs[0].dimension(axis));
  return {first, stride};
}

void Slice::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const auto [first, stride] = checked_steps(inputs);
  Placement from = {0, strides_of(inputs[0].shape())};
  from.offset = first * from.strides[axis];
  from.strides[axis] *= stride;
  fill_from(inputs[0], from, outputs[0]);
}

std::vector<Fact> Expand::infer(const Facts& inputs) const {
  expect_tensor(inputs[0]);
  return {{inputs[0].type, inputs.broadcast(inputs[0].shape, sizes)}};
}

void Expand::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  fill_from(inputs[0], {0, broadcast_strides(inputs[0].shape(), outputs[0].rank())}, outputs[0]);
}

std::vector<Fact> Concat::infer(const Facts& inputs) const {
  expect_axis(inputs[0], axis);
  Fact result = inputs[0];
  for (size_t index = 1; index < inputs.size(); ++index) {
    require(inputs[index].type == result.type && inputs[index].rank() == result.rank(),
            "the types or ranks differ");
    Dimensions shape = inputs[index].shape;
    shape[axis] = result.shape[axis] = result.shape[axis] + shape[axis];
    result.shape = inputs.unify(result.shape, shape, "the other axes differ");
  }
  return {result};
}

void Concat::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  join_into([&](size_t index) -> const Tensor& { return inputs[index]; }, inputs.size(), axis,
            outputs[0]);
}

Tensor Concat::join(std::span<const Tensor> parts, int64_t axis) {
  require(!parts.empty(), "there is nothing to join");
  expect_axis(Fact::of(parts[0]), axis);
  Shape shape = parts[0].shape();
  int64_t total = 0;
  for (const Tensor& part : parts) {
    if (part.rank() == parts[0].rank()) shape[axis] = part.dimension(axis);
    if (part.shape() != shape || part.type() != parts[0].type()) {
      fail("cannot join {} and {}", Fact::of(parts[0]).to_string(), Fact::of(part).to_string());
    }
    total += shape[axis];
  }
  shape[axis] = total;
  Tensor joined = Tensor::uninitialized(parts[0].type(), shape);
  join_into([&](size_t index) -> const Tensor& { return parts[index]; }, parts.size(), axis,
            joined);
  return joined;
}

std::vector<Fact> Pad::infer(const Facts& inputs) const {
  expect_tensor(inputs[data]);
  Fact result = inputs[data];
  require(before.size() == result.shape.size() && after.size() == before.size(),
          "each axis needs two amounts");
  if (mode == Mode::constant) {
    require(inputs[filling].type == result.type && inputs[filling].rank() == 0,
            "the filling must be a scalar of the same type");
  }
  for (int64_t axis = 0; axis < result.rank(); ++axis)
    result.shape[axis] = before[axis] + result.shape[axis] + after[axis];
  return {result};
}

int64_t Pad::source_of(int64_t index, int64_t size) const {
  if (mode == Mode::edge || size == 1) return std::clamp<int64_t>(index, 0, size - 1);
  const int64_t period = mode == Mode::wrap ? size : 2 * size - 2;
  if (mode == Mode::reflect && index > -size && index < period)
    return index < size ? std::abs(index) : period - index;  // Spares the divisions.
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - phase;
}

void Pad::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  Tensor& output = outputs[0];
  const Shape starts = inputs.values_of(before);
  const Shape ends = inputs.values_of(after);
  Shape kept = inputs[data].shape();
  Placement from = {0, strides_of(kept)};
  Placement to = {0, strides_of(output.shape())};
  for (int64_t axis = 0; axis < output.rank(); ++axis) {
    kept[axis] = std::max<int64_t>(
        kept[axis] + std::min<int64_t>(starts[axis], 0) + std::min<int64_t>(ends[axis], 0), 0);
    if (kept[axis] == 0) continue;
    from.offset += std::max<int64_t>(-starts[axis], 0) * from.strides[axis];
    to.offset += std::max<int64_t>(starts[axis], 0) * to.strides[axis];
  }
  if (mode == Mode::constant) {
    fill_from(inputs[filling], {0, Shape(output.rank())}, output);
    return copy_block(kept, inputs[data], from, output, to);
  }
  require(element_count(kept) > 0, "an empty axis has nothing to repeat");
  copy_block(kept, inputs[data], from, output, to);
  // Axis by axis, each added layer repeats one of the block that is there so far.
  for (int64_t axis = output.rank() - 1; axis >= 0; --axis) {
    const int64_t start = std::max<int64_t>(starts[axis], 0);
    const int64_t size = std::exchange(kept[axis], 1);
    Placement source = to;
    to.offset -= start * to.strides[axis];
    Placement target = to;
    for (int64_t place = 0; place < output.dimension(axis); ++place) {
      if (place >= start && place < start + size) continue;
      source.offset = to.offset + (start + source_of(place - start, size)) * to.strides[axis];
      target.offset = to.offset + place * to.strides[axis];
      copy_block(kept, output, source, output, target);
    }
    kept[axis] = output.dimension(axis);
  }
}

const Catalogue::Entry layout_entry([](Catalogue& catalogue) {
  catalogue.add(Reshape({}));
  catalogue.add(Reshape({}, 1));
  catalogue.add(Transpose({}));
  catalogue.add(Slice(0, 0, 0));
  catalogue.add(Expand({}));
  catalogue.add(Concat(0));
  catalogue.add(Pad({}, {}));
});

}  // namespace tamis::ops
