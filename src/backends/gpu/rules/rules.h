#pragma once

#include "backends/gpu/rules/lowering.h"

namespace tamis::gpu {

/// Null if the GPU has no kernel for the node.
const Rule* rule_for(const Site& site);

extern const Rule attention_rule, chain_rule, concat_rule, convolution_rule, delay_rule,
    expand_rule, experts_rule, gather_rule, matmul_rule, norm_rule, pad_rule, pool_rule,
    quantized_matmul_rule, reduce_rule, rotary_rule, rotate_rule, slice_rule, softmax_rule,
    top_k_rule, transpose_rule;

}  // namespace tamis::gpu
