#include "ops/matmul.h"

#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

/// All but the matrix's own two.
template <typename Sizes>
Sizes batch_axes(const Sizes& shape) {
  return {shape.begin(), shape.end() - std::min<int64_t>(std::ssize(shape), 2)};
}

/// sums [count, columns] += left [count, depth] x right [depth, columns]
template <typename Wide>
void accumulate_product(const Wide* left, const Wide* right, Wide* sums, int64_t count,
                        int64_t depth, int64_t columns) {
  for (int64_t row = 0; row < count; ++row, sums += columns) {
    for (int64_t step = 0; step < depth; ++step) {
      const Wide factor = left[row * depth + step];
      for (int64_t column = 0; column < columns; ++column)
        sums[column] += factor * right[step * columns + column];
    }
  }
}

Tensor with_last_axes_swapped(const Tensor& tensor) {
  Shape shape = tensor.shape();
  Placement from = {0, strides_of(shape)};
  for (Shape* sizes : {&shape, &from.strides}) std::swap(sizes->back(), sizes->rbegin()[1]);
  Tensor swapped = Tensor::uninitialized(tensor.type(), shape);
  copy_block(shape, tensor, from, swapped, {0, strides_of(shape)});
  return swapped;
}

}  // namespace

std::vector<Fact> MatMul::infer(const Facts& inputs) const {
  const Fact& left = inputs[rows];
  const Fact& right = inputs[weights];
  require(
      is_float(left.type) ? is_float(right.type) : is_integer(left.type) && left.type == right.type,
      "the types do not match");
  activation.check(left.type);
  require(right.rank() >= 2 && left.rank() >= std::min<int64_t>(right.rank() - 1, 2),
          "expected matrices");
  const Dimension& depth = right.shape.rbegin()[attributes.transposed ? 0 : 1];
  const Dimension& columns = right.shape.rbegin()[attributes.transposed ? 1 : 0];
  inputs.unify(left.shape.back(), depth, "the rows are not as long as the weights' columns");

  Fact result = {left.type, inputs.broadcast(batch_axes(left.shape), batch_axes(right.shape))};
  if (left.rank() > 1) result.shape.push_back(left.shape.rbegin()[1]);
  result.shape.push_back(columns);
  expect_parameters(inputs, bias, {columns}, "bias");
  expect_residual(inputs, residual, result);
  return {result};
}

void MatMul::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t count = inputs[rows].rank() > 1 ? inputs[rows].dimension(-2) : 1;
  const int64_t depth = inputs[rows].dimension(-1);
  const int64_t columns = outputs[0].dimension(-1);
  const Shape batch = batch_axes(outputs[0].shape());
  const auto strides = [&](Input input) {
    return broadcast_strides(batch_axes(inputs[input].shape()), std::ssize(batch));
  };

  const auto multiply = [&]<typename Wide>(Wide) {
    const std::vector<Wide> left = widened<Wide>(inputs[rows]);
    const std::vector<Wide> right = widened<Wide>(
        attributes.transposed ? with_last_axes_swapped(inputs[weights]) : Tensor(inputs[weights]));
    std::vector<Wide> sums(outputs[0].count());
    Walk<3>(batch, {strides(rows), strides(weights), strides_of(batch)})
        .for_each([&](auto matrices) {
          accumulate_product(left.data() + matrices[0] * count * depth,
                             right.data() + matrices[1] * depth * columns,
                             sums.data() + matrices[2] * count * columns, count, depth, columns);
        });
    finish_sums(sums, inputs, {bias, residual}, activation);
    store(sums, outputs[0]);
  };
  // Unsigned arithmetic wraps, which is right for signed integers too.
  is_float(inputs[rows].type()) ? multiply(double{}) : multiply(uint64_t{});
}

std::optional<Reach> MatMul::reach(size_t input, const Fact& fact) const {
  // Weights that a ragged batch gives could only meet the rows of all its sequences.
  if (input == weights && !fact.timeline())
    return unless_along(fact.rank() - (attributes.transposed ? 1 : 2), fact);
  return input == rows || input == residual ? along_last_axis(fact) : std::nullopt;
}

Dimension MatMul::cost(const Operands<Fact>& inputs, const Fact& output) const {
  return product_of(output.shape) * inputs[rows].shape.back();
}

const Catalogue::Entry matmul_entry([](Catalogue& catalogue) {
  add_with_activation(catalogue, MatMul({}));
});

}  // namespace tamis::ops
