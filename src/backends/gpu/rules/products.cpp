// Dense products. BLAS sees each of our matrices as its transpose, so it gets the operands swapped.

#include "ops/language/products.h"

#include "backends/gpu/rules/rules.h"
#include "ops/matmul.h"

namespace tamis::gpu {
namespace {

using ops::MatMul;
using ops::QuantizedMatMul;

Work product_by(const Site& site, PackedWeights weights, ops::Activation activation) {
  return [weights = std::move(weights), activation,
          is_steady = is_ragged(site.graph)](const Pass& pass) {
    const auto& [arithmetic, values, scales, columns, depth, stride] = weights;
    const int64_t count = pass.result().count() / columns;
    Multiply product = {.left = {values.data(), ElementType::f32, depth, columns, stride},
                        .transposes_left = true,
                        .right = {pass.input(MatMul::rows), ElementType::f32, depth, count, depth},
                        .result = {pass.output(), ElementType::f32, columns, count, columns},
                        .is_steady = is_steady};
    const float* row_scales = nullptr;
    if (arithmetic != Arithmetic::f32) {
      const auto [rows, own_scales] =
          pack_rows<Float16>(pass, pass.input(MatMul::rows), count, weights);
      product.left = {values.data(), ElementType::f16, stride, columns, stride};
      product.right = {rows, ElementType::f16, stride, count, stride};
      row_scales = own_scales;
    }
    pass.queue.add(product);
    finish_sums(pass, activation, row_scales, values_of<float>(scales));
  };
}

/// Without a batch of weights, all the rows are one matrix.
Work product_of_variables(const MatMul& matmul) {
  return [matmul](const Pass& pass) {
    const Tensor& weights = pass.given(MatMul::weights);
    const int64_t depth = pass.given(MatMul::rows).dimension(-1);
    const int64_t columns = pass.result().dimension(-1);
    const int64_t count =
        weights.rank() > 2 ? pass.result().dimension(-2) : pass.result().count() / columns;
    const auto matrix = [](const float* data, int64_t height, int64_t width) {
      return Multiply::Matrix{data, ElementType::f32, width, height, width, width * height};
    };
    if (depth == 0) {
      pass.queue.launch(dense_copy(pass.queue.table<float>({0}), {pass.result().count()}, {0},
                                   pass.output(), sizeof(float)));
    } else {
      pass.queue.add(Multiply{
          .left = matrix(pass.input(MatMul::weights), weights.dimension(-2), weights.dimension(-1)),
          .transposes_left = matmul.attributes.transposed,
          .right = matrix(pass.input(MatMul::rows), count, depth),
          .result = matrix(pass.output(), count, columns),
          .batch = pass.result().count() / count / columns});
    }
    finish_sums(pass, matmul.activation);
  };
}

bool has_packed_weights(const Site& site) {
  return site.is_packable(MatMul::weights) && site.fact(MatMul::weights).rank() == 2;
}

bool takes_matmul(const Site& site) {
  const Dimensions& rows = site.fact(MatMul::rows).shape;
  const Dimensions& weights = site.fact(MatMul::weights).shape;
  const bool do_batches_match =
      weights.size() == 2 ||
      std::equal(rows.begin(), rows.end() - 2, weights.begin(), weights.end() - 2);
  return site.is_f32(MatMul::rows) && site.is_parameter(MatMul::weights) &&
         site.is_parameter(MatMul::bias) && do_batches_match;
}

Work lower_matmul(Lowering& lowering) {
  const auto& matmul = lowering.as<MatMul>();
  const auto [transposed, sensitivity] = matmul.attributes;
  lowering.widen({MatMul::weights, MatMul::bias});
  if (!has_packed_weights(lowering)) return product_of_variables(matmul);
  const Arithmetic arithmetic = lowering.arithmetic(Workload::dense, sensitivity);
  return product_by(lowering, lowering.pack(arithmetic, MatMul::weights, transposed),
                    matmul.activation);
}

bool takes_quantized_matmul(const Site& site) {
  return site.has_constant_codes(QuantizedMatMul::codes, QuantizedMatMul::scales) &&
         site.fact(QuantizedMatMul::rows).shape.back().constant() > 0 &&
         site.is_parameter(QuantizedMatMul::bias);
}

Work lower_quantized_matmul(Lowering& lowering) {
  using enum QuantizedMatMul::Input;
  const auto& matmul = lowering.as<QuantizedMatMul>();
  const int64_t depth = *lowering.fact(rows).shape.back().constant();
  lowering.widen({bias});
  const bool rounds = matmul.rounds_rows || lowering.precision() != Precision::exact;
  return product_by(lowering,
                    lowering.pack(rounds ? Arithmetic::f16 : Arithmetic::f32, codes, scales,
                                  matmul.coding, depth),
                    {});
}

}  // namespace

const Rule matmul_rule = {takes_matmul, lower_matmul};
const Rule quantized_matmul_rule = {takes_quantized_matmul, lower_quantized_matmul};

}  // namespace tamis::gpu
