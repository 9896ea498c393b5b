#include "ops/numerical/matrices.h"

#include "ops/selection.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

const Dimensions& square_shape(const Facts& inputs) {
  expect_activations(inputs[0], 2);
  const Dimensions& shape = inputs[0].shape;
  inputs.unify(shape.back(), shape[shape.size() - 2], "the matrices must be square");
  return shape;
}

/// Elimination with partial pivoting, in place, which returns the determinant. If it `inverts`, it
/// is Gauss-Jordan's, and takes three times as long.
double eliminate(double* matrix, int64_t size, bool inverts) {
  const auto at = [&](int64_t row, int64_t column) -> double& {
    return matrix[row * size + column];
  };
  double determinant = 1;
  std::vector<int64_t> pivots(size);
  for (int64_t step = 0; step < size; ++step) {
    int64_t& pivot = pivots[step] = step;
    for (int64_t row = step + 1; row < size; ++row) {
      if (TopK::outranks(std::abs(at(row, step)), std::abs(at(pivot, step)))) pivot = row;
    }
    for (int64_t column = 0; column < size; ++column)
      std::swap(at(step, column), at(pivot, column));
    // The column that becomes the identity's takes the inverse's instead.
    const double divisor = std::exchange(at(step, step), 1);
    // After a zero, the rest is no number.
    determinant =
        determinant == 0 || divisor == 0 ? 0 : determinant * (pivot == step ? divisor : -divisor);
    for (int64_t column = 0; column < size; ++column) at(step, column) /= divisor;
    const int64_t first = inverts ? 0 : step;
    for (int64_t row = first; row < size; ++row) {
      if (row == step) continue;
      const double factor = std::exchange(at(row, step), 0);
      for (int64_t column = first; column < size; ++column)
        at(row, column) -= factor * at(step, column);
    }
  }
  for (int64_t step = size - 1; inverts && step >= 0; --step) {
    for (int64_t row = 0; row < size; ++row) std::swap(at(row, step), at(row, pivots[step]));
  }
  return determinant;
}

}  // namespace

std::vector<Fact> Determinant::infer(const Facts& inputs) const {
  const Dimensions& shape = square_shape(inputs);
  return {{inputs[0].type, {shape.begin(), shape.end() - 2}}};
}

void Determinant::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t size = inputs[0].dimension(-1);
  std::vector<double> matrices = widened(inputs[0]);
  std::vector<double> determinants(outputs[0].count());
  for (int64_t index = 0; double& determinant : determinants)
    determinant = eliminate(matrices.data() + index++ * size * size, size, false);
  store(determinants, outputs[0]);
}

Dimension Determinant::cost(const Operands<Fact>& inputs, const Fact&) const {
  return quotient(product_of(inputs[0].shape) * inputs[0].shape.back(), 3);
}

std::vector<Fact> Inverse::infer(const Facts& inputs) const {
  return {{inputs[0].type, square_shape(inputs)}};
}

void Inverse::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t size = inputs[0].dimension(-1);
  std::vector<double> matrices = widened(inputs[0]);
  for (int64_t start = 0; start < std::ssize(matrices); start += size * size)
    eliminate(matrices.data() + start, size, true);
  store(matrices, outputs[0]);
}

const Catalogue::Entry matrices_entry([](Catalogue& catalogue) {
  catalogue.add(Determinant());
  catalogue.add(Inverse());
});

}  // namespace tamis::ops
