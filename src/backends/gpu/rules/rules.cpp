#include "backends/gpu/rules/rules.h"

namespace tamis::gpu {

const Rule* rule_for(const Site& site) {
  static const std::map<std::string_view, const Rule*> rules = {
      {"Attention", &attention_rule},
      {"ChosenRows", &gather_rule},
      {"Concat", &concat_rule},
      {"Convolution", &convolution_rule},
      {"Delay", &delay_rule},
      {"Expand", &expand_rule},
      {"Experts", &experts_rule},
      {"Gather", &gather_rule},
      {"LayerNorm", &norm_rule},
      {"MatMul", &matmul_rule},
      {"Pad", &pad_rule},
      {"Pool", &pool_rule},
      {"QuantizedMatMul", &quantized_matmul_rule},
      {"Reduce", &reduce_rule},
      {"RmsNorm", &norm_rule},
      {"Rotary", &rotary_rule},
      {"Rotate", &rotate_rule},
      {"Slice", &slice_rule},
      {"Softmax", &softmax_rule},
      {"TopK", &top_k_rule},
      {"Transpose", &transpose_rule},
      {"Variance", &reduce_rule},
  };
  const auto& [graph, node] = site;
  const auto is_variable = [](const Fact* fact) { return fact != nullptr && !fact->constant; };
  const auto fits = [](const Fact* fact) {
    return fact == nullptr || (!is_object(fact->type) && fact->rank() <= Strides::most_axes);
  };
  const std::vector<const Fact*> inputs = graph.facts(node.inputs);
  if (node.sizes_itself() || std::ranges::none_of(inputs, is_variable) ||
      !std::ranges::all_of(inputs, fits) || !std::ranges::all_of(graph.facts(node.outputs), fits))
    return nullptr;
  const auto named = rules.find(node.operation->name());
  const Rule* rule = named != rules.end() ? named->second : &chain_rule;
  return rule->takes(site) ? rule : nullptr;
}

}  // namespace tamis::gpu
