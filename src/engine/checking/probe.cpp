#include "engine/checking/probe.h"

#include <cmath>
#include <random>

#include "engine/checking/tolerance.h"
#include "engine/checking/trial_inputs.h"
#include "ops/support.h"

namespace tamis {
namespace {

constexpr double same_kernels_tolerance = 1e-5;
/// Together they are one pass. The first is longer than the redactor's band.
constexpr int64_t long_chunk = 150;
constexpr int64_t short_chunk = 20;

/// The first pass has whole sequences. The third ends one that the second has left open.
class ProbeSequences {
 public:
  ProbeSequences(const Plan& plan, std::span<const Tensor> inputs) {
    if (plan.is_pulsed) {
      passes_ = {{{&states_[0], plan.frames_in(inputs), true}}};
    } else if (!plan.timelines.empty()) {
      passes_ = {{{&states_[3], long_chunk, true}, {&states_[4], short_chunk, true}},
                 {{&states_[0], long_chunk, false}, {&states_[1], short_chunk, true}},
                 {{&states_[0], short_chunk, true}, {&states_[2], long_chunk, true}}};
    }
  }
  ProbeSequences(const ProbeSequences&) = delete;

  size_t pass_count() const { return passes_.size(); }
  std::span<const Chunk> chunks(size_t pass) const { return passes_[pass]; }

