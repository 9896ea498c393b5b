#pragma once

#include "base/element_type.h"
#include "kernels/cost_model.h"
#include "ops/sensitivity.h"
#include "runtime/precision.h"

namespace tamis::cpu {

/// What each precision means on a CPU for sequences of tokens, whose bits must not depend on sizes.
/// The tests of the precisions' gates are its justification.
kernels::Arithmetic choose_arithmetic(const kernels::Kernels& kernels, Precision precision,
                                      Workload workload, ops::Sensitivity sensitivity);

/// For other products: the fastest that the precision allows at that size.
kernels::Arithmetic fastest_arithmetic(Precision precision, const kernels::CostModel& costs,
                                       kernels::Extent extent, bool allows_bf16 = false);

/// What to assume of a product's rows when the graph leaves their number open.
inline constexpr int64_t usual_rows = 128;

/// `wanted` if it suits weights of this type and depth, or else the nearest more precise one.
kernels::Arithmetic usable_arithmetic(const kernels::Kernels& kernels, kernels::Arithmetic wanted,
                                      ElementType type, int64_t depth);

}  // namespace tamis::cpu
