// Tamis's own registry: each operator of the catalogue as `tamis_name(inputs..., attribute = ...)`.

#include "formats/nnef/invocation/attributes.h"
#include "formats/nnef/invocation/evaluator.h"
#include "formats/nnef/registries/registries.h"
#include "graph/catalogue.h"
#include "ops/control_flow.h"

namespace tamis::nnef {
namespace {

/// Sets the attributes that the call names. One may bring others to light, as a type does.
/// Returns the name of any that the operator lacks.
std::optional<std::string_view> fill(Operator& operation, const Call& call) {
  std::vector<std::string_view> left;
  left.reserve(call.named.size());
  for (const auto& [name, value] : call.named) left.push_back(name);
  for (size_t before = 0; !left.empty() && std::exchange(before, left.size()) != left.size();) {
    for (const Attribute& attribute : operation.describe()) {
      if (std::erase(left, attribute.name) > 0)
        read_attribute(attribute, call[attribute.name], call.evaluator);
    }
  }
  return left.empty() ? std::nullopt : std::optional(left.front());
}

Value load_derived(const Catalogue::Kind& kind, const Call& call) {
  std::shared_ptr<Operator> operation;
  std::optional<std::string_view> unknown;
  for (const auto& make : kind.samples) {
    operation = make();
    unknown = fill(*operation, call);
    if (!unknown) break;
  }
  if (unknown) fail("it has no attribute {}; a later version of Tamis may have saved it", *unknown);
  const Operator& filled = *operation;
  // The sample's own symbols would be shared by all nodes.
  for (const Attribute& attribute : filled.describe()) {
    if (binds_symbols(attribute)) call[attribute.name];
  }
  if (kind.finish) operation = kind.finish(filled, call.positional.size());

  const bool takes_any = dynamic_cast<const ops::ControlFlow*>(operation.get()) != nullptr;
  Wires inputs;
  for (const Value& value : call.positional) {
    inputs.push_back(takes_any && value.get<Wire>() != nullptr
                         ? *value.get<Wire>()
                         : Argument(value, call.builder(), "an input").optional_wire());
  }
  const Wires outputs = call.builder().add_node(std::move(operation), inputs);
  return outputs.size() == 1 ? Value(outputs[0]) : Value(outputs);
}

Value load_size(const Call& call) {
  const Dimensions sizes = call["operands"].sizes();
  const auto kind = static_cast<Atom::Kind>(call["function"].choice(atom_names));
  const bool takes_one = kind >= Atom::Kind::non_negative;
  require(kind != Atom::Kind::symbol && (takes_one ? sizes.size() == 1 : sizes.size() >= 2),
          "that function does not take {} operands", sizes.size());
  return apply_atom(kind, sizes);
}

Value load_container(const Call& call) {
  const ElementType type = call["type"].type();
  std::vector<Tensor> parts;
  for (const Argument& part : call["parts"].items()) parts.push_back(part.constant());
  const bool fits =
      type == ElementType::map
          ? parts.size() == 2 && parts[0].rank() == 1 && parts[0].shape() == parts[1].shape()
          : type == ElementType::sequence || (type == ElementType::optional && parts.size() <= 1);
  const auto nests_too_deep = [&](const Tensor& part) {
    return is_container(part.type()) && (type != ElementType::optional || part.type() == type);
  };
  require(fits && std::ranges::none_of(parts, nests_too_deep), "those parts make no {}",
          name_of(type));
  return call.builder().constant(Tensor::container(type, parts));
}

}  // namespace

void add_own(Registry& registry) {
  for (const auto& [name, kind] : Catalogue::kinds())
    registry.load_any(derived_name(name), std::bind_front(load_derived, std::cref(kind)));
  registry.load("tamis_external", "fact", [](const Call& call) { return call["fact"].value(); });
  registry.load("tamis_size", "function, operands", load_size);
  registry.load("tamis_container", "parts, type", load_container);
}

}  // namespace tamis::nnef
