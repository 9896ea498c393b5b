#include "backends/gpu/rules/arithmetic.h"

#include <algorithm>

namespace tamis::gpu {

bool is_ragged(const Graph& graph) {
  return std::ranges::any_of(graph.inputs(), [&](const Port& input) {
    return graph.fact(input.value).timeline().has_value();
  });
}

Arithmetic choose_arithmetic(const Graph& graph, Precision precision, Workload workload,
                             ops::Sensitivity sensitivity) {
  using enum Arithmetic;
  if (precision == Precision::exact || sensitivity == ops::Sensitivity::exact) return f32;
  if (precision == Precision::fast || !is_ragged(graph)) return f16;
  // A row for each workload, from low sensitivity to the highest. With f16 in the redactor's first
  // layers, too many near-ties in its routers tip for the gate.
  constexpr Arithmetic balanced[][4] = {
      {f16, split_f16, split_f16, split_f16},
      {f16, f16, split_f16, split_f16},
      {f16, f32, f32, f32},
  };
  return balanced[static_cast<int>(workload)][static_cast<int>(sensitivity)];
}

}  // namespace tamis::gpu
