#include "ops/control_flow.h"

#include <algorithm>

#include "graph/interpreter.h"
#include "ops/layout.h"
#include "ops/loop_bounds.h"

namespace tamis::ops {
namespace {

std::vector<Tensor> inputs_from(const Inputs& inputs, size_t first) {
  std::vector<Tensor> tensors;
  for (size_t index = first; index < inputs.size(); ++index) tensors.push_back(inputs[index]);
  return tensors;
}

void hand_over(std::span<const Tensor> tensors, const Outputs& outputs) {
  for (size_t index = 0; index < tensors.size(); ++index) outputs[index] = tensors[index];
}

int64_t only_element(const Tensor& tensor, std::string_view role) {
  require(tensor.count() == 1 && !is_object(tensor.type()), "the {} must be one value", role);
  if (tensor.type() == ElementType::boolean) return tensor.values<bool>()[0] ? 1 : 0;
  return tensor.type() == ElementType::i64 ? tensor.values<int64_t>()[0]
                                           : widened<int64_t>(tensor)[0];
}

void expect_ports(const Body& body, size_t inputs, size_t outputs) {
  require(body->inputs().size() == inputs && body->outputs().size() == outputs,
          "its body must have {} inputs and {} outputs", inputs, outputs);
}

If checked_choice(const If& choice, size_t inputs) {
  require(inputs > 0, "it needs a condition");
  for (const Body& body : {choice.if_true, choice.if_false}) {
    if (body) expect_ports(body, inputs - 1, choice.results.facts.size());
  }
  return choice;
}

Loop checked_loop(const Loop& loop, size_t inputs) {
  const size_t results = loop.results.facts.size();
  require(loop.body != nullptr && loop.carried >= 0 && std::cmp_less_equal(loop.carried, results) &&
              std::cmp_less_equal(Loop::first_carried + loop.carried, inputs),
          "it needs a body, and an input and a result for each carried value");
  expect_ports(loop.body, inputs, results + 1);
  return loop;
}

}  // namespace

void ControlFlow::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  drive(inputs, outputs, [&](const Body& body, std::span<const Tensor> given) {
    return interpret(*body, given, &inputs.bindings());
  });
}

AttributeList If::describe() const {
  return results.describe({{"if_true", &if_true}, {"if_false", &if_false}, {"failure", &failure}});
}

const Body& If::chosen(const Inputs& inputs) const {
  const Body& body = only_element(inputs[0], "condition") != 0 ? if_true : if_false;
  require(body != nullptr, "{}", failure);
  return body;
}

void If::drive(const Inputs& inputs, const Outputs& outputs, Runner run) const {
  hand_over(run(chosen(inputs), inputs_from(inputs, 1)), outputs);
}

bool condition_holds(const Tensor& condition) { return only_element(condition, "condition") != 0; }

std::pair<int64_t, bool> loop_bounds(const Inputs& inputs) {
  const Tensor* limit = inputs.optional(Loop::limit);
  const Tensor* condition = inputs.optional(Loop::condition);
  return {limit != nullptr ? only_element(*limit, "limit") : INT64_MAX,
          condition == nullptr || condition_holds(*condition)};
}

void Loop::drive(const Inputs& inputs, const Outputs& outputs, Runner run) const {
  auto [turns, goes_on] = loop_bounds(inputs);
  int64_t turn = 0;
  std::vector<Tensor> state = inputs_from(inputs, first_carried);
  state.insert(state.begin(), {Tensor::view(ElementType::i64, {}, &turn),
                               Tensor::view(ElementType::boolean, {}, &goes_on)});
  std::vector<std::vector<Tensor>> stacks(outputs.size() - carried);

  for (; turn < turns && goes_on; ++turn) {
    inputs.bindings().check_cancellation();
    const std::vector<Tensor> given = run(body, state);
    goes_on = condition_holds(given[0]);
    std::copy_n(given.begin() + 1, carried, state.begin() + first_carried);
    for (size_t index = 0; index < stacks.size(); ++index) {
      const Tensor& layer = given[1 + carried + index];
      Shape shape = layer.shape();
      shape.insert(shape.begin(), 1);
      stacks[index].push_back(layer.reshaped(shape));
    }
  }

  hand_over(std::span(state).subspan(first_carried, carried), outputs);
  for (const Symbol& symbol : results.symbols)
    inputs.bindings().set(symbol, 0);  // For empty stacks.
  for (size_t index = 0; index < stacks.size(); ++index) {
    const Fact& fact = results.facts[carried + index];
    outputs[carried + index] =
        turn > 0
            ? Concat::join(stacks[index], 0)
            : Tensor::zeros(fact.type, fact.is_known ? inputs.values_of(fact.shape) : Shape{0});
  }
}

Body Deferred::body_for(const Inputs& inputs) const {
  constexpr size_t most_kept = 16;
  std::vector<Fact> facts = inputs_;
  std::string key;
  for (size_t index = 0; index < facts.size(); ++index) {
    if (facts[index].is_known) continue;
    facts[index] = Fact::of(inputs[index]);
    key += facts[index].to_string();
  }
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(recent_, key, &std::pair<std::string, Body>::first);
  if (known != recent_.end()) {
    std::rotate(recent_.begin(), known, known + 1);
  } else {
    recent_.emplace_front(key, std::make_shared<const Graph>(importer_(facts)));
    if (recent_.size() > most_kept) recent_.pop_back();
  }
  return recent_.front().second;
}

void Deferred::drive(const Inputs& inputs, const Outputs& outputs, Runner run) const {
  hand_over(run(body_for(inputs), inputs_from(inputs, 0)), outputs);
}

const Catalogue::Entry control_flow_entry([](Catalogue& catalogue) {
  catalogue.add(If(), checked_choice);
  catalogue.add(Loop(), checked_loop);
});

}  // namespace tamis::ops
