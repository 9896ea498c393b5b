#include <cmath>

#include "formats/nnef/archive/tensor_file.h"
#include "formats/nnef/invocation/attributes.h"
#include "formats/nnef/invocation/writer.h"

namespace tamis::nnef {
namespace {

std::string_view generic_of(ElementType type) {
  return type == ElementType::boolean ? "logical" : is_integer(type) ? "integer" : "scalar";
}

/// Whether tract can compute it from the symbols alone. Its division rounds towards zero.
bool is_simple(const Dimension& size) {
  return std::ranges::all_of(size.terms(), [](const Dimension::Term& term) {
    return std::ranges::all_of(term.factors, [](const auto& atom) {
      const bool is_known = atom->kind == Atom::Kind::quotient
                                ? atom->range.least >= 0 && atom->operands[1].constant()
                                : atom->kind < Atom::Kind::broadcast;
      return is_known && std::ranges::all_of(atom->operands, is_simple);
    });
  });
}

}  // namespace

GraphWriter::Written GraphWriter::Written::transposed(Shape further) const {
  for (int64_t& axis : further) axis = order.empty() ? axis : order[axis];
  return {identifier, std::ranges::is_sorted(further) ? Shape() : further};
}

std::string GraphWriter::write() {
  std::vector<std::string> parameters;
  std::vector<std::string> results;
  for (const Port& port : graph_.inputs()) parameters.push_back(port_identifier(port));
  for (const Port& port : graph_.outputs()) {
    results.push_back(port_identifier(port));
    output_names_.try_emplace(port.value, results.back());
  }
  for (size_t index = 0; const Port& port : graph_.inputs()) {
    const std::string& identifier = parameters[index++];
    written_[port.value] = {identifier};
    if (!is_body_) write_input(identifier, graph_.fact(port.value));
  }
  for (const Node& node : graph_.nodes()) {
    node_ = &node;
    has_given_ = false;
    with_context(node.to_string(), [&] { file_.registry_.save(*this); });
  }
  for (size_t index = 0; const Port& port : graph_.outputs()) {
    const std::string identifier = identifier_of(port.value);
    if (identifier != results[index]) assign(results[index], "copy", identifier);
    ++index;
  }
  for (auto* names : {&parameters, &results}) {
    for (std::string& name : *names) name += is_body_ ? ": tensor<scalar>" : "";
  }
  return fmt::format("({}) -> ({})\n{{\n{}}}\n", fmt::join(parameters, ", "),
                     fmt::join(results, ", "), statements_);
}

std::string GraphWriter::port_identifier(const Port& port) {
  std::string identifier = file_.identifier(port.name);
  if (!is_body_ && identifier != port.name) file_.port_names_[identifier] = port.name;
  return identifier;
}

void GraphWriter::write_input(const std::string& identifier, const Fact& fact) {
  if (!is_plain(fact))
    return assign(identifier, "tamis_external", "fact = " + fact_text(fact, *this));
  const std::string shape = "shape = " + sizes(fact.shape);
  if (fact.type == ElementType::f32 || fact.type == ElementType::boolean)
    return assign(identifier, fmt::format("external<{}>", generic_of(fact.type)), shape);
  assign(identifier, "tract_core_external",
         fmt::format("datum_type = '{}', {}", name_of(fact.type), shape));
}

void GraphWriter::assign(std::string_view target, std::string_view operation,
                         std::string_view arguments) {
  if (operation.starts_with("tamis_") && !file_.defined_.contains(std::string(operation)))
    use_registry("tamis");
  if (operation.starts_with("tract_")) use_registry("tract_core");
  statements_ += fmt::format("  {} = {}({});\n", target, operation, arguments);
}

bool GraphWriter::is_plain(const Dimension& size) const {
  return std::ranges::all_of(size.symbols(), [&](const Symbol& symbol) {
    return !symbol.timeline && file_.input_symbols_.contains(symbol);
  });
}

bool GraphWriter::is_plain(const Fact& fact) const {
  // A size of 0 means "as it is" to some of NNEF's operations.
  return fact.is_known && has_cpp_type(fact.type) && fact.type != ElementType::bf16 &&
         std::ranges::all_of(fact.shape,
                             [&](const Dimension& size) { return size != 0 && is_plain(size); });
}

bool GraphWriter::is_plain() const {
  const auto is_plain_value = [&](ValueId value) {
    return value == absent || is_plain(graph_.fact(value));
  };
  return std::ranges::all_of(node_->inputs, is_plain_value) &&
         std::ranges::all_of(node_->outputs, is_plain_value) && node_->binds.empty() &&
         std::ranges::all_of(node_->symbols_read(), [&](const Symbol& symbol) {
           return file_.input_symbols_.contains(symbol);
         });
}

std::string GraphWriter::name_for(ValueId value, std::string_view wish) {
  const auto output = output_names_.find(value);
  return output != output_names_.end() ? output->second : file_.identifier(wish);
}

const GraphWriter::Written& GraphWriter::written(ValueId value) {
  if (!written_.contains(value))
    written_[value] = {variable(*graph_.fact(value).constant, name_for(value, "constant"))};
  return written_.at(value);
}

std::string GraphWriter::identifier_of(ValueId value) {
  const auto& [identifier, order] = written(value);
  if (order.empty()) return identifier;
  std::string& result = transposed_[value];
  if (result.empty()) {
    result = name_for(value, identifier + "_transposed");
    assign(result, "transpose", fmt::format("{}, axes = {}", identifier, array_text(order)));
  }
  return result;
}

std::string GraphWriter::input(size_t index) {
  return has_input(index) ? identifier_of(node_->inputs[index]) : "false";
}

std::string GraphWriter::inputs() {
  std::vector<std::string> all;
  while (all.size() < node_->inputs.size()) all.push_back(input(all.size()));
  return fmt::to_string(fmt::join(all, ", "));
}

std::string GraphWriter::operand(size_t index, int64_t rank) {
  const Fact& given = fact(index);
  if (given.rank() == 0 && given.constant && given.type == ElementType::f32) {
    const float number = given.constant->values<float>()[0];
    if (std::isfinite(number)) return real_text(number);
  }
  if (given.rank() == 0 || given.rank() >= rank) return input(index);
  return step("unsqueeze", fmt::format("{}, axes = {}", input(index),
                                       array_text(ops::axis_range(0, rank - given.rank()))));
}

std::string GraphWriter::transposed(size_t index, const Shape& order) {
  const auto [identifier, whole] = written(node_->inputs[index]).transposed(order);
  if (whole.empty()) return identifier;
  return step("transpose", fmt::format("{}, axes = {}", identifier, array_text(whole)));
}

std::string GraphWriter::variable(const Tensor& tensor) {
  return variable(tensor, file_.identifier("constant"));
}

std::string GraphWriter::variable(const Tensor& tensor, const std::string& identifier) {
  if (is_container(tensor.type())) {
    std::vector<std::string> parts;
    for (const Tensor& part : tensor.parts()) parts.push_back(variable(part));
    assign(identifier, "tamis_container",
           fmt::format("{}, type = '{}'", array_text(parts), name_of(tensor.type())));
    return identifier;
  }
  if (!has_standard_file(tensor)) use_registry("tamis");
  assign(
      identifier, fmt::format("variable<{}>", generic_of(tensor.type())),
      fmt::format("label = '{}', shape = {}", file_.label_of(tensor), array_text(tensor.shape())));
  return identifier;
}

std::string GraphWriter::atom_text(const Atom& atom) {
  if (atom.kind == Atom::Kind::symbol) return file_.name_of(atom.symbol);
  const Dimension whole(Dimension::Term{{std::make_shared<const Atom>(atom)}, 1});
  if (!is_simple(whole) || !is_plain(whole)) {
    if (const auto axis = axes_.find(whole); axis != axes_.end()) return size(whole);
    use_registry("tamis");
    return fmt::format("tamis_size('{}', {})", atom_names[static_cast<size_t>(atom.kind)],
                       sizes(atom.operands));
  }
  std::string text = size(atom.operands[0]);
  for (const Dimension& operand : std::span(atom.operands).subspan(1)) {
    text = atom.kind == Atom::Kind::quotient
               ? fmt::format("(({}) / {})", text, size(operand))
               : fmt::format("{}({}, {})", atom.kind == Atom::Kind::minimum ? "min" : "max", text,
                             size(operand));
  }
  return text;
}

std::string GraphWriter::size(const Dimension& size) {
  if (size.constant()) return size.to_string();
  use_registry("tract_core");
  if (const auto axis = axes_.find(size); axis != axes_.end())
    return fmt::format("tract_core_shape_of({})[{}]", axis->second.first, axis->second.second);
  std::string text;
  const auto add = [&](int64_t coefficient, std::vector<std::string> factors) {
    const bool subtracts = !text.empty() && coefficient < 0 && coefficient != INT64_MIN;
    if (subtracts) coefficient = -coefficient;
    if (coefficient != 1 || factors.empty())
      factors.insert(factors.begin(), std::to_string(coefficient));
    text += fmt::format("{}{}",
                        text.empty() ? ""
                        : subtracts  ? " - "
                                     : " + ",
                        fmt::join(factors, " * "));
  };
  for (const auto& [atoms, coefficient] : size.terms()) {
    std::vector<std::string> factors;
    factors.reserve(atoms.size());
    for (const auto& atom : atoms) factors.push_back(atom_text(*atom));
    add(coefficient, std::move(factors));
  }
  if (size.offset() != 0) add(size.offset(), {});
  return text;
}

std::string GraphWriter::sizes(const Dimensions& sizes) {
  std::vector<std::string> texts;
  texts.reserve(sizes.size());
  for (const Dimension& each : sizes) texts.push_back(size(each));
  return array_text(texts);
}

std::string GraphWriter::fragment(const Graph& body) {
  require(body.conditions().empty(), "its body has assertions of its own");
  std::string name = file_.identifier("body");
  const std::string text = GraphWriter(file_, body, true).write();
  file_.fragments_ += fmt::format("\nfragment {}{}", name, text);
  return name;
}

void GraphWriter::define(const std::string& name, std::string_view formula) {
  if (!file_.defined_.insert(name).second) return;
  if (formula.find("tract_core_") != formula.npos) use_registry("tract_core");
  file_.fragments_ +=
      fmt::format("\nfragment {}(x: tensor<scalar>) -> (y: tensor<scalar>)\n{{\n  y = {};\n}}\n",
                  name, formula);
}

std::string GraphWriter::step(std::string_view operation, std::string_view arguments) {
  std::string identifier = file_.identifier(operation);
  assign(identifier, operation, arguments);
  return identifier;
}

void GraphWriter::remember_sizes(const std::string& identifier, const Fact& fact) {
  for (int64_t axis = 0; axis < fact.rank(); ++axis) {
    if (!is_simple(fact.shape[axis]) && is_plain(fact.shape[axis]))
      axes_.try_emplace(fact.shape[axis], identifier, axis);
  }
}

void GraphWriter::give(std::string_view operation, std::string_view arguments) {
  const std::string_view wish = node_->name.empty() ? operation : node_->name;
  std::vector<std::string> targets;
  for (const ValueId output : node_->outputs) {
    written_[output] = {targets.emplace_back(name_for(output, wish))};
    // The standard computes on reals alone.
    const ElementType type = graph_.fact(output).type;
    if (type != ElementType::f32 && type != ElementType::boolean) use_registry("tract_core");
  }
  if (targets.empty()) targets.push_back(file_.identifier(wish));
  assign(targets.size() == 1 ? targets[0] : fmt::format("({})", fmt::join(targets, ", ")),
         operation, arguments);
  for (const ValueId output : node_->outputs)
    remember_sizes(written_[output].identifier, graph_.fact(output));
  has_given_ = true;
}

void GraphWriter::give_transposed(std::string_view operation, std::string_view arguments,
                                  const Shape& order) {
  const std::string identifier = file_.identifier(node_->name.empty() ? operation : node_->name);
  assign(identifier, operation, arguments);
  written_[node_->outputs[0]] = {identifier, order};
  has_given_ = true;
}

void GraphWriter::give_transposed_input(const Shape& order) {
  written_[node_->outputs[0]] = written(node_->inputs[0]).transposed(order);
  has_given_ = true;
}

void GraphWriter::give_derived(std::string_view operation, const AttributeList& attributes) {
  std::vector<std::string> arguments;
  if (!node_->inputs.empty()) arguments.push_back(inputs());
  for (const Attribute& attribute : attributes)
    arguments.push_back(fmt::format("{} = {}", attribute.name, attribute_text(attribute, *this)));
  give(operation, fmt::to_string(fmt::join(arguments, ", ")));
}

}  // namespace tamis::nnef
