#include <ranges>

#include "formats/common/inputs.h"
#include "formats/nnef/manifest.h"
#include "formats/nnef/nnef.h"
#include "formats/nnef/registries/registries.h"
#include "graph/patch.h"
#include "ops/delay.h"

namespace tamis::nnef {
namespace {

namespace fs = std::filesystem;

using Identifiers = std::vector<std::string>;
using Properties = std::map<std::string, std::string>;

void add_identifiers(const Expression& expression, std::set<std::string>& identifiers) {
  if (expression.kind == Expression::Kind::identifier) identifiers.insert(expression.text);
  for (const Expression& part : expression.parts) add_identifiers(part, identifiers);
}

/// The file's and the user's. One plan serves all scenarios, so what holds in one alone is left.
std::vector<std::string> assertions_of(const Source& source, const LoadOptions& options) {
  std::vector<std::string> assertions = options.assertions;
  for (const Extension& extension : source.document.extensions) {
    if (extension.name != "tract_assert" || extension.text.find(':') != std::string_view::npos)
      continue;
    const std::vector<std::string> one = {std::string(extension.text)};
    at_place(extension.place, [&] { return SymbolTable({}, one); });
    assertions.push_back(one[0]);
  }
  return assertions;
}

std::string property_text(const Argument& value) {
  if (value.value().get<std::string>() != nullptr) return value.text();
  const Wire wire = value.wire();
  if (!wire.fact().constant) return to_string(value.sizes());
  return fmt::to_string(fmt::join(value.constant().converted(ElementType::string).strings(), ","));
}

/// Builds one graph from a model's text.
class GraphLoader {
 public:
  GraphLoader(const Source& source, const Manifest& manifest, const LoadOptions& options)
      : source_(source),
        manifest_(manifest),
        options_(options),
        text_(source.document.graph),
        loading_{registry(), SymbolTable(options.symbols, assertions_of(source, options))},
        evaluator_(loading_, source, builder_, true) {
    loading_.steps_left += Loading::steps_a_byte * source.text_size();
    evaluator_.declare_symbols();
    read_properties();
  }

  const Properties& properties() const { return properties_; }

  Graph load() && {
    const Identifiers outputs =
        options_.output_nodes.empty() ? text_.results : identifiers_of(options_.output_nodes);
    formats::NamedFacts inputs = facts_at_cuts();
    std::set<std::string> needed(outputs.begin(), outputs.end());
    const std::vector<const Assignment*> statements = statements_for(needed);
    for (const Parameter& parameter : text_.parameters) {
      const bool is_cut = !options_.input_nodes.empty() || !options_.output_nodes.empty();
      if (!is_cut || (needed.contains(parameter.name) && !cuts_.contains(parameter.name)))
        inputs.emplace_back(parameter.name, declared_fact(parameter.name));
    }
    declare(inputs);
    for (const Assignment* statement : statements) evaluator_.run_statement(*statement, scope_);
    add_outputs(outputs);
    formats::add_assertions(graph_, loading_.symbols);
    return with_blocks_kept(without_dead_nodes(std::move(graph_)));
  }

 private:
  std::string_view port_name(std::string_view identifier) const {
    const auto found = manifest_.names.find(std::string(identifier));
    return found != manifest_.names.end() ? found->second : identifier;
  }

  Identifiers identifiers_of(Identifiers names) const {
    std::map<std::string_view, std::string_view> identifiers;
    for (const auto& [identifier, name] : manifest_.names)
      identifiers.try_emplace(name, identifier);
    for (std::string& name : names) {
      if (const auto found = identifiers.find(name); found != identifiers.end())
        name = found->second;
    }
    return names;
  }

  void read_properties() {
    if (!source_.document.fragments.contains("tract_core_properties")) return;
    const Fragment& fragment = evaluator_.fragment("tract_core_properties");
    for (const Value& result : evaluator_.run_fragment(fragment, {})) {
      at_place(fragment.place, [&] {
        for (const Argument& pair : Argument(result, builder_, "a property").items())
          properties_[pair.items(2)[0].text()] = property_text(pair.items(2)[1]);
      });
    }
    loading_.is_pulsed |= properties_.contains("pulse.delay");
  }

