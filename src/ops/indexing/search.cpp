#include "ops/indexing/search.h"

#include <numeric>

#include "base/buffer.h"
#include "ops/selection.h"
#include "ops/strides.h"

namespace tamis::ops {
namespace {

Tensor vector_of(const Shape& values) { return Tensor::of({std::ssize(values)}, values); }

template <typename Value>
bool is_lower(const Value& left, const Value& right) {
  if constexpr (std::is_floating_point_v<Value>) return TopK::outranks(right, left);
  return left < right;
}

void group_rows(int64_t rows, FunctionRef<bool(int64_t, int64_t)> is_before, bool sorted,
                const Outputs& outputs) {
  require_memory(rows * 5 * sizeof(int64_t));  // Empty rows may be any number.
  Shape order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int64_t left, int64_t right) {
    return left < right ? !is_before(right, left) : is_before(left, right);
  });
  Shape firsts;
  Shape first_of_row(rows);
  for (const int64_t row : order) {
    if (firsts.empty() || is_before(firsts.back(), row)) firsts.push_back(row);
    first_of_row[row] = firsts.back();
  }
  if (!sorted) std::ranges::sort(firsts);
  Shape groups(rows);
  Shape sizes(firsts.size());
  for (int64_t group = 0; const int64_t first : firsts) groups[first] = group++;
  for (int64_t row = 0; row < rows; ++row) ++sizes[groups[row] = groups[first_of_row[row]]];
  outputs[0] = vector_of(firsts);
  outputs[1] = vector_of(groups);
  outputs[2] = vector_of(sizes);
}

}  // namespace

std::vector<Fact> NonZero::infer(const Facts& inputs) const {
  require(inputs[0].type == ElementType::boolean, "expected bool");
  return {{ElementType::i64, {inputs[0].rank(), Dimension(count)}}};
}

void NonZero::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const auto flags = inputs[0].values<bool>();
  const int64_t found = std::ranges::count(flags, true);
  outputs[0] = Tensor::zeros(ElementType::i64, {inputs[0].rank(), found});
  const auto coordinates = outputs[0].values<int64_t>();
  Shape position(inputs[0].rank());
  for (int64_t index = 0; const bool flag : flags) {
    for (size_t axis = 0; flag && axis < position.size(); ++axis)
      coordinates[axis * found + index] = position[axis];
    if (flag) ++index;
    advance(position, inputs[0].shape());
  }
}

std::vector<Fact> Unique::infer(const Facts& inputs) const {
  expect_axis(inputs[0], 0);
  const Fact per_group = {ElementType::i64, {Dimension(count)}};
  return {per_group, {ElementType::i64, {inputs[0].shape[0]}}, per_group};
}

void Unique::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t width = AroundAxis(inputs[0].shape(), 0).inner;
  const auto group = [&]<typename Value>(std::span<const Value> values) {
    const auto is_before = [&](int64_t left, int64_t right) {
      return std::ranges::lexicographical_compare(values.subspan(left * width, width),
                                                  values.subspan(right * width, width),
                                                  is_lower<Value>);
    };
    group_rows(inputs[0].dimension(0), is_before, sorted, outputs);
  };
  if (inputs[0].type() == ElementType::string) return group(inputs[0].strings());
  visit_wide_type(inputs[0].type(), [&]<typename Wide>(Wide) {
    const std::vector<Wide> values = widened<Wide>(inputs[0]);
    group(std::span(values));
  });
}

const Catalogue::Entry search_entry([](Catalogue& catalogue) {
  catalogue.add(NonZero());
  catalogue.add(Unique(true));
});

}  // namespace tamis::ops
