#include "ops/language/products.h"

#include <numeric>

#include "ops/experts.h"
#include "ops/support.h"

namespace tamis::ops {

std::vector<Fact> QuantizedMatMul::infer(const Facts& inputs) const {
  Fact result = inputs[rows];
  require(result.type == ElementType::f32 && result.rank() >= 1 && inputs[codes].rank() == 2,
          "expected rows of f32, and a matrix of codes");
  result.shape.back() = coding.infer(inputs, inputs[codes], scales, result.shape.back())[0];
  expect_parameters(inputs, bias, {result.shape.back()}, "bias");
  expect_residual(inputs, residual, result);
  return {result};
}

void QuantizedMatMul::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t depth = inputs[rows].dimension(-1);
  const int64_t columns = outputs[0].dimension(-1);
  const float* values = inputs[rows].values<float>().data();
  std::vector<double> sums = inputs.optional(residual) != nullptr
                                 ? widened(inputs[residual])
                                 : std::vector<double>(outputs[0].count());
  const std::vector<double> biases =
      inputs.optional(bias) != nullptr ? widened(inputs[bias]) : std::vector<double>(columns);
  for (int64_t column = 0; column < columns; ++column) {
    const auto weights =
        coding.decode(inputs[codes], inputs[scales], inputs[zeros], depth, column, 1);
    for (int64_t row = 0; row < outputs[0].count() / columns; ++row) {
      sums[row * columns + column] +=
          std::inner_product(weights.begin(), weights.end(), values + row * depth, biases[column]);
    }
  }
  store(sums, outputs[0]);
}

std::optional<Reach> QuantizedMatMul::reach(size_t input, const Fact& fact) const {
  return input == rows || input == residual ? along_last_axis(fact) : std::nullopt;
}

std::vector<Fact> GroupedMatMul::infer(const Facts& inputs) const {
  expect_activations(inputs[rows]);
  expect_activations(inputs[weights]);
  expect_indices(inputs[choices]);
  require(inputs[rows].rank() == 2 && inputs[choices].rank() == 2 && inputs[weights].rank() == 3,
          "expected rows and choices of rank 2, and weights of rank 3");
  inputs.unify(inputs[rows].shape[1], inputs[weights].shape[2],
               "the rows are not as long as the weights' columns");
  const Dimension count =
      inputs.unify(inputs[rows].shape[0], inputs[choices].shape[0], "each row needs its choices");
  return {{inputs[rows].type, {count, inputs[choices].shape[1], inputs[weights].shape[1]}}};
}

void GroupedMatMul::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const std::vector<double> values = widened(inputs[rows]);
  const int64_t depth = inputs[rows].dimension(1);
  std::vector<double> sums;
  for (int64_t choice = 0; const int64_t group : widened<int64_t>(inputs[choices])) {
    Experts::check_choice(group, inputs[weights].dimension(0));
    const std::vector<double> matrix = widened(inputs[weights].rows(group, 1));
    const double* row = values.data() + choice++ / inputs[choices].dimension(1) * depth;
    for (int64_t column = 0; column < outputs[0].dimension(2); ++column)
      sums.push_back(std::inner_product(row, row + depth, matrix.data() + column * depth, 0.0));
  }
  store(sums, outputs[0]);
}

const Catalogue::Entry products_entry([](Catalogue& catalogue) {
  catalogue.add(GroupedMatMul());
  catalogue.add(QuantizedMatMul({}));
});

}  // namespace tamis::ops
