#include "graph/bindings.h"

#include <fmt/format.h>

#include <algorithm>

namespace tamis {

void Bindings::begin(const Bindings* outer, const CancelCheck* is_cancelled) {
  repeat(outer, is_cancelled);
  inputs_run_ = run_;
  ++version_;
}

void Bindings::repeat(const Bindings* outer, const CancelCheck* is_cancelled) {
  outer_ = outer;
  ++run_;
  is_cancelled_ = outer_ != nullptr ? outer_->is_cancelled_ : is_cancelled;
}

void Bindings::check_cancellation() const {
  if (is_cancelled_ != nullptr && *is_cancelled_ && (*is_cancelled_)()) throw Cancelled();
}

void Bindings::set(const Symbol& symbol, int64_t value) {
  Binding& binding = values_[symbol];
  if (binding.value != value) ++version_;
  binding = {value, run_};
}

const int64_t* Bindings::find(const Symbol& symbol) const {
  const auto found = values_.find(symbol);
  if (found != values_.end() && (found->second.run == run_ || found->second.run == inputs_run_))
    return &found->second.value;
  return outer_ != nullptr ? outer_->find(symbol) : nullptr;
}

int64_t Bindings::value_of(const Dimension& dimension) const {
  if (const auto constant = dimension.constant()) return *constant;
  return dimension.evaluate([&](const Symbol& symbol) {
    const int64_t* value = find(symbol);
    if (value == nullptr) fail("no input gives the size of '{}'", symbol.name);
    return *value;
  });
}

void Bindings::evaluate(const Dimensions& dimensions, Shape& values) const {
  values.clear();
  for (const Dimension& dimension : dimensions) values.push_back(value_of(dimension));
}

/// Binds the symbol of a size such as `S` or `2*S+1`, if it is not yet bound.
void Bindings::solve(const Dimension& dimension, int64_t size) {
  if (dimension.terms().size() != 1) return;
  const auto& [factors, coefficient] = dimension.terms()[0];
  const Atom& atom = *factors[0];
  if (factors.size() > 1 || atom.kind != Atom::Kind::symbol || find(atom.symbol) != nullptr) return;
  const int64_t value = (size - dimension.offset()) / coefficient;
  require(any_size.contains(value), "{} cannot be {}", atom.symbol.name, value);
  set(atom.symbol, value);
}

bool Bindings::fits_outwardly(const Fact& fact, const Tensor& tensor) const {
  const auto is_size = [&](const Dimension& wanted, int64_t size) {
    return wanted == Fact::varying || value_of(wanted) == size;
  };
  return !fact.is_known ||
         (tensor.type() == fact.type && std::ranges::equal(fact.shape, tensor.shape(), is_size));
}

bool Bindings::fits(const Fact& fact, const Tensor& tensor) const {
  if (!fits_outwardly(fact, tensor)) return false;
  // A body's turn must not read a whole sequence. Each part is checked as it is taken out.
  if (outer_ != nullptr) return true;
  // A map's values are converted to the type that its fact names.
  if (!fact.is_known || !fact.part || fact.type == ElementType::map) return true;
  return std::ranges::all_of(tensor.parts(),
                             [&](const Tensor& part) { return fits(*fact.part, part); });
}

std::string Bindings::describe(const Fact& fact) const {
  Fact here = fact;
  for (Dimension& size : here.shape) {
    size = size.substituted([&](const Symbol& symbol) {
      return find(symbol) ? Dimension(*find(symbol)) : Dimension(symbol);
    });
  }
  return fact.to_string() + (here.shape != fact.shape ? ", here " + to_string(here.shape) : "");
}

void Bindings::bind_inputs(const Graph& graph, std::span<const Tensor> inputs) {
  const std::vector<Port>& ports = graph.inputs();
  require(inputs.size() == ports.size(), "the model takes {} inputs, not {}", ports.size(),
          inputs.size());
  // In order, so that the first use of a symbol binds it and a later one is blamed.
  for (size_t index = 0; index < ports.size(); ++index) {
    const Fact& fact = graph.fact(ports[index].value);
    if (fact.rank() != inputs[index].rank()) continue;
    for (int64_t axis = 0; axis < fact.rank(); ++axis)
      solve(fact.shape[axis], inputs[index].shape()[axis]);
  }
  // A wrong rank first, since it leaves symbols without a value.
  for (const bool checks_rank : {true, false}) {
    for (size_t index = 0; index < ports.size(); ++index) {
      const Fact& fact = graph.fact(ports[index].value);
      if (!fact.is_known ||
          (checks_rank ? fact.rank() == inputs[index].rank() : fits(fact, inputs[index])))
        continue;
      fail("input '{}' must be {}, but is {}", ports[index].name, describe(fact),
           Fact::of(inputs[index]).to_string());
    }
  }
  for (const Condition& condition : graph.conditions()) {
    require(value_of(condition.holds) != 0, "{}", condition.complaint);
  }
  ++run_;
}

void Bindings::check(const Node& node, const Inputs& inputs) const {
  for (const Condition& condition : node.conditions) {
    if (value_of(condition.holds) != 0) continue;
    std::vector<std::string> given;
    given.reserve(inputs.size());
    for (size_t index = 0; index < inputs.size(); ++index) {
      given.push_back(inputs.optional(index) != nullptr ? Fact::of(inputs[index]).to_string()
                                                        : "none");
    }
    fail("{}; its inputs are {}", condition.complaint, fmt::join(given, ", "));
  }
}

void Bindings::bind_outputs(const Graph& graph, const Node& node, const Outputs& outputs) {
  for (size_t index = 0; index < outputs.size(); ++index) {
    const Fact& fact = graph.fact(node.outputs[index]);
    for (int64_t axis = 0; axis < std::min(fact.rank(), outputs[index].rank()); ++axis) {
      const Symbol* symbol = fact.shape[axis].symbol();
      if (symbol == nullptr || std::ranges::count(node.binds, *symbol) == 0) continue;
      const int64_t size = outputs[index].shape()[axis];
      require(symbol->range.contains(size), "an axis of {} is too long", size);
      set(*symbol, size);
    }
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    const Fact& fact = graph.fact(node.outputs[index]);
    // A loop that grows a sequence must not read all of it in each turn.
    if (!fits_outwardly(fact, outputs[index])) {
      fail("output {} should be {}, but is {}", index, describe(fact),
           Fact::of(outputs[index]).to_string());
    }
  }
}

}  // namespace tamis
