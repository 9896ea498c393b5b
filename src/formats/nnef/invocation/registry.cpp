#include "formats/nnef/invocation/registry.h"

#include "formats/nnef/invocation/custom.h"
#include "formats/nnef/invocation/evaluator.h"
#include "formats/nnef/invocation/writer.h"
#include "graph/catalogue.h"
#include "ops/control_flow.h"

namespace tamis::nnef {

Argument Call::operator[](std::string_view parameter) const {
  for (const auto& [given, value] : named) {
    if (given == parameter) return {value, builder(), given};
  }
  fail("its argument {} is missing", parameter);
}

Builder& Call::builder() const { return evaluator.builder(); }

std::string derived_name(std::string_view name) {
  std::string result = "tamis";
  for (const char letter : name) {
    if (letter >= 'A' && letter <= 'Z') result += '_';
    result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

void Registry::load(const std::string& name, std::string_view parameters, Loader loader) {
  operations_[name] = {parse_parameters(parameters), std::move(loader)};
}

void Registry::load_any(const std::string& name, Loader loader) {
  operations_[name] = {.load = std::move(loader)};
}

const Registry::Operation* Registry::find(std::string_view name) const {
  const auto found = operations_.find(name);
  return found != operations_.end() ? &found->second : nullptr;
}

void Registry::save(GraphWriter& writer) const {
  const Operator& operation = *writer.node().operation;
  if (const auto* custom = dynamic_cast<const ops::Custom*>(&operation))
    return dump_custom(*custom, writer);
  const auto dumper = dumpers_.find(typeid(operation));
  if (dumper != dumpers_.end() && writer.is_plain()) {
    dumper->second(operation, writer);
    if (writer.has_given()) return;
  }
  require(writer.node().as<ops::Deferred>() == nullptr,
          "what follows it depends on the sizes of the inputs, so it can be saved only with those "
          "fixed: describe them with -i, or set their symbols");
  require(Catalogue::kinds().contains(operation.name()), "it has no saved form");
  writer.give_derived(derived_name(operation.name()), operation.describe());
}

}  // namespace tamis::nnef
