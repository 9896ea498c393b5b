#include "backends/gpu/rules/arithmetic.h"

#include <algorithm>

#include "ops/attention.h"
#include "ops/language/products.h"

namespace tamis::gpu {
namespace {

template <typename Class>
bool has_node_that(const Graph& graph, bool Class::* flag) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return node.as<Class>() != nullptr && node.as<Class>()->*flag;
  });
}

}  // namespace

bool is_ragged(const Graph& graph) {
  return std::ranges::any_of(graph.inputs(), [&](const Port& input) {
    return graph.fact(input.value).timeline().has_value();
  });
}

bool rounds_operands(const Graph& graph, Precision precision) {
  return precision != Precision::exact || has_node_that(graph, &ops::Attention::rounds_keys) ||
         has_node_that(graph, &ops::QuantizedMatMul::rounds_rows);
}

Arithmetic choose_arithmetic(const Graph& graph, Precision precision, Workload workload,
                             ops::Sensitivity sensitivity) {
  using enum Arithmetic;
  if (precision == Precision::exact || sensitivity == ops::Sensitivity::exact) return f32;
  if (precision == Precision::fast || !is_ragged(graph) ||
      has_node_that(graph, &ops::Attention::keeps_keys))
    return f16;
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
