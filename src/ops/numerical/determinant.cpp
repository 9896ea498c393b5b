#include "ops/numerical/determinant.h"

#include "ops/selection.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

/// Gaussian elimination with partial pivoting, in place.
double eliminate(double* matrix, int64_t size) {
  double determinant = 1;
  for (int64_t column = 0; column < size; ++column) {
    double* const top = matrix + column * size;
    double* pivot = top;
    for (double* row = top + size; row < matrix + size * size; row += size) {
      if (TopK::outranks(std::abs(row[column]), std::abs(pivot[column]))) pivot = row;
    }
    if (pivot[column] == 0) return 0;
    determinant *= pivot == top ? pivot[column] : -pivot[column];
    if (pivot != top) std::swap_ranges(top, top + size, pivot);
    for (double* row = top + size; row < matrix + size * size; row += size) {
      const double factor = row[column] / top[column];
      for (int64_t other = column + 1; other < size; ++other) row[other] -= factor * top[other];
    }
  }
  return determinant;
}

}  // namespace

std::vector<Fact> Determinant::infer(const Facts& inputs) const {
  expect_activations(inputs[0], 2);
  const Dimensions& shape = inputs[0].shape;
  inputs.unify(shape.back(), shape[shape.size() - 2], "the matrices must be square");
  return {{inputs[0].type, {shape.begin(), shape.end() - 2}}};
}

void Determinant::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t size = inputs[0].dimension(-1);
  std::vector<double> matrices = widened(inputs[0]);
  std::vector<double> determinants(outputs[0].count());
  for (int64_t index = 0; double& determinant : determinants)
    determinant = eliminate(matrices.data() + index++ * size * size, size);
  store(determinants, outputs[0]);
}

Dimension Determinant::cost(const Operands<Fact>& inputs, const Fact&) const {
  return quotient(product_of(inputs[0].shape) * inputs[0].shape.back(), 3);
}

const Catalogue::Entry determinant_entry([](Catalogue& catalogue) {
  catalogue.add(Determinant());
});

}  // namespace tamis::ops
