#include "runtime/transfer.h"

#include <algorithm>

namespace tamis {

std::vector<bool> values_on_device(const Graph& graph) {
  std::vector<bool> is_there(graph.value_count());
  const auto lies_there = [&](ValueId value) { return value != absent && is_there[value]; };
  for (const Node& node : graph.nodes()) {
    const auto* transfer = node.as<Transfer>();
    if (transfer != nullptr ? transfer->is_upload : std::ranges::any_of(node.inputs, lies_there)) {
      for (const ValueId output : node.outputs) is_there[output] = true;
    }
  }
  return is_there;
}

}  // namespace tamis
