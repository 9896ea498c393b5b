#include "ops/composite/bodies.h"

#include "graph/patch.h"
#include "ops/control_flow.h"

namespace tamis::ops {
namespace {

/// Builds one body, and tells what can be said of its outputs outside it.
class BodyBuilder {
 public:
  explicit BodyBuilder(const std::string& name) : builder(graph_, name) {}

  Wire input(const Fact& fact) {
    std::vector<Symbol> symbols;
    return builder.wire(
        graph_.add_input(std::to_string(graph_.inputs().size()), with_fresh_sizes(fact, symbols)));
  }

  Body finish(const Wires& outputs) {
    Graph whole = graph_;
    facts.clear();
    for (const Wire& output : outputs) {
      whole.add_output(std::to_string(facts.size()), output.id());
      facts.push_back(seen_from_outside(output.fact()));
    }
    return std::make_shared<const Graph>(without_dead_nodes(std::move(whole)));
  }

  Fact seen_from_outside(Fact fact) const {
    if (fact.part) return Fact::container(fact.type, seen_from_outside(*fact.part));
    fact.constant.reset();
    for (Dimension& size : fact.shape) {
      if (std::ranges::any_of(size.symbols(),
                              [&](const Symbol& symbol) { return symbol.serial > first_serial_; }))
        size = Fact::varying;
    }
    return fact;
  }

 private:
  Graph graph_;
  uint64_t first_serial_ = Symbol::fresh().serial;

 public:
  Builder builder;
  std::vector<Fact> facts;
};

/// A carried value at whose end each turn puts an item. To carry it would copy it at each turn, so
/// the loop stacks the items, and they are put there afterwards.
struct Append {
  /// The carried value as the last turn would have left it.
  Wire after(Wire first, Wire stack) const {
    return concat({first, flatten(move_axis(stack, 0, axis), axis, axis + 2)}, axis);
  }

