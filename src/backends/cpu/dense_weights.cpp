#include "backends/cpu/dense_weights.h"

#include "ops/language/products.h"
#include "ops/matmul.h"

namespace tamis::cpu {
namespace {

kernels::Arithmetic dense_arithmetic(const Lowering& lowering, ops::Sensitivity sensitivity,
                                     int64_t depth, int64_t columns) {
  const Fact& rows = lowering.fact(ops::MatMul::rows);
  if (rows.timeline() && lowering.allows_bf16 && sensitivity != ops::Sensitivity::exact)
    return kernels::Arithmetic::bf16;
  if (rows.timeline() || sensitivity > ops::Sensitivity::usual)
    return choose_arithmetic(lowering.kernels, lowering.precision, Workload::dense, sensitivity);
  const auto values = product_of(rows.shape).constant();
  return fastest_arithmetic(lowering.precision, lowering.costs,
                            {values ? *values / depth : usual_rows, depth, columns},
                            lowering.allows_bf16);
}

std::optional<DenseWeights> float_weights(const Lowering& lowering, kernels::MatrixSource source,
                                          bool gated) {
  const auto [transposed, sensitivity] = lowering.node.as<ops::MatMul>()->attributes;
  source.transposed = transposed;
  const int64_t depth = source.weights.dimension(transposed ? 1 : 0);
  const auto wanted =
      dense_arithmetic(lowering, sensitivity, depth, source.weights.count() / depth);
  return DenseWeights{
      {lowering.kernels, usable_arithmetic(lowering.kernels, wanted, source.weights.type(), depth),
       depth, source.weights.count() / depth / (gated ? 2 : 1), gated},
      source};
}

std::optional<DenseWeights> coded_weights(const Lowering& lowering, kernels::MatrixSource source,
                                          bool gated) {
  using ops::QuantizedMatMul;
  using enum QuantizedMatMul::Input;
  const int64_t depth = lowering.fact(rows).shape.back().constant().value_or(0);
  if (depth == 0 || !lowering.is_constant(scales) || !lowering.is_constant(zeros))
    return std::nullopt;
  source.scales = lowering.constant(scales);
  source.zeros = lowering.constant(zeros);
  const QuantizedMatMul& product = *lowering.node.as<QuantizedMatMul>();
  const kernels::Coding coding = {product.coding.bits, product.coding.block};
  const int64_t outputs = source.weights.dimension(0) / (gated ? 2 : 1);

  if (product.rounds_rows || lowering.precision == Precision::fast) {
    std::optional<float> zero;
    if (source.zeros.rank() == 0) {
      zero = source.zeros.converted(ElementType::f32).values<float>()[0] +
             (source.weights.type() == ElementType::i8 ? 128 : 0);
    }
    const auto layout =
        kernels::MatrixLayout::of_blocks(lowering.kernels, depth, outputs, gated, coding, zero);
    if (layout) return DenseWeights{*layout, source};
  }
  const auto wanted = choose_arithmetic(lowering.kernels, lowering.precision, Workload::dense,
                                        ops::Sensitivity::usual);
  const auto arithmetic = usable_arithmetic(lowering.kernels, wanted, ElementType::f32, depth);
  return DenseWeights{{lowering.kernels, arithmetic, depth, outputs, gated, coding}, source};
}

}  // namespace

std::optional<DenseWeights> dense_weights(const Lowering& lowering, bool gated) {
  using enum ops::MatMul::Input;
  if (!lowering.is_f32(rows) || !lowering.is_constant(weights) ||
      (lowering.has(bias) && !lowering.is_constant(bias)) ||
      lowering.constant(weights).rank() != 2 || lowering.constant(weights).count() == 0)
    return std::nullopt;
  const kernels::MatrixSource source = {
      .weights = lowering.constant(weights),
      .biases = lowering.has(bias) ? lowering.constant(bias) : Tensor(),
      .meets_outliers = lowering.is_normalized(rows)};
  return (lowering.node.as<ops::MatMul>() != nullptr ? float_weights : coded_weights)(
      lowering, source, gated);
}

}  // namespace tamis::cpu
