#include "ops/builder/wires.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/matmul.h"
#include "ops/normalization.h"
#include "ops/selection.h"
#include "ops/sizes.h"

namespace tamis::ops {
namespace {

Dimensions abbreviated_all(Builder& builder, Dimensions sizes, Interval range = any_size) {
  for (Dimension& size : sizes) size = builder.abbreviated(size, 24, range);
  return sizes;
}

/// A size that joins more symbols than this gets one of its own. Otherwise each step of a chain, or
/// each part of a fan, would work on all the symbols before it.
constexpr size_t most_symbols = 8;

bool has_many_symbols(const Dimension& size) {
  return std::cmp_greater(size.weight(), most_symbols) && size.symbols().size() > most_symbols;
}

Dimension with_few_symbols(Builder& builder, const Dimension& size) {
  return has_many_symbols(size) ? builder.abbreviated(size, 0) : size;
}

/// Adds a node whose result's sizes join those of its inputs.
template <typename Class>
Wire add_joining(Class operation, const Wires& inputs) {
  Builder& builder = inputs[0].builder();
  const Wire result = builder.add(std::move(operation), inputs);
  if (std::ranges::none_of(result.shape(), has_many_symbols)) return result;
  Dimensions sizes = result.shape();
  for (Dimension& size : sizes) size = with_few_symbols(builder, size);
  return reshape(result, sizes);
}

Shape ascending_axes(Shape axes, int64_t rank) {
  for (int64_t& axis : axes) {
    require(axis >= -rank && axis < rank, "there is no axis {} among {}", axis, rank);
    if (axis < 0) axis += rank;
  }
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

}  // namespace

Wire unary(Unary::Function function, Wire input) {
  return input.builder().add(Unary(function), input);
}

Wire binary(Binary::Function function, const Operand& left, const Operand& right) {
  const Wire first = left.like(right.wire);
  return add_joining(Binary(function), {first, right.like(first)});
}

Wire select(Wire condition, const Operand& if_true, const Operand& if_false) {
  const Wire first = if_true.like(if_false.wire);
  return add_joining(Select(), {condition, first, if_false.like(first)});
}

Wire cast(Wire input, ElementType type) {
  return input.type() == type ? input : input.builder().add(Cast(type), input);
}

Wire clamp(Wire input, const Operand& least, const Operand& most) {
  return binary(Binary::Function::minimum, binary(Binary::Function::maximum, input, least), most);
}

Wire at_least_f32(Wire input) {
  const bool is_narrow = input.type() == ElementType::f16 || input.type() == ElementType::bf16;
  return is_narrow ? cast(input, ElementType::f32) : input;
}

Wire reshape(Wire input, Dimensions sizes) {
  if (sizes == input.shape()) return input;
  return input.builder().add(Reshape(abbreviated_all(input.builder(), std::move(sizes))), input);
}

Wire unsqueeze(Wire input, const Shape& axes) {
  const Shape places = ascending_axes(axes, input.rank() + std::ssize(axes));
  require(places.size() == axes.size(), "an axis is given twice");
  Dimensions sizes = input.shape();
  for (const int64_t axis : places) sizes.insert(sizes.begin() + axis, 1);
  return reshape(input, sizes);
}

Wire squeeze(Wire input, const Shape& axes) {
  Dimensions sizes = input.shape();
  for (int64_t removed = 0; const int64_t axis : ascending_axes(axes, input.rank())) {
    sizes.erase(sizes.begin() + axis - removed++);
  }
  return reshape(input, sizes);
}

Wire flatten(Wire input, int64_t first, int64_t end) {
  require(first >= 0 && first <= end && end <= input.rank(), "there are no axes from {} up to {}",
          first, end);
  Dimensions sizes = input.shape();
  const Dimension joined = product_of(std::span(sizes).subspan(first, end - first));
  sizes.insert(sizes.erase(sizes.begin() + first, sizes.begin() + end), joined);
  return reshape(input, sizes);
}

Wire transpose(Wire input, const Shape& order) {
  return order == axis_range(0, input.rank()) ? input
                                              : input.builder().add(Transpose(order), input);
}

Wire move_axis(Wire input, int64_t from, int64_t to) {
  Shape order = axis_range(0, input.rank());
  order.erase(order.begin() + input.axis(from));
  order.insert(order.begin() + input.axis(to), input.axis(from));
  return transpose(input, order);
}

Wire slice(Wire input, int64_t axis, const Dimension& start, const Dimension& count,
           const Dimension& step) {
  if (start == 0 && step == 1 && count == input.size(axis)) return input;
  Builder& builder = input.builder();
  return builder.add(Slice(input.axis(axis), start, builder.abbreviated(count), step), input);
}

Wire reverse(Wire input, int64_t axis) {
  return slice(input, axis, input.size(axis) - 1, input.size(axis), -1);
}

Wires split(Wire input, int64_t axis, const Dimensions& lengths) {
  Dimensions starts = {0};
  for (const Dimension& length : lengths)
    starts.push_back(with_few_symbols(input.builder(), starts.back() + length));
  // A reshape has each run check that they add up.
  Dimensions sizes = input.shape();
  sizes[input.axis(axis)] = starts.back();
  if (equals(sizes[input.axis(axis)], input.size(axis)) == 0) {
    fail("the lengths {} do not add up to axis {} of {}", to_string(lengths), axis,
         input.fact().to_string());
  }
  const Wire whole = reshape(input, sizes);
  Wires parts;
  for (const Dimension& length : lengths)
    parts.push_back(slice(whole, axis, starts[parts.size()], length));
  return parts;
}

Wire concat(const Wires& parts, int64_t axis) {
  require(!parts.empty(), "there is nothing to join");
  Wires filled_parts = parts;
  std::erase_if(filled_parts, [&](Wire part) { return part.size(axis) == 0; });
  if (filled_parts.size() <= 1) return filled_parts.empty() ? parts[0] : filled_parts[0];
  // To add up the sizes takes the parts times their symbols, so many of both go by groups.
  constexpr int64_t most_parts = 256;
  std::set<Symbol> symbols;
  for (const Wire& part : filled_parts) symbols.merge(part.size(axis).symbols());
  if (std::ssize(filled_parts) <= most_parts || symbols.size() <= most_parts)
    return add_joining(Concat(filled_parts[0].axis(axis)), filled_parts);
  Wires groups;
  for (auto next = filled_parts.begin(); next != filled_parts.end();) {
    const auto first = next;
    next += std::min<int64_t>(most_parts, filled_parts.end() - first);
    groups.push_back(concat(Wires(first, next), axis));
  }
  return concat(groups, axis);
}

Wire expand(Wire input, const Dimensions& sizes) {
  const Wire expanded = input.builder().add(Expand(abbreviated_all(input.builder(), sizes)), input);
  const Node* node = input.builder().graph().producer(expanded.id());
  const bool is_idle =
      expanded.shape() == input.shape() && (node == nullptr || node->conditions.empty());
  return is_idle ? input : expanded;
}

Wire pad(Wire input, const Dimensions& before, const Dimensions& after, Pad::Mode mode,
         Wire filling) {
  const Dimensions nothing(input.rank(), 0);
  if (before == nothing && after == nothing) return input;
  Builder& builder = input.builder();
  if (mode == Pad::Mode::constant && !filling)
    filling = builder.constant(Tensor::zeros(input.type(), {}));
  return builder.add(
      Pad(abbreviated_all(builder, before, {}), abbreviated_all(builder, after, {}), mode),
      {input, mode == Pad::Mode::constant ? reshape(filling, {}) : Wire()});
}

Wire gather(Wire table, Wire indices, int64_t axis) {
  return table.builder().add(Gather(table.axis(axis)), {table, indices});
}

Wire reduce(Reduce::Function function, Wire input, Shape axes) {
  if (axes.empty()) return input;
  return input.builder().add(Reduce(function, ascending_axes(std::move(axes), input.rank())),
                             input);
}

Wire softmax(Wire input, int64_t axis) {
  return move_axis(input.builder().add(Softmax(), move_axis(input, axis, -1)), -1, axis);
}

Wire log_softmax(Wire input, int64_t axis) {
  return move_axis(input.builder().add(LogSoftmax(), move_axis(input, axis, -1)), -1, axis);
}

Wire matmul(Wire left, Wire right, bool transposed) {
  if (right.rank() == 1) return squeeze(matmul(left, unsqueeze(right, {1})), {-1});
  if (left.rank() == 1 && right.rank() > 2)
    return squeeze(matmul(unsqueeze(left, {0}), right, transposed), {-2});
  return add_joining(MatMul({transposed}), {left, right});
}

Wire filled(Builder& builder, double value, ElementType type, const Dimensions& sizes) {
  return expand(builder.scalar(value, type), sizes);
}

Wire positions(Builder& builder, const Dimension& count) {
  return builder.add(Positions(builder.abbreviated(count)), {});
}

Wire scalar_of(Builder& builder, const Dimension& size, ElementType type) {
  return builder.of_sizes({size}, {}, type);
}

Shape axis_range(int64_t first, int64_t end) {
  Shape axes(std::max<int64_t>(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace tamis::ops