  /// Those values of the whole graph that the user makes inputs.
  formats::NamedFacts facts_at_cuts() {
    formats::NamedFacts facts;
    if (options_.input_nodes.empty()) return facts;
    const LoadOptions up_to_cuts = {.output_nodes = options_.input_nodes};
    const Graph before = GraphLoader(source_, manifest_, up_to_cuts).load();
    const auto own = [&](const Symbol& symbol) { return loading_.symbols.named(symbol.name); };
    for (size_t index = 0; const std::string& identifier : identifiers_of(options_.input_nodes)) {
      Fact fact = formats::as_input(before.fact(before.outputs()[index++].value));
      for (Dimension& size : fact.shape) size = size.substituted(own);
      facts.emplace_back(*cuts_.insert(identifier).first, fact);
    }
    return facts;
  }

  /// All but the inputs' declarations, or if the user cuts the graph those that make `needed`. That
  /// is then left with what they start from.
  std::vector<const Assignment*> statements_for(std::set<std::string>& needed) const {
    const bool takes_all = options_.input_nodes.empty() && options_.output_nodes.empty();
    std::vector<const Assignment*> statements;
    for (const Assignment& statement : *text_.body | std::views::reverse) {
      if (is_external(statement)) continue;
      std::set<std::string> targets;
      add_identifiers(statement.target, targets);
      size_t met = 0;
      for (const std::string& target : targets)
        met += cuts_.contains(target) ? 0 : needed.erase(target);
      if (met == 0 && !takes_all) continue;
      add_identifiers(statement.value, needed);
      statements.push_back(&statement);
    }
    std::ranges::reverse(statements);
    return statements;
  }

  const Expression& external(std::string_view identifier) {
    if (externals_.empty()) {
      for (const Assignment& statement : *text_.body) {
        if (is_external(statement)) externals_[statement.target.text] = &statement.value;
      }
    }
    const auto found = externals_.find(identifier);
    if (found == externals_.end())
      throw PlacedError(text_.place,
                        fmt::format("its input {} is declared by no external", identifier));
    return *found->second;
  }

  Fact declared_fact(const std::string& identifier) {
    Fact fact = evaluator_.declared_fact(external(identifier));
    if (!source_.is_for_tract || !source_.quantization.contains(identifier)) return fact;
    // tract is given the codes of a quantised input, and gives those of an output.
    const Wire example = filled(builder_, 0, fact.type, fact.shape);
    fact.type = codes_of(*evaluator_.quantized(identifier, example).get<Wire>()).type();
    return fact;
  }

  Wire codes_of(Wire value) const {
    const auto coded = evaluator_.coded.find(value.id());
    return source_.is_for_tract && coded != evaluator_.coded.end() ? coded->second.codes : value;
  }

  /// Where the user describes a size for which the file has a symbol, the symbol means that.
  void describe(const formats::NamedFacts& declared, formats::NamedFacts& inputs) {
    formats::describe_inputs(inputs, options_.inputs, loading_.symbols);
    std::map<Symbol, Dimension> meanings;
    for (size_t index = 0; auto& [name, fact] : inputs) {
      std::vector<Symbol> unnamed;
      fact = with_fresh_sizes(fact, unnamed);
      const Dimensions& before = declared[index++].second.shape;
      for (size_t axis = 0; before.size() == fact.shape.size() && axis < before.size(); ++axis) {
        if (before[axis].symbol() != nullptr && before[axis] != fact.shape[axis])
          meanings.emplace(*before[axis].symbol(), fact.shape[axis]);
      }
    }
    const auto meaning = [&](const Symbol& symbol) {
      return meanings.contains(symbol) ? meanings.at(symbol) : Dimension(symbol);
    };
    for (auto& [name, size] : loading_.sizes) size = size.substituted(meaning);
    for (size_t index = 0; auto& [name, fact] : inputs) {
      const Dimensions& before = declared[index++].second.shape;
      for (size_t axis = 0; before.size() == fact.shape.size() && axis < before.size(); ++axis) {
        if (before[axis] == fact.shape[axis]) fact.shape[axis] = before[axis].substituted(meaning);
      }
    }
  }

