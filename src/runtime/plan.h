#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ops/control_flow.h"
#include "runtime/backend.h"
#include "runtime/memory_plan.h"

namespace tamis {

/// A graph, ready to run at any size. Sessions share it as a constant.
class Plan {
 public:
  using Compiler = std::function<std::shared_ptr<const Plan>(const Graph& body)>;
  using DetourCompiler = std::function<std::shared_ptr<const Plan>()>;

  /// Without a compiler, bodies are left to their reference evaluation.
  /// A detour is the plan of `Model::without_names`.
  Plan(Graph optimized, const Backend& backend, Compiler body_compiler = {},
       DetourCompiler detour_compiler = {});

  struct Step {
    const Node* node;
    /// Null for a view.
    std::unique_ptr<Kernel> kernel;
    std::string description;
    size_t history;
    bool sizes_itself;
    size_t page_offset;
    bool keeps_state;
    bool follows_from_sizes;
    /// Null unless the session runs its bodies.
    const ops::ControlFlow* control;
    const ops::If* choice;
    /// Null unless all its results are arrays of numbers.
    const ops::Loop* loop;
  };

  /// How many tokens the first output trails the input by.
  int64_t lag() const;

  /// How far these inputs take their sequence: 0 if the graph has no timeline.
  int64_t frames_in(std::span<const Tensor> inputs) const;

  /// A body is compiled when it is first run, so a branch that is never taken costs nothing.
  std::shared_ptr<const Plan> plan_of(const Body& body) const;
  /// For inputs that do not fit this plan: the one that takes them if they only belie the names of
  /// their sizes, or else null.
  std::shared_ptr<const Plan> detour_for(std::span<const Tensor> inputs) const;

  Graph graph;
  /// Null if all runs on the host.
  std::shared_ptr<const Device> device;
  MemoryPlan memory;
  std::vector<Step> steps;
  /// The symbols whose values the chunks decide, and for each value the index of that of its rows.
  std::vector<Symbol> timelines;
  std::vector<std::optional<size_t>> value_timelines;
  size_t history_count = 0;
  size_t page_bytes = 0;
  /// Where the pages lie: null for the host.
  std::shared_ptr<const Device> page_device;
  /// Then a pass takes one sequence.
  bool is_pulsed = false;

 private:
  void find_timelines();

  Compiler body_compiler_;
  DetourCompiler detour_compiler_;
  mutable std::mutex bodies_mutex_;
  mutable std::shared_ptr<const Plan> detour_;
  mutable std::map<std::weak_ptr<const Graph>, std::shared_ptr<const Plan>, std::owner_less<>>
      bodies_;
};

}  // namespace tamis
