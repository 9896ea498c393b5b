#include "ops/numerical/inverse.h"

#include "ops/support.h"

namespace tamis::ops {
namespace {

/// Gauss-Jordan elimination with partial pivoting, in place.
void invert(double* matrix, int64_t size) {
  const auto at = [&](int64_t row, int64_t column) -> double& {
    return matrix[row * size + column];
  };
  std::vector<int64_t> pivots(size);
  for (int64_t step = 0; step < size; ++step) {
    int64_t& pivot = pivots[step] = step;
    for (int64_t row = step + 1; row < size; ++row) {
      if (std::abs(at(row, step)) > std::abs(at(pivot, step))) pivot = row;
    }
    for (int64_t column = 0; column < size; ++column)
      std::swap(at(step, column), at(pivot, column));
    // The column that becomes the identity's takes the inverse's instead.
    const double divisor = std::exchange(at(step, step), 1);
    for (int64_t column = 0; column < size; ++column) at(step, column) /= divisor;
    for (int64_t row = 0; row < size; ++row) {
      if (row == step) continue;
      const double factor = std::exchange(at(row, step), 0);
      for (int64_t column = 0; column < size; ++column)
        at(row, column) -= factor * at(step, column);
    }
  }
  for (int64_t step = size - 1; step >= 0; --step) {
    for (int64_t row = 0; row < size; ++row) std::swap(at(row, step), at(row, pivots[step]));
  }
}

}  // namespace

std::vector<Fact> Inverse::infer(const Facts& inputs) const {
  expect_activations(inputs[0], 2);
  const Dimensions& shape = inputs[0].shape;
  inputs.unify(shape.back(), shape[shape.size() - 2], "the matrices must be square");
  return {{inputs[0].type, shape}};
}

void Inverse::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t size = inputs[0].dimension(-1);
  std::vector<double> matrices = widened(inputs[0]);
  for (int64_t start = 0; start < std::ssize(matrices); start += size * size)
    invert(matrices.data() + start, size);
  store(matrices, outputs[0]);
}

const Catalogue::Entry inverse_entry([](Catalogue& catalogue) {
  catalogue.add(Inverse());
});

}  // namespace tamis::ops
