#include "backends/gpu/split.h"

#include <numeric>

#include "backends/gpu/rules/rules.h"
#include "graph/patch.h"
#include "ops/language/projections.h"
#include "ops/spatial/convolution_chain.h"
#include "runtime/transfer.h"

namespace tamis::gpu {
namespace {

/// Adds the nodes of another graph, and keeps track of what stands for each of its values.
class Transcript {
 public:
  Transcript(const Graph& from, Graph& to)
      : from_(from), to_(to), successors_(from.value_count(), absent) {}

  void let(ValueId old, ValueId successor) { successors_[old] = successor; }

  ValueId operator()(ValueId old) {
    if (old == absent) return absent;
    if (successors_[old] == absent) let(old, to_.add_constant(from_.fact(old).constant.value()));
    return successors_[old];
  }

  template <typename Operand>
  void add(const Node& node, std::string name, Operand&& operand) {
    std::vector<ValueId> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(), std::ref(operand));
    const Node& added = to_.add_node(std::move(name), node.operation, std::move(inputs));
    for (size_t index = 0; index < node.outputs.size(); ++index)
      let(node.outputs[index], added.outputs[index]);
  }

 private:
  const Graph& from_;
  Graph& to_;
  std::vector<ValueId> successors_;
};

void take_apart(Patch& patch, const ops::Projections& projections) {
  const Node& node = patch.node();
  const Graph parts = projections.decomposition(Operands<Fact>(patch.graph().facts(node.inputs)));
  Transcript transcript(parts, patch.graph());
  for (const Port& rows : parts.inputs()) transcript.let(rows.value, node.inputs[0]);
  for (const Node& part : parts.nodes())
    transcript.add(part, node.name + "." + part.name, transcript);
  std::vector<ValueId> outputs(parts.outputs().size());
  std::ranges::transform(parts.outputs(), outputs.begin(), std::ref(transcript), &Port::value);
  patch.replace(std::move(outputs));
}

void take_apart(Patch& patch, const ops::ConvolutionChain& chain) {
  const Node& node = patch.node();
  ValueId image = node.inputs[ops::ConvolutionChain::image];
  for (size_t stage = 0; stage < chain.stages.size(); ++stage) {
    const size_t weights = ops::ConvolutionChain::weights_of(stage);
    const bool is_last = stage + 1 == chain.stages.size();
    image = patch.graph().add(fmt::format("{}.{}", node.name, stage), chain.stages[stage],
                              {image, node.input(weights), node.input(weights + 1),
                               is_last ? node.input(ops::ConvolutionChain::residual) : absent});
  }
  patch.replace({image});
}

/// These operators exist for the sake of a CPU's caches and threads.
Graph without_fusions_for_the_cpu(const Graph& graph) {
  return patch_each_node(graph, [](Patch& patch) {
    if (const auto* projections = patch.node().as<ops::Projections>())
      take_apart(patch, *projections);
    if (const auto* chain = patch.node().as<ops::ConvolutionChain>()) take_apart(patch, *chain);
  });
}

/// The connected parts of what could run on the GPU.
class Regions {
 public:
  explicit Regions(const Graph& graph)
      : leaders_(graph.value_count()), is_able_(leaders_.size()), has_work_(leaders_.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (const Node& node : graph.nodes()) {
      if (!node.operation->is_view() && rule_for({{graph, node}}) == nullptr) continue;
      const ValueId own = node.outputs[0];
      has_work_[own] =
          node.operation->cost(Operands<Fact>(graph.facts(node.inputs)), graph.fact(own)) != 0;
      for (const ValueId output : node.outputs) is_able_[output] = true;
      for (const auto* values : {&node.inputs, &node.outputs}) {
        for (const ValueId value : *values) {
          if (value != absent && is_able_[value]) join(value, own);
        }
      }
    }
  }

  bool pays(const Node& node) {
    return !node.outputs.empty() && has_work_[leader(node.outputs[0])];
  }

 private:
  ValueId leader(ValueId value) {
    while (leaders_[value] != value) value = leaders_[value] = leaders_[leaders_[value]];
    return value;
  }

  void join(ValueId one, ValueId other) {
    const ValueId first = leader(one);
    const ValueId second = leader(other);
    leaders_[second] = first;
    has_work_[first] = has_work_[first] || has_work_[second];
  }

  std::vector<ValueId> leaders_;
  std::vector<bool> is_able_;
  std::vector<bool> has_work_;
};

}  // namespace

Graph split(const Graph& fused) {
  const Graph graph = without_fusions_for_the_cpu(fused);
  Regions regions(graph);
  Graph result;
  Transcript transcript(graph, result);
  std::vector<bool> is_made_there(graph.value_count());
  std::vector<ValueId> moved(graph.value_count(), absent);
  const auto brought = [&](ValueId value, bool there, const std::string& name) {
    if (value == absent || graph.fact(value).constant || is_made_there[value] == there)
      return transcript(value);
    if (moved[value] == absent)
      moved[value] = result.add(name, Transfer(there), {transcript(value)});
    return moved[value];
  };

  for (const auto& [name, value] : graph.inputs())
    transcript.let(value, result.add_input(name, graph.fact(value)));
  for (const Condition& condition : graph.conditions()) result.add_condition(condition);
  for (const Node& node : graph.nodes()) {
    const bool there =
        node.operation->is_view() ? is_made_there[node.inputs[0]] : regions.pays(node);
    transcript.add(node, node.name,
                   [&](ValueId input) { return brought(input, there, node.name); });
    for (const ValueId output : node.outputs) is_made_there[output] = there;
  }
  for (const auto& [name, value] : graph.outputs())
    result.add_output(name, brought(value, false, name));
  return result;
}

}  // namespace tamis::gpu
