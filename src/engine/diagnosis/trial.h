#pragma once

#include "engine/checking/tolerance.h"
#include "engine/engine.h"

namespace tamis {

/// Runs a compiled model on one set of inputs, to time it or check it. Ragged inputs are one
/// sequence. A pulsed model gets them `frames` at a time, and what is timed is one pulse.
class Trial {
 public:
  using Seconds = std::chrono::duration<double>;

  Trial(const CompiledModel& model, std::vector<Tensor> inputs, int64_t frames = 0)
      : session_(model.start_session()), inputs_(std::move(inputs)), frames_(frames) {}

  std::vector<Tensor> run();
  /// After a run.
  const Bindings& bindings() const { return session_.bindings(); }

  struct Timing {
    /// Each run's, ascending.
    std::vector<Seconds> runs;
    /// Each node's mean. Empty if the runs took another plan: see `Plan::detour_for`.
    std::vector<Seconds> nodes;
  };
  /// After one run to warm up, and at least once. Timing each node slows a run of small ones.
  Timing time(Seconds most_time, int64_t most_runs, bool times_nodes);

  struct Verdict {
    /// What departs first, and how. Empty if nothing does.
    std::string departure;
    /// The largest error of an output: see `Comparison`.
    double error = 0;
  };
  /// Checks each node's kernel against its reference evaluation on the same inputs, and then the
  /// outputs against the reference evaluation of the graph as it was loaded. Of a pulsed
  /// model, only the outputs, against the graph that takes the whole stream.
  Verdict check(const Graph& loaded, const Tolerance& tolerance);

 private:
  void restart();
  void begin();
  std::string check_step(const Node& node, const Tolerance& tolerance);
  std::vector<Tensor> reference_outputs(const Graph& graph) const;

  Session session_;
  std::vector<Tensor> inputs_;
  int64_t frames_;
  StreamState state_;
  std::vector<Chunk> chunks_;
};

}  // namespace tamis
