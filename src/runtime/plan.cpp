#include "runtime/plan.h"

#include <algorithm>
#include <bit>

#include "ops/delay.h"

namespace tamis {

Plan::Plan(Graph optimized, const Backend& backend, Compiler body_compiler,
           DetourCompiler detour_compiler)
    : graph(std::move(optimized)),
      device(backend.device()),
      memory(graph, device != nullptr),
      value_timelines(graph.value_count()),
      body_compiler_(std::move(body_compiler)),
      detour_compiler_(std::move(detour_compiler)) {
  std::vector<std::unique_ptr<Kernel>> kernels = backend.lower(graph);
  std::map<ValueId, size_t> histories;
  for (size_t index = 0; const Node& node : graph.nodes()) {
    const bool keeps_state = node.operation->keeps_state();
    size_t history = 0;
    if (node.as<ops::Remember>() != nullptr) {
      const auto found = histories.find(node.inputs[ops::Remember::recalled]);
      if (found == histories.end()) fail("{} has no Recall", node.to_string());
      history = found->second;
    } else if (keeps_state) {
      history = history_count++;
      if (node.as<ops::Recall>() != nullptr) histories[node.outputs[0]] = history;
    }
    const bool runs_bodies = body_compiler_ && node.sizes_itself();
    const bool gives_arrays = std::ranges::all_of(node.outputs, [&](ValueId output) {
      return graph.fact(output).is_known && !is_object(graph.fact(output).type);
    });
    steps.push_back({.node = &node,
                     .kernel = std::move(kernels.at(index)),
                     .description = node.to_string(),
                     .history = history,
                     .sizes_itself = node.sizes_itself(),
                     .page_offset = page_bytes,
                     .keeps_state = keeps_state,
                     .follows_from_sizes = memory.follows_from_sizes[index],
                     .control = runs_bodies ? node.as<ops::ControlFlow>() : nullptr,
                     .choice = runs_bodies ? node.as<ops::If>() : nullptr,
                     .loop = runs_bodies && gives_arrays ? node.as<ops::Loop>() : nullptr});
    if (const auto& kernel = steps.back().kernel; kernel && kernel->page_bytes() > 0) {
      page_bytes += kernel->page_bytes();
      if (memory.is_on_device[node.outputs[0]]) page_device = device;
    }
    ++index;
  }
  find_timelines();
}

void Plan::find_timelines() {
  std::map<Symbol, size_t> places;
  const auto place_of = [&](const Symbol& symbol) {
    const auto [known, is_new] = places.emplace(symbol, timelines.size());
    if (is_new) timelines.push_back(symbol);
    is_pulsed |= symbol.length != nullptr;
    return known->second;
  };
  for (ValueId value = 0; value < std::ssize(value_timelines); ++value) {
    if (const auto axis = graph.fact(value).time_axis())
      value_timelines[value] = place_of(*graph.fact(value).shape[*axis].symbol());
  }
  if (!is_pulsed) return;
  std::set<Symbol> read;
  for (const Node& node : graph.nodes()) read.merge(node.symbols_read());
  for (const Condition& condition : graph.conditions()) read.merge(condition.holds.symbols());
  for (const Symbol& symbol : read) {
    if (symbol.timeline) place_of(symbol);
  }
}

int64_t Plan::frames_in(std::span<const Tensor> inputs) const {
  for (size_t port = 0; port < std::min(inputs.size(), graph.inputs().size()); ++port) {
    const ValueId value = graph.inputs()[port].value;
    if (!value_timelines[value] || inputs[port].rank() != graph.fact(value).rank()) continue;
    return inputs[port].dimension(*graph.fact(value).time_axis()) /
           timelines[*value_timelines[value]].timeline->rate;
  }
  return 0;
}

int64_t Plan::lag() const {
  return graph.fact(graph.outputs().at(0).value).timeline().value_or(Timeline{}).lag;
}

std::shared_ptr<const Plan> Plan::plan_of(const Body& body) const {
  const std::lock_guard lock(bodies_mutex_);
  if (const auto known = bodies_.find(body); known != bodies_.end()) return known->second;
  // Seldom, or a graph of many bodies would take quadratic time.
  if (std::has_single_bit(bodies_.size()))
    std::erase_if(bodies_, [](const auto& known) { return known.first.expired(); });
  return bodies_[body] = body_compiler_(*body);
}

std::shared_ptr<const Plan> Plan::detour_for(std::span<const Tensor> inputs) const {
  if (!detour_compiler_ || inputs.size() != graph.inputs().size()) return nullptr;
  const auto is_possible = [](const Dimension& size, int64_t given) {
    return size.constant().value_or(given) == given;
  };
  for (size_t index = 0; const Tensor& input : inputs) {
    const Fact& fact = graph.fact(graph.inputs()[index++].value);
    if (fact.is_known &&
        (fact.type != input.type() || !std::ranges::equal(fact.shape, input.shape(), is_possible)))
      return nullptr;
  }
  const std::lock_guard lock(bodies_mutex_);
  if (!detour_) detour_ = detour_compiler_();
  return detour_;
}

}  // namespace tamis
