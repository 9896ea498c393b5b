#pragma once

#include <functional>

#include "formats/npz/npz.h"
#include "graph/graph.h"

namespace tamis {

struct InputSources {
  npz::Bundle bundle;
  /// For the inputs that the bundle lacks.
  bool allows_random = false;
  /// By input: from the first up to the second. Floats lie between -1 and 1 by default, and
  /// integers are 0 or 1.
  std::map<std::string, std::pair<double, double>> random_ranges;
  /// For the symbols that the bundle leaves open.
  std::map<Symbol, int64_t> sizes;
  bool allows_float_casts = false;
  /// Told of what it had to make up.
  std::function<void(const std::string& note)> on_guess = [](const std::string&) {};
};

/// The same every time. A symbol that no array of the bundle sizes is taken as the least that is
/// not 0.
std::vector<Tensor> make_inputs(const Graph& graph, const InputSources& sources);

}  // namespace tamis