  void declare(const formats::NamedFacts& declared) {
    formats::NamedFacts inputs = declared;
    for (auto& [name, fact] : inputs) name = port_name(name);
    describe(declared, inputs);
    for (size_t index = 0; const auto& [name, fact] : inputs) {
      const std::string identifier(declared[index++].first);
      Value input = builder_.wire(formats::declare_input(graph_, name, fact));
      evaluator_.mark_bound(fact);
      if (!cuts_.contains(identifier))
        input = evaluator_.quantized(identifier, by_own_type(identifier, input));
      scope_[identifier] = input;
    }
  }

  /// The name of an input's type may hold its scale.
  Value by_own_type(const std::string& identifier, const Value& input) {
    for (const Expression& argument : external(identifier).parts) {
      if (argument.kind == Expression::Kind::string && argument.text.starts_with('Q'))
        return evaluator_.invoke("tract_core_cast", {input, Value(argument.text)});
    }
    return input;
  }

  void add_outputs(const Identifiers& identifiers) {
    if (identifiers.empty()) throw PlacedError(text_.place, "the graph has no output");
    Wires outputs;
    for (const std::string& identifier : identifiers)
      outputs.push_back(codes_of(evaluator_.result(identifier, scope_)));
    // States are kept on the way to an output, so that something needs them.
    for (const auto& [next, recalled] : loading_.updates)
      outputs[0] = builder_.add(Remember(), {outputs[0], next, recalled});
    for (size_t index = 0; const Wire& output : outputs)
      graph_.add_output(std::string(port_name(identifiers[index++])), output.id());
    for (const Port& port : loading_.more_outputs) graph_.add_output(port.name, port.value);
  }

  const Source& source_;
  const Manifest& manifest_;
  const LoadOptions& options_;
  const Fragment& text_;
  Graph graph_;
  Builder builder_{graph_};
  Loading loading_;
  Evaluator evaluator_;
  Evaluator::Scope scope_;
  Properties properties_;
  std::set<std::string> cuts_;
  std::map<std::string_view, const Expression*> externals_;
};

Archive archive_at(const fs::path& path) {
  if (path.extension() == ".nnef" && path.stem() != "graph" && fs::is_regular_file(path)) {
    require(begins_archive(MappedFile(path).text()),
            "{} is no tar, and a graph's text must be named graph.nnef", path.native());
  }
  return Archive(path.filename() == "graph.nnef" ? fs::absolute(path).parent_path() : path);
}

Model load_archive(const Archive& archive, const LoadOptions& options) {
  const Manifest manifest = Manifest::of(archive);
  const Source source(archive);
  Model model = {.class_names = manifest.class_names,
                 .vocabulary_size = manifest.vocabulary_size,
                 .properties = manifest.properties};
  with_context("graph.nnef", [&] {
    GraphLoader loader(source, manifest, options);
    model.properties.insert(loader.properties().begin(), loader.properties().end());
    model.graph = std::move(loader).load();
  });
  for (const std::string& name : manifest.companions) {
    const auto file = archive.find(name);
    require(file.has_value(), "the model has no file {:?}", name);
    model.companions[name] =
        Tensor::view(ElementType::u8, {std::ssize(file->bytes)}, file->bytes.data(), file->owner);
  }
  model.weight_files = WeightFiles::of(archive.mappings());
  return model;
}

}  // namespace

bool is_model(const fs::path& path) {
  // A name counts too, so that what is missing or damaged gets this reader's message.
  const std::string name = path.filename();
  if (name.ends_with(".nnef")) return true;
  if (fs::is_directory(path)) return fs::exists(fs::symlink_status(path / "graph.nnef"));
  if (name.ends_with(".nnef.tgz") || name.ends_with(".nnef.zip") || name.ends_with(".tar") ||
      path.stem().extension() == ".tar")
    return true;
  return fs::is_regular_file(path) && begins_archive(MappedFile(path).text());
}

bool is_classifier(const fs::path& path) {
  return !Manifest::of(archive_at(path)).class_names.empty();
}

Model load(const fs::path& path, const LoadOptions& options) {
  const Archive archive = archive_at(path);
  return with_context(path.native(), [&] { return load_archive(archive, options); });
}

Model load(std::string_view bytes, std::shared_ptr<const void> owner, const LoadOptions& options) {
  const bool is_lasting = owner != nullptr;
  return load_archive(
      Archive(is_lasting ? Member{bytes, std::move(owner)} : Member::of(std::string(bytes))),
      options);
}

}  // namespace tamis::nnef
