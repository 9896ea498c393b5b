#include "backends/cuda/products.h"

namespace tamis::cuda {
namespace {

using gpu::Multiply;

cublasLtMatrixLayoutOpaque_t layout_of(const Multiply::Matrix& matrix, int64_t batch) {
  cublasLtMatrixLayoutOpaque_t layout;
  check(cublasLtMatrixLayoutInit(&layout, matrix.type == ElementType::f16 ? CUDA_R_16F : CUDA_R_32F,
                                 matrix.rows, matrix.columns, matrix.column_stride));
  if (batch == 1) return layout;
  const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    check(cublasLtMatrixLayoutSetAttribute(&layout, attribute, &value, sizeof(value)));
  };
  set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t{as_int(batch)});
  set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
  return layout;
}

/// A product as cuBLASLt takes it. CUBLAS_COMPUTE_32F rounds no operand of f32.
struct Described {
  explicit Described(const Multiply& product)
      : left(layout_of(product.left, product.batch)),
        right(layout_of(product.right, product.batch)),
        result(layout_of(product.result, product.batch)) {
    check(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    const int32_t form = product.transposes_left ? CUBLAS_OP_T : CUBLAS_OP_N;
    check(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &form,
                                         sizeof(form)));
  }

  /// The library keeps a cache of these choices.
  cublasLtMatmulAlgo_t algorithm(cublasLtHandle_t library, cublasLtReductionScheme_t splits) {
    cublasLtMatmulPreferenceOpaque_t preference;
    check(cublasLtMatmulPreferenceInit(&preference));
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      check(cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof(value)));
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{Lane::workspace_bytes});
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, static_cast<uint32_t>(splits));
    cublasLtMatmulHeuristicResult_t best;
    int count = 0;
    check(cublasLtMatmulAlgoGetHeuristic(library, &operation, &left, &right, &result, &result,
                                         &preference, 1, &best, &count));
    require(count == 1, "cuBLASLt has no algorithm for this product");
    return best.algo;
  }

  bool suits(cublasLtHandle_t library, const cublasLtMatmulAlgo_t& algorithm) {
    cublasLtMatmulHeuristicResult_t needs;
    return cublasLtMatmulAlgoCheck(library, &operation, &left, &right, &result, &result, &algorithm,
                                   &needs) == CUBLAS_STATUS_SUCCESS &&
           needs.workspaceSize <= Lane::workspace_bytes;
  }

  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t left;
  cublasLtMatrixLayoutOpaque_t right;
  cublasLtMatrixLayoutOpaque_t result;
};

/// The order of a sum follows from the algorithm, and from how it splits the depth. So a steady
/// product takes the same one for any number of columns, if that can take them, and never splits.
cublasLtMatmulAlgo_t choose_algorithm(cublasLtHandle_t library, Multiply product,
                                      Described& described) {
  if (!product.is_steady)
    return described.algorithm(library, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  constexpr int64_t typical_columns = 512;
  product.right.columns = product.result.columns = typical_columns;
  const auto usual = Described(product).algorithm(library, CUBLASLT_REDUCTION_SCHEME_NONE);
  return described.suits(library, usual)
             ? usual
             : described.algorithm(library, CUBLASLT_REDUCTION_SCHEME_NONE);
}

}  // namespace

void multiply(cublasLtHandle_t library, const Multiply& product, const Lane& lane) {
  Described described(product);
  const cublasLtMatmulAlgo_t algorithm = choose_algorithm(library, product, described);
  const float one = 1;
  const float zero = 0;
  void* result = const_cast<void*>(product.result.data);
  check(cublasLtMatmul(library, &described.operation, &one, product.left.data, &described.left,
                       product.right.data, &described.right, &zero, result, &described.result,
                       result, &described.result, &algorithm, lane.workspace, Lane::workspace_bytes,
                       lane.stream));
}

}  // namespace tamis::cuda
