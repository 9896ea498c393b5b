#include "formats/onnx/onnx.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "formats/common/inputs.h"
#include "formats/onnx/control_flow.h"
#include "formats/onnx/translators.h"
#include "graph/patch.h"
#include "graph/symbol_table.h"

namespace tamis::onnx {
namespace {

/// Only the inputs' annotations are read. Every other shape is inferred, so a wrong one does no
/// harm.
Fact declared_fact(const TypeMessage& type, SymbolTable* symbols) {
  if (type.container) {
    return Fact::container(*type.container, type.part
                                                ? std::optional(declared_fact(*type.part, nullptr))
                                                : std::nullopt);
  }
  if (type.element == 0) return Fact::unknown();
  Fact fact = {element_type_numbered(type.element)};
  if (!type.shape) return Fact::unknown(fact.type);
  for (const auto& [value, name] : *type.shape) {
    // These are what exporters write for a size that they know nothing of.
    const bool is_named =
        symbols != nullptr && !name.empty() && name != "?" && name != "None" && name != "-1";
    fact.shape.push_back(value >= 0 ? value
                         : is_named ? symbols->named(std::string(name))
                                    : Fact::varying);
  }
  return fact;
}

/// The symbols that some node of the graph would fail on if they were 0.
std::set<Symbol> never_zero(const Graph& graph) {
  std::set<Symbol> found;
  for (const Node& node : graph.nodes()) {
    for (const Condition& condition : node.conditions) {
      // Each symbol costs the whole expression, and to miss one only leaves more to the run.
      constexpr size_t most_symbols = 6;
      const std::set<Symbol> symbols = condition.holds.symbols();
      if (symbols.size() > most_symbols) continue;
      for (const Symbol& symbol : symbols) {
        if (found.contains(symbol) || symbol.range.least != 0 || symbol.range.most == 0) continue;
        const auto emptied = [&](const Symbol& other) {
          return other == symbol ? 0 : Dimension(other);
        };
        try {
          if (condition.holds.substituted(emptied) == 0) found.insert(symbol);
        } catch (const Error&) {
          continue;  // It divides by the symbol, and says nothing either way.
        }
      }
    }
  }
  return found;
}

class Loader {
 public:
  Loader(std::shared_ptr<const Source> source, const LoadOptions& options)
      : source_(std::move(source)),
        main_(source_->model.graph),
        options_(options),
        symbols_(options.symbols, options.assertions) {}

  Graph load(bool trusts_names) {
    std::set<std::string_view> described;
    for (const std::string_view text : options_.inputs)
      described.insert(text.substr(0, text.rfind(':')));
    Inputs inputs;
    for (const ValueMessage& input : main_.inputs) {
      // An input with a default is a weight, in all but name, unless the user describes it.
      if (main_.initializers.contains(input.name) && !described.contains(input.name)) continue;
      inputs.emplace_back(input.name,
                          declared_fact(input.type, trusts_names ? &symbols_ : nullptr));
    }
    const Names outputs =
        options_.output_nodes.empty() ? main_.outputs : values_named(options_.output_nodes);
    if (!options_.input_nodes.empty()) inputs = cut_at(values_named(options_.input_nodes), inputs);
    if (!options_.input_nodes.empty() || !options_.output_nodes.empty())
      drop_unneeded(inputs, outputs);
    formats::describe_inputs(inputs, options_.inputs, symbols_);
    Graph graph = import(inputs, outputs);
    if (const auto conditions = exclude_empty_axes(graph, inputs); !conditions.empty()) {
      graph = import(inputs, outputs);
      for (const Condition& condition : conditions) graph.add_condition(condition);
    }
    formats::add_assertions(graph, symbols_);
    return graph;
  }

 private:
  using Inputs = formats::NamedFacts;

  Graph import(const Inputs& inputs, const Names& outputs) const {
    Graph graph;
    Builder builder(graph);
    Values values;
    for (const auto& [name, fact] : inputs)
      values[name] = builder.wire(formats::declare_input(graph, name, fact));
    for (size_t index = 0; const Wire& output : Importer(source_).import_graph(
                               builder, main_, std::move(values), outputs)) {
      graph.add_output(std::string(outputs[index++]), output.id());
    }
    return without_dead_nodes(std::move(graph));
  }

