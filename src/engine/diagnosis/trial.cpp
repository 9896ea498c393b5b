#include "engine/diagnosis/trial.h"

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/pulses.h"
#include "graph/interpreter.h"
#include "ops/control_flow.h"
#include "passes/passes.h"

namespace tamis {
namespace {

bool draws_random_numbers(const Node& node) {
  for (const Attribute& attribute : node.operation->describe()) {
    const auto* body = std::get_if<const Body*>(&attribute.value);
    if (body != nullptr && **body && std::ranges::any_of((**body)->nodes(), draws_random_numbers))
      return true;
  }
  return !node.operation->is_pure() && node.as<ops::ControlFlow>() == nullptr;
}

Trial::Verdict compare_outputs(const Graph& graph, std::span<const Tensor> found,
                               std::span<const Tensor> expected, const Tolerance& tolerance) {
  Trial::Verdict verdict;
  for (size_t index = 0; index < found.size(); ++index) {
    const auto [difference, error] = compare(found[index], expected[index], tolerance);
    verdict.error = std::max(verdict.error, error);
    if (verdict.departure.empty() && !difference.empty())
      verdict.departure = fmt::format("output '{}': {}", graph.outputs()[index].name, difference);
  }
  return verdict;
}

}  // namespace

void Trial::restart() {
  state_ = {};
  chunks_.clear();
  if (!session_.plan().timelines.empty())
    chunks_.push_back({&state_, session_.plan().frames_in(inputs_), true});
}

void Trial::begin() {
  restart();
  session_.begin(inputs_, chunks_);
}

std::vector<Tensor> Trial::run() {
  if (frames_ > 0) return run_in_pulses(session_, inputs_, [&] { return frames_; });
  for (begin(); session_.is_in_pass();) session_.step();
  return session_.owned_outputs();
}

Trial::Timing Trial::time(Seconds most_time, int64_t most_runs, bool times_nodes) {
  using Clock = std::chrono::steady_clock;
  std::vector<Tensor> inputs = inputs_;
  if (frames_ > 0) {
    // One pulse again and again, in a stream that is under way.
    const int64_t length = session_.plan().frames_in(inputs_);
    require(length >= frames_, "the inputs are shorter than one pulse");
    inputs = frames_of(session_.plan(), inputs_, 0, frames_);
    state_ = {};
    chunks_ = {{&state_, frames_, false}};
    while (state_.position < length) session_.run(inputs, chunks_);
  } else {
    run();
  }
  const std::vector before(session_.step_times().begin(), session_.step_times().end());
  Timing timing;
  const auto first = Clock::now();
  do {
    if (frames_ == 0) restart();
    const auto start = Clock::now();
    times_nodes ? session_.begin(inputs, chunks_) : session_.run(inputs, chunks_);
    while (session_.is_in_pass()) session_.step(true);
    timing.runs.emplace_back(Clock::now() - start);
  } while (std::ssize(timing.runs) < most_runs && Clock::now() - first < most_time);
  std::ranges::sort(timing.runs);
  for (size_t step = 0; times_nodes && step < before.size() && !session_.is_on_detour(); ++step) {
    timing.nodes.push_back(Seconds(session_.step_times()[step] - before[step]) /
                           timing.runs.size());
  }
  return timing;
}

Trial::Verdict Trial::check(const Graph& loaded, const Tolerance& tolerance) {
  if (frames_ > 0) return compare_outputs(loaded, run(), interpret(loaded, inputs_), tolerance);
  begin();
  require(!session_.is_on_detour(),
          "the inputs differ in sizes that the model names alike: describe them with -i");
  for (const Plan::Step& step : session_.plan().steps) {
    session_.step();
    std::string departure = check_step(*step.node, tolerance);
    if (!departure.empty()) return {std::move(departure)};
  }
  if (std::ranges::any_of(loaded.nodes(), draws_random_numbers)) return {.error = NAN};

  const std::vector<Tensor> expected = reference_outputs(loaded);
  Verdict verdict = compare_outputs(loaded, run(), expected, tolerance);
  if (verdict.departure.empty()) return verdict;
  Graph graph = loaded;
  for (const passes::Pass& pass : passes::pipeline()) {
    graph = pass.apply(graph);
    const Verdict after = compare_outputs(graph, reference_outputs(graph), expected, tolerance);
    if (!after.departure.empty())
      return {fmt::format("the pass {}, at {}", pass.name, after.departure), after.error};
  }
  verdict.departure += "; no single node departs, so their errors add up";
  return verdict;
}

std::string Trial::check_step(const Node& node, const Tolerance& tolerance) {
  if (draws_random_numbers(node)) return {};
  std::deque<RaggedTensor> values;
  std::vector<const RaggedTensor*> inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs)
    inputs.push_back(input == absent ? nullptr : &values.emplace_back(session_.value(input)));
  Bindings bindings;
  bindings.begin(&session_.bindings(), nullptr);
  for (size_t index = 0;
       const Tensor& expected : interpret(session_.plan().graph, node, Inputs(inputs, bindings))) {
    const Comparison comparison =
        compare(session_.value(node.outputs[index++]), expected, tolerance);
    if (!comparison.difference.empty())
      return fmt::format("{}: {}", node.to_string(), comparison.difference);
  }
  return {};
}

std::vector<Tensor> Trial::reference_outputs(const Graph& graph) const {
  std::vector<Segment> segments;
  if (!chunks_.empty()) segments.push_back({0, 0, chunks_[0].tokens});
  return interpret(graph, inputs_, nullptr, segments);
}

}  // namespace tamis
