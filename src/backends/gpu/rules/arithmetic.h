#pragma once

#include "graph/graph.h"
#include "ops/sensitivity.h"
#include "runtime/precision.h"

namespace tamis::gpu {

/// Of a product's operands. The sums are f32 in any case.
enum class Arithmetic {
  f32,
  f16,
  /// Each value of a row is the sum of two f16, and so has 22 bits. Weights of bf16 or f16 need no
  /// more than one. It is a product of twice the depth.
  split_f16,
};

/// Its rows come from a scheduler, which mixes users' texts.
bool is_ragged(const Graph& graph);

/// Quantised language models do at any precision.
bool rounds_operands(const Graph& graph, Precision precision);

Arithmetic choose_arithmetic(const Graph& graph, Precision precision, Workload workload,
                             ops::Sensitivity sensitivity);

}  // namespace tamis::gpu