  size_t place;
  Wire item;
  int64_t axis;
};

/// Those whose items all have one shape.
std::vector<Append> appends_in(const BodyBuilder& body, const Turn& turn, const Wires& outputs) {
  std::vector<Append> appends;
  for (size_t place = 0; place < turn.carried.size(); ++place) {
    Builder& builder = turn.carried[place].builder();
    const Node* node = builder.graph().producer(outputs[1 + place].id());
    if (node == nullptr || node->input(0) != turn.carried[place].id() || !node->conditions.empty())
      continue;
    const auto* joining = node->inputs.size() == 2 ? node->as<Concat>() : nullptr;
    if (joining == nullptr) continue;
    const Wire item = builder.wire(node->inputs.back());
    const Fact fact = body.seen_from_outside(item.fact());
    if (fact.is_known && !is_container(fact.type) && fact.rank() < Graph::highest_rank &&
        std::ranges::count(fact.shape, Fact::varying) == 0)
      appends.push_back({place, item, joining->axis});
  }
  return appends;
}

/// The body's outputs, with those values handed on as they are, and their items stacked.
Wires with_items_stacked(Wires outputs, const Turn& turn, const std::vector<Append>& appends) {
  for (const Append& append : appends) {
    outputs[1 + append.place] = turn.carried[append.place];
    outputs.push_back(append.item);
  }
  return outputs;
}

/// Leaves those whose value and size nothing else needs, in a body that stacks all their items.
void drop_those_read(std::vector<Append>& appends, const Graph& body) {
  std::vector<int> uses(body.value_count());
  std::set<Symbol> symbols;
  for (const Port& output : body.outputs()) ++uses[output.value];
  for (const Node& node : body.nodes()) {
    symbols.merge(node.symbols_read());
    for (const ValueId input : node.inputs) {
      if (input != absent) ++uses[input];
    }
  }
  std::erase_if(appends, [&](const Append& append) {
    const ValueId value = body.inputs()[Loop::first_carried + append.place].value;
    const Symbol* length = body.fact(value).shape[append.axis].symbol();
    return uses[value] > 1 || (length != nullptr && symbols.contains(*length));
  });
}

}  // namespace

Wires joined(Wires first, std::span<const Wire> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Captures::Captures(const Wires& values) {
  for (const Wire& value : values) {
    Captured& added = captured_.emplace_back(Captured{!value});
    if (!value) continue;
    added.constant = value.fact().constant;
    if (added.constant) continue;
    added.elements = value.builder().known_elements(value);
    wires_.push_back(value);
  }
}

std::vector<Fact> Captures::facts() const {
  std::vector<Fact> facts;
  for (const Wire& wire : wires_) facts.push_back(wire.fact());
  return facts;
}

Wires Captures::declare(Builder& builder, const std::vector<Fact>& facts) const {
  Graph& graph = builder.graph();
  Wires values;
  for (auto fact = facts.begin(); const auto& [is_absent, constant, elements] : captured_) {
    Wire& value = values.emplace_back();
    if (constant) value = builder.constant(*constant);
    if (constant || is_absent) continue;
    value = builder.wire(graph.add_input(std::to_string(graph.inputs().size()), *fact));
    if (elements) value = builder.of_sizes(*elements, *fact->fixed_shape(), fact->type);
    ++fact;
  }
  return values;
}

Wires build_choice(Wire condition, const Captures& captures, Branch branch) {
  If choice;
  std::optional<std::vector<Fact>> facts;
  for (const bool is_true : {true, false}) {
    BodyBuilder body(condition.builder().name());
    try {
      const Wires captured = captures.declare(body.builder, captures.facts());
      (is_true ? choice.if_true : choice.if_false) =
          body.finish(branch(is_true, body.builder, captured));
    } catch (const Error& error) {
      if (!choice.failure.empty()) fail("{}", choice.failure);
      choice.failure = error.what();
      continue;
    }
    require(!facts || facts->size() == body.facts.size(),
            "its branches differ in their number of outputs");
    if (facts) std::ranges::transform(*facts, body.facts, body.facts.begin(), common_fact);
    facts = body.facts;
  }
  for (const Fact& fact : *facts) choice.results.add(fact);
  return condition.builder().add_all(choice, joined(condition, captures.wires()));
}

Wires build_loop(Builder& builder, const LoopStart& start, const Captures& captures,
                 FunctionRef<Wires(const Turn& turn)> build) {
  std::vector<Fact> carried;
  for (const Wire& first : start.carried)
    carried.push_back(common_fact(first.fact(), first.fact()));
  while (true) {
    BodyBuilder body(builder.name());
    Turn turn = {.number = body.input({ElementType::i64}),
                 .condition = body.input({ElementType::boolean})};
    for (const Fact& fact : carried) turn.carried.push_back(body.input(fact));
    turn.captured = captures.declare(body.builder, captures.facts());

    Loop loop;
    const Wires outputs = build(turn);
    loop.body = body.finish(outputs);
    loop.carried = std::ssize(carried);
    require(body.facts.size() > carried.size(), "its body has too few outputs");
    std::vector<Fact> next(carried.size());
    std::transform(carried.begin(), carried.end(), body.facts.begin() + 1, next.begin(),
                   common_fact);
    if (!std::ranges::equal(std::exchange(carried, next), next, &Fact::matches)) continue;

    std::vector<Append> appends = appends_in(body, turn, outputs);
    if (!appends.empty()) {
      drop_those_read(appends, *body.finish(with_items_stacked(outputs, turn, appends)));
      loop.body = body.finish(with_items_stacked(outputs, turn, appends));
    }
    for (const Fact& fact : carried) loop.results.add(fact);
    for (Fact stack : std::span(body.facts).subspan(1 + carried.size())) {
      require(!is_container(stack.type), "only tensors can be stacked");
      if (stack.is_known) stack.shape.insert(stack.shape.begin(), Fact::varying);
      loop.results.add(stack);
    }
    Wires results = builder.add_all(
        loop, joined(joined({start.limit, start.condition}, start.carried), captures.wires()));
    for (size_t stack = outputs.size() - 1; const Append& append : appends)
      results[append.place] = append.after(start.carried[append.place], results[stack++]);
    results.resize(outputs.size() - 1);
    return results;
  }
}

}  // namespace tamis::ops