  /// Much of an exporter's arithmetic on sizes folds only if no axis is empty. If some is left,
  /// this gives the inputs what the graph demands anyway, as a convolution does of its image.
  /// Returns what a run must then check.
  static std::vector<Condition> exclude_empty_axes(const Graph& graph, Inputs& inputs) {
    if (std::ranges::all_of(graph.nodes(), [](const Node& node) { return node.binds.empty(); }))
      return {};
    const std::set<Symbol> filled = never_zero(graph);
    std::vector<Condition> conditions;
    std::string_view name;
    const auto tightened = [&](Symbol symbol) {
      if (filled.contains(symbol)) {
        conditions.push_back(
            {at_least(Dimension(symbol), 1),
             fmt::format("input '{}' has an empty axis that the model cannot take", name)});
        symbol.range.least = 1;
      }
      return Dimension(symbol);
    };
    for (auto port = graph.inputs().begin(); auto& [own_name, fact] : inputs) {
      if (fact.constant) continue;
      name = own_name;
      fact = graph.fact(port++->value);
      for (Dimension& size : fact.shape) size = size.substituted(tightened);
    }
    return conditions;
  }

  /// A node's name stands for its outputs.
  Names values_named(const std::vector<std::string>& names) const {
    std::unordered_set<std::string_view> known;
    std::unordered_map<std::string_view, const NodeMessage*> nodes;
    for (const ValueMessage& input : main_.inputs) known.insert(input.name);
    for (const NodeMessage& node : main_.nodes) {
      known.insert(node.outputs.begin(), node.outputs.end());
      nodes.try_emplace(node.name, &node);
    }
    Names values;
    for (const std::string& name : names) {
      if (const auto value = known.find(name); value != known.end()) {
        values.push_back(*value);
      } else {
        require(nodes.contains(name), "there is no value or node '{}'", name);
        std::ranges::copy_if(nodes[name]->outputs, std::back_inserter(values),
                             [](std::string_view output) { return !output.empty(); });
      }
    }
    return values;
  }

  /// Puts those values in front of the model's own inputs, with the facts that they have in it.
  Inputs cut_at(const Names& names, const Inputs& own) const {
    Inputs inputs;
    for (const std::string_view name : names) {
      Fact fact = Fact::unknown();
      try {
        const Graph before = import(own, {name});
        fact = formats::as_input(before.fact(before.outputs()[0].value));
      } catch (const Error&) {
        fact = Fact::unknown();  // What cannot be imported may be the very reason for the cut.
      }
      inputs.emplace_back(name, fact);
    }
    const std::set<std::string_view> cut(names.begin(), names.end());
    std::ranges::copy_if(own, std::back_inserter(inputs),
                         [&](const auto& input) { return !cut.contains(input.first); });
    return inputs;
  }

  void drop_unneeded(Inputs& inputs, const Names& outputs) const {
    std::set<std::string_view> given;
    for (const auto& [name, fact] : inputs) given.insert(name);
    std::set<std::string_view> needed;
    order_nodes(main_.nodes, outputs, [&](std::string_view name) {
      needed.insert(name);
      return main_.initializers.contains(name) || given.contains(name);
    });
    std::erase_if(inputs, [&](const auto& input) { return !needed.contains(input.first); });
  }

  std::shared_ptr<const Source> source_;
  const GraphMessage& main_;
  const LoadOptions& options_;
  SymbolTable symbols_;
};

using Opener = std::function<std::shared_ptr<const Source>()>;

Model load_from(const Opener& open, const LoadOptions& options,
                std::vector<std::shared_ptr<const MappedFile>> files = {}) {
  const auto source = open();
  Model model = {.graph = Loader(source, options).load(true),
                 .properties = source->model.properties};
  for (const auto& [name, mapped] : source->tensors.files()) {
    if (mapped) files.push_back(mapped);
  }
  model.weight_files = WeightFiles::of(files);
  // What the user says of symbols is no mere annotation.
  if (options.inputs.empty() && options.symbols.empty() && options.assertions.empty()) {
    model.without_names = [open, options] { return Loader(open(), options).load(false); };
  }
  return model;
}

}  // namespace

Model load(const std::filesystem::path& path, const LoadOptions& options) {
  const auto file = std::make_shared<const MappedFile>(path);
  const auto open = [file, folder = std::filesystem::absolute(path).parent_path()] {
    return std::make_shared<const Source>(file->text(), file, folder);
  };
  Model model = with_context(path.native(), [&] { return load_from(open, options, {file}); });
  model.weight_files.release_pages();  // Of what had to be copied.
  return model;
}

Model load(std::string_view bytes, std::shared_ptr<const void> owner, const LoadOptions& options) {
  if (!owner) {
    const auto copy = std::make_shared<const std::string>(bytes);
    return load(*copy, copy, options);
  }
  return load_from(
      [bytes, kept = std::move(owner)] {
        return std::make_shared<const Source>(bytes, kept, std::nullopt);
      },
      options);
}

std::vector<std::string> supported_operators() {
  std::vector<std::string> names;
  for (const auto& [name, translator] : all_translators()) names.push_back(name);
  for (const auto& [name, translator] : control_translators()) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

}  // namespace tamis::onnx
