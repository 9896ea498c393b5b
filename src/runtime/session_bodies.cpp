// How a session runs the nodes that size themselves, most of which have bodies.

#include "ops/loop_bounds.h"
#include "runtime/session.h"

namespace tamis {
namespace {

void refer(Tensor& view, const Tensor& value) {
  view.point_to(value.type(), value.shape(), value.data());
}

}  // namespace

void Session::run_self_sized(const Plan::Step& step, Stage& stage) {
  const Inputs inputs(stage.inputs, bindings_);
  const Outputs outputs(stage.outputs);
  if (step.choice != nullptr || step.loop != nullptr) {
    step.choice != nullptr ? run_branch(*step.choice, stage) : run_loop(*step.loop, stage);
    return bindings_.bind_outputs(plan_->graph, *step.node, outputs);
  }
  if (step.control != nullptr) {
    step.control->drive(inputs, outputs, [&](const Body& body, std::span<const Tensor> given) {
      return run_body(body, given, stage).owned_outputs();
    });
  } else {
    stage.scratch_bytes = step.kernel->scratch_bytes(inputs, pool_->size());
    run_kernel(step, stage);
  }
  bindings_.bind_outputs(plan_->graph, *step.node, outputs);
  for (Tensor* output : stage.outputs) *output = output->owned();
}

/// The results stay in the body's session, which nothing else runs.
void Session::run_branch(const ops::If& choice, Stage& stage) {
  stage.passed.resize(stage.inputs.size() - 1);
  for (size_t index = 1; Tensor & passed : stage.passed) refer(passed, *stage.inputs[index++]);
  const Session& session =
      run_body(choice.chosen(Inputs(stage.inputs, bindings_)), stage.passed, stage);
  const Graph& body = session.plan_->graph;
  for (size_t index = 0; Tensor * output : stage.outputs) {
    const ValueId owner = session.plan_->memory.owners[body.outputs()[index].value];
    const Tensor& result = session.output(index++);
    const bool is_input = body.producer(owner) == nullptr && !body.fact(owner).constant;
    if (is_input || is_object(result.type())) {
      *output = result.owned();
    } else {
      refer(*output, result);
    }
  }
}

/// As `Loop::drive`, in memory that the stage keeps.
void Session::run_loop(const ops::Loop& loop, Stage& stage) {
  using ops::Loop;
  const Inputs inputs(stage.inputs, bindings_);
  auto [turns, goes_on] = ops::loop_bounds(inputs);
  int64_t turn = 0;
  stage.passed.resize(std::max<size_t>(inputs.size(), Loop::first_carried));
  stage.passed[Loop::limit].point_to(ElementType::i64, {}, &turn);
  stage.passed[Loop::condition].point_to(ElementType::boolean, {}, &goes_on);
  for (size_t index = Loop::first_carried; index < inputs.size(); ++index)
    refer(stage.passed[index], inputs[index]);
  const auto carried = std::span(stage.passed).subspan(Loop::first_carried, loop.carried);
  stage.results.resize(stage.outputs.size());

  for (; turn < turns && goes_on; ++turn) {
    bindings_.check_cancellation();
    const Session& body = run_body(loop.body, stage.passed, stage);
    for (size_t index = 0; index < stage.outputs.size(); ++index) {
      const Tensor& result = body.output(1 + index);
      auto& [current, spare] = stage.results[index];
      if (index < carried.size()) {
        spare.assign(result.data(), result.data() + result.byte_count());
        std::swap(current, spare);
        carried[index].point_to(result.type(), result.shape(), current.data());
        continue;
      }
      if (turn == 0) current.clear();
      shape_.assign(1, turn);
      shape_.insert(shape_.end(), result.shape().begin(), result.shape().end());
      require(turn == 0 || shape_ == stage.outputs[index]->shape(),
              "what its turns give to stack differs in shape");
      if (current.size() + result.byte_count() > current.capacity())
        require_memory(2 * current.size() + result.byte_count());
      current.insert(current.end(), result.data(), result.data() + result.byte_count());
      ++shape_[0];
      stage.outputs[index]->point_to(result.type(), shape_, current.data());
    }
    goes_on = ops::condition_holds(body.output(0));
  }

  for (size_t index = 0; index < stage.outputs.size(); ++index) {
    if (index < carried.size()) {
      // With no turn it is still the input, whose slot others will take.
      std::vector<std::byte>& kept = stage.results[index][0];
      const Tensor& last = carried[index];
      if (turn == 0) kept.assign(last.data(), last.data() + last.byte_count());
      stage.outputs[index]->point_to(last.type(), last.shape(), kept.data());
    } else if (turn == 0) {
      for (const Symbol& symbol : loop.results.symbols) bindings_.set(symbol, 0);
      bindings_.evaluate(loop.results.facts[index].shape, shape_);
      stage.outputs[index]->point_to(loop.results.facts[index].type, shape_, nullptr);
    }
  }
}

const Session& Session::run_body(const Body& body, std::span<const Tensor> inputs, Stage& stage) {
  auto known = stage.bodies.find(body);
  if (known == stage.bodies.end()) {
    std::erase_if(stage.bodies, [](const auto& other) { return other.first.expired(); });
    known =
        stage.bodies.emplace(body, std::make_unique<Session>(plan_->plan_of(body), pool_)).first;
  }
  Session& session = *known->second;
  session.start(inputs, {}, &bindings_, nullptr);
  session.finish_pass();
  return session;
}

}  // namespace tamis
