#pragma once

#include <functional>

#include "runtime/precision.h"
#include "runtime/session.h"

namespace tamis::test {

/// A back end on one kind of processor.
struct Machine {
  std::string name;
  /// Gives nothing if that processor is not here. On a GPU, every node must run there.
  std::function<std::optional<Session>(const Graph& graph, Precision precision)> start;
};

std::vector<Machine> all_machines();

}  // namespace tamis::test