 private:
  StreamState states_[5];
  std::vector<std::vector<Chunk>> passes_ = {{}};
};

/// The first attempts are likely sizes for images and texts. The others are small and unlike, for
/// sizes that must add up, as those of a decoder's past and mask do.
std::map<Symbol, int64_t> sizes_to_try(const Graph& graph, size_t attempt, std::mt19937& random) {
  constexpr int64_t likely[] = {32, 96, 224};
  std::map<Symbol, int64_t> sizes;
  for (const Port& input : graph.inputs()) {
    for (bool is_batch = true; const Dimension& size : graph.fact(input.value).shape) {
      for (const Symbol& symbol : size.symbols()) {
        int64_t wanted = 1 + static_cast<int64_t>(random() % 4);
        if (attempt < std::size(likely)) wanted = is_batch ? 2 : likely[attempt];
        if (symbol.timeline) wanted = long_chunk + short_chunk;
        sizes.emplace(symbol, std::clamp(wanted, symbol.range.least, symbol.range.most));
      }
      is_batch = false;
    }
  }
  return sizes;
}

std::vector<Tensor> inputs_that_run(Session& session, int64_t vocabulary_size) {
  constexpr size_t most_attempts = 100;
  const Graph& graph = session.plan().graph;
  InputSources sources = {.allows_random = true};
  for (const auto& [name, value] : graph.inputs()) {
    if (graph.fact(value).timeline() && vocabulary_size > 0)
      sources.random_ranges[name] = {0, vocabulary_size};
  }
  std::mt19937 random(1);
  std::string first_failure;
  for (size_t attempt = 0; attempt < most_attempts; ++attempt) {
    const auto before = std::exchange(sources.sizes, sizes_to_try(graph, attempt, random));
    if (attempt > 0 && sources.sizes == before) continue;
    try {
      std::vector<Tensor> inputs = make_inputs(graph, sources);
      session.run(inputs, ProbeSequences(session.plan(), inputs).chunks(0));
      return inputs;
    } catch (const Error& error) {
      if (first_failure.empty()) first_failure = error.what();
    }
  }
  fail("cannot make up inputs to check the GPU with; give their sizes: {}", first_failure);
}

/// An error counts as a share of its row's largest value, or of a typical row's if that is more. So
/// one huge value excuses no other row.
void expect_agreement(const Tensor& found, const Tensor& expected, double share,
                      std::string_view where) {
  const auto expect = [&](const Tensor& own, const Tensor& other, double allowed) {
    const std::string difference = compare(own, other, {.absolute = allowed}).difference;
    if (!difference.empty())
      fail("the GPU disagrees with the CPU, and is not used: {}: {}", where, difference);
  };
  if (!is_float(found.type()) || found.shape() != expected.shape() || found.count() == 0)
    return expect(found, expected, 0);
  const int64_t width = found.rank() > 0 ? found.dimension(-1) : 1;
  std::vector<double> peaks(found.count() / width);
  for (int64_t index = 0; const double value : ops::widened(expected)) {
    double& peak = peaks[index++ / width];
    if (std::isfinite(value)) peak = std::max(peak, std::fabs(value));
  }
  std::vector<double> sorted = peaks;
  std::erase(sorted, 0);
  std::ranges::sort(sorted);
  const double typical = sorted.empty() ? 0 : sorted[sorted.size() / 2];
  const Tensor flat[] = {found.reshaped({found.count()}), expected.reshaped({found.count()})};
  for (int64_t first = 0; const double peak : peaks) {
    expect(flat[0].rows(first, width), flat[1].rows(first, width), share * std::max(peak, typical));
    first += width;
  }
}

/// The trusted session goes on from the tested one's results. So rounding does not add up, and
/// cannot tip a choice of experts.
void run_in_step(Session& tested, Session& trusted, double tolerance) {
  const Plan& plan = tested.plan();
  for (const Plan::Step& step : plan.steps) {
    tested.step();
    trusted.step();
    for (const ValueId output : step.node->outputs) {
      if (!plan.memory.slots[output]) continue;
      const Tensor found = tested.value(output);
      Tensor expected = trusted.value(output);
      if (plan.memory.is_on_device[output])
        expect_agreement(found, expected, tolerance, step.description);
      expected.assign(found);
    }
  }
}

std::vector<Tensor> run_whole(Session& session, std::span<const Tensor> inputs) {
  session.run(inputs, ProbeSequences(session.plan(), inputs).chunks(0));
  return session.owned_outputs();
}

/// Other inputs of the same sizes, unless the model cannot take their elements backwards.
std::vector<Tensor> others_like(const std::vector<Tensor>& inputs, Session& trusted) {
  std::vector<Tensor> others;
  for (const Tensor& input : inputs) {
    Tensor& other = others.emplace_back(input.clone());
    for (int64_t index = 0; index < input.count(); ++index)
      other.copy_from(input, index, input.count() - 1 - index, 1);
  }
  try {
    run_whole(trusted, others);
    return others;
  } catch (const Error&) {
    return inputs;
  }
}

}  // namespace

void probe_device(Session tested, Session trusted, double tolerance, int64_t vocabulary_size) {
  const Plan& plan = tested.plan();
  const std::vector<Tensor> inputs = inputs_that_run(trusted, vocabulary_size);
  const ProbeSequences own(plan, inputs);
  const ProbeSequences other(plan, inputs);
  std::vector<Tensor> stepwise;
  for (size_t pass = 0; pass < own.pass_count(); ++pass) {
    // A session that has met these sizes would skip the nodes that follow from them alone.
    Session fresh[] = {tested.sibling(), trusted.sibling()};
    fresh[0].begin(inputs, own.chunks(pass));
    fresh[1].begin(inputs, other.chunks(pass));
    run_in_step(fresh[0], fresh[1], tolerance);
    if (pass == 0) stepwise = fresh[0].owned_outputs();
  }

  const auto may_draw = [](const Plan::Step& step) {
    return !step.node->operation->is_pure() && !step.keeps_state;
  };
  if (std::ranges::any_of(plan.steps, may_draw)) return;
  const auto expect_outputs = [&](std::span<const Tensor> given, std::span<const Tensor> expected,
                                  std::string_view where) {
    for (size_t index = 0; const Tensor& found : run_whole(tested, given))
      expect_agreement(found, expected[index++], same_kernels_tolerance, where);
  };
  // These make room, are seen for the first time, and are captured.
  for (int round = 0; round < 3; ++round) expect_outputs(inputs, stepwise, "a whole pass");
  // A replay that kept to its first inputs would give one user's results to another.
  const std::vector<Tensor> others = others_like(inputs, trusted);
  Session direct = tested.sibling();
  expect_outputs(others, run_whole(direct, others), "a replayed pass");
}

}  // namespace tamis
