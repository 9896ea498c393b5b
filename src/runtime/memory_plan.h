#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace tamis {

/// Which values share memory. Values whose lives do not overlap take turns in a slot; a slot
/// grows to hold its largest value, so one plan serves every size.
struct MemoryPlan {
  explicit MemoryPlan(const Graph& graph, bool has_device = false);

  /// For each value, the one whose bytes it has: itself, unless it is a view.
  std::vector<ValueId> owners;
  /// For each value. A slot serves one side only.
  std::vector<bool> is_on_device;
  /// For each value, its slot. Inputs, constants and views have none, nor have strings, containers
  /// and the outputs of a node that sizes itself, which own their memory.
  std::vector<std::optional<size_t>> slots;
  size_t slot_count = 0;
  /// For each node, whether its results follow from the inputs' sizes alone, as a causal mask does.
  /// Those that other nodes read keep their slots, so a pass of the same sizes may skip the node.
  std::vector<bool> follows_from_sizes;
};

}  // namespace tamis
