#pragma once

#include "backends/cpu/arithmetic_choice.h"
#include "backends/cpu/weight_store.h"
#include "kernels/array_kernels.h"
#include "ops/elementwise.h"
#include "ops/normalization.h"
#include "runtime/backend.h"

namespace tamis::cpu {

/// What a node's kernel is made from.
struct Lowering : NodeSite {
  const kernels::Kernels& kernels;
  Precision precision;
  std::shared_ptr<WeightStore> weights;
  kernels::CostModel costs;
  /// It was asked for, and the kernels have it.
  bool allows_bf16;

  bool is_normalized(size_t input) const {
    const Node* producer = graph.producer(node.input(input));
    return producer != nullptr && producer->as<ops::RmsNorm>() != nullptr;
  }
  const Tensor& constant(size_t input) const { return fact(input).constant.value(); }
};

/// Null if the function has no vectorised kernel.
kernels::Map map_for(const kernels::ArrayKernels& arrays, ops::Unary::Function function);

// Each gives null for a node that it has no kernel for.
std::unique_ptr<Kernel> lower_attention(const Lowering& lowering);
std::unique_ptr<Kernel> lower_batched_matmul(const Lowering& lowering);
std::unique_ptr<Kernel> lower_binary(const Lowering& lowering);
std::unique_ptr<Kernel> lower_cached_attention(const Lowering& lowering);
std::unique_ptr<Kernel> lower_cast(const Lowering& lowering);
std::unique_ptr<Kernel> lower_chain(const Lowering& lowering);
std::unique_ptr<Kernel> lower_concat(const Lowering& lowering);
std::unique_ptr<Kernel> lower_convolution(const Lowering& lowering);
std::unique_ptr<Kernel> lower_convolution_chain(const Lowering& lowering);
std::unique_ptr<Kernel> lower_cumulate(const Lowering& lowering);
std::unique_ptr<Kernel> lower_delay(const Lowering& lowering);
std::unique_ptr<Kernel> lower_depthwise_bytes(const Lowering& lowering);
std::unique_ptr<Kernel> lower_dequantize(const Lowering& lowering);
std::unique_ptr<Kernel> lower_expand(const Lowering& lowering);
std::unique_ptr<Kernel> lower_experts(const Lowering& lowering);
std::unique_ptr<Kernel> lower_fit_quantization(const Lowering& lowering);
std::unique_ptr<Kernel> lower_forest(const Lowering& lowering);
std::unique_ptr<Kernel> lower_fourier(const Lowering& lowering);
std::unique_ptr<Kernel> lower_gather(const Lowering& lowering);
std::unique_ptr<Kernel> lower_integer_convolution(const Lowering& lowering);
std::unique_ptr<Kernel> lower_integer_matmul(const Lowering& lowering);
std::unique_ptr<Kernel> lower_layer_norm(const Lowering& lowering);
std::unique_ptr<Kernel> lower_map_bytes(const Lowering& lowering);
std::unique_ptr<Kernel> lower_matmul(const Lowering& lowering);
std::unique_ptr<Kernel> lower_padded_attention(const Lowering& lowering);
std::unique_ptr<Kernel> lower_pad(const Lowering& lowering);
std::unique_ptr<Kernel> lower_pick(const Lowering& lowering);
std::unique_ptr<Kernel> lower_pool(const Lowering& lowering);
std::unique_ptr<Kernel> lower_pool_of_bytes(const Lowering& lowering);
std::unique_ptr<Kernel> lower_projections(const Lowering& lowering);
std::unique_ptr<Kernel> lower_quantize(const Lowering& lowering);
std::unique_ptr<Kernel> lower_quantized_matmul(const Lowering& lowering);
std::unique_ptr<Kernel> lower_recall(const Lowering& lowering);
std::unique_ptr<Kernel> lower_recenter(const Lowering& lowering);
std::unique_ptr<Kernel> lower_recurrent(const Lowering& lowering);
std::unique_ptr<Kernel> lower_reduce(const Lowering& lowering);
std::unique_ptr<Kernel> lower_remember(const Lowering& lowering);
std::unique_ptr<Kernel> lower_resize(const Lowering& lowering);
std::unique_ptr<Kernel> lower_rms_norm(const Lowering& lowering);
std::unique_ptr<Kernel> lower_rotary(const Lowering& lowering);
std::unique_ptr<Kernel> lower_rotate(const Lowering& lowering);
std::unique_ptr<Kernel> lower_select(const Lowering& lowering);
std::unique_ptr<Kernel> lower_slice(const Lowering& lowering);
std::unique_ptr<Kernel> lower_softmax(const Lowering& lowering);
std::unique_ptr<Kernel> lower_stream_positions(const Lowering& lowering);
std::unique_ptr<Kernel> lower_sum_bytes(const Lowering& lowering);
std::unique_ptr<Kernel> lower_sum_of_codes(const Lowering& lowering);
std::unique_ptr<Kernel> lower_top_k(const Lowering& lowering);
std::unique_ptr<Kernel> lower_transpose(const Lowering& lowering);
std::unique_ptr<Kernel> lower_unary(const Lowering& lowering);
std::unique_ptr<Kernel> lower_whole_unary(const Lowering& lowering);

}  // namespace tamis::cpu
