#include "formats/common/inputs.h"

#include <fmt/format.h>

namespace tamis::formats {
namespace {

Fact described(Fact fact, const InputDescription& description) {
  if (description.value) return Fact::of_constant(*description.value);
  if (!description.shape) return fact;
  const bool keeps_rank = fact.is_known && fact.shape.size() == description.shape->size();
  // A type alone says nothing of the shape.
  if (description.shape->empty() && !fact.shape.empty())
    return {description.type.value_or(fact.type), fact.shape};
  Fact result = {description.type.value_or(fact.type)};
  for (size_t axis = 0; const auto& size : *description.shape) {
    result.shape.push_back(size.value_or(keeps_rank ? fact.shape[axis] : Fact::varying));
    ++axis;
  }
  return result;
}

}  // namespace

void describe_inputs(NamedFacts& inputs, std::span<const std::string> descriptions,
                     SymbolTable& symbols) {
  std::map<std::string_view, NamedFacts::iterator> by_name;
  for (auto input = inputs.begin(); input != inputs.end(); ++input)
    by_name.try_emplace(input->first, input);
  for (size_t place = 0; const std::string& text : descriptions) {
    const InputDescription description = symbols.parse_input(text);
    const auto input = description.name.empty()
                           ? inputs.begin() + std::min<int64_t>(place, std::ssize(inputs))
                       : by_name.contains(description.name) ? by_name[description.name]
                                                            : inputs.end();
    if (input == inputs.end()) {
      std::vector<std::string_view> names;
      for (const auto& [name, fact] : inputs) names.push_back(name);
      fail("'{}' describes none of its inputs, which are: {}", text, fmt::join(names, ", "));
    }
    input->second = described(input->second, description);
    ++place;
  }
  symbols.require_all_used();
}

Fact as_input(Fact fact) {
  fact.constant.reset();
  for (Dimension& size : fact.shape) {
    if (!size.constant() && (size.symbol() == nullptr || size.symbol()->serial != 0))
      size = Fact::varying;
  }
  return fact;
}

ValueId declare_input(Graph& graph, std::string_view name, const Fact& fact) {
  std::vector<Symbol> unnamed;
  return fact.constant ? graph.add_constant(*fact.constant)
                       : graph.add_input(std::string(name), with_fresh_sizes(fact, unnamed));
}

void add_assertions(Graph& graph, const SymbolTable& symbols) {
  std::set<Symbol> bound;
  for (const Port& input : graph.inputs()) {
    for (const Dimension& size : graph.fact(input.value).shape) bound.merge(size.symbols());
  }
  for (const Condition& condition : symbols.conditions()) {
    if (std::ranges::includes(bound, condition.holds.symbols())) graph.add_condition(condition);
  }
}

}  // namespace tamis::formats
