#include <fmt/format.h>

#include <numeric>

#include "base/arithmetic.h"
#include "cli/commands.h"
#include "cli/graph_listing.h"
#include "cli/terminal.h"
#include "graph/symbol_table.h"
#include "passes/pulse/pulse.h"
#include "privacy/files/folders.h"
#include "privacy/files/output.h"

namespace tamis::cli {
namespace {

void write_text(const std::filesystem::path& path, std::string_view text) {
  OutputStream stream(path, nullptr);
  stream.write(text);
  stream.commit();
}

Model load_as_told(const ModelArguments& arguments) {
  OverwriteGuard guard;
  for (const auto& path : {arguments.model, arguments.input_bundle, arguments.facts_bundle,
                           arguments.expected_bundle}) {
    if (!path.empty() && std::filesystem::is_regular_file(path)) guard.protect(path);
  }
  for (const auto& path : {arguments.saved_outputs, arguments.trace}) {
    if (!path.empty()) guard.claim(path);
  }
  for (const auto& [path, packaging] : arguments.saved_models) {
    if (packaging != nnef::Packaging::folder) guard.claim(path);
  }
  LoadOptions options = arguments.load;
  // For the time, `--set` gives the length of a stream that is made up.
  options.symbols.erase(options.pulse.substr(0, options.pulse.rfind('=')));
  Model model = load_model(arguments.model, options);
  if (arguments.facts_bundle.empty()) return model;
  // The bundle may hold the outputs too, so the inputs' names are needed first.
  const npz::Bundle bundle = npz::read(arguments.facts_bundle);
  for (const Port& input : model.graph.inputs()) {
    const auto given = bundle.find(input.name);
    if (given == bundle.end()) continue;
    const Tensor& array = given->second;
    options.inputs.push_back(fmt::format(
        "{}:{}{}{}", input.name, fmt::join(array.shape(), ","), array.rank() > 0 ? "," : "",
        name_of(arguments.inputs.allows_float_casts ? model.graph.fact(input.value).type
                                                    : array.type())));
  }
  return load_model(arguments.model, options);
}

/// One run of `dump`, `run`, `bench` or `compare`.
class ModelRun {
  using Command = ModelArguments::Command;
  using Listing = ModelArguments::Listing;

 public:
  ModelRun(const ModelArguments& arguments, Model model)
      : arguments_(arguments),
        model_(std::move(model)),
        compiled_(compile(model_, arguments.compile, ProgressBar().callback())) {}

  void perform() {
    if (model_.pulse) report_delays();
    switch (arguments_.command) {
      case Command::dump: dump(); break;
      case Command::run: break;
      case Command::bench: bench(); break;
      case Command::compare: is_exact() ? compare_with_reference() : compare_with_exact(); break;
    }
    check_graph();
    const bool wants_values = !arguments_.expected_bundle.empty() ||
                              !arguments_.expected_outputs.empty() ||
                              !arguments_.saved_outputs.empty();
    if (arguments_.command == Command::run || wants_values) use_outputs(trial().run());
  }

 private:
  const Graph& graph() const { return compiled_.plan->graph; }

  Trial& trial() { return trial_ ? *trial_ : trial_.emplace(compiled_, inputs(), frames()); }

  int64_t frames() const { return model_.pulse ? model_.pulse->frames : 0; }

  std::vector<Tensor> inputs() const {
    InputSources sources = arguments_.inputs;
    if (!arguments_.input_bundle.empty()) sources.bundle = npz::read(arguments_.input_bundle);
    sources.on_guess = [](const std::string& note) { print_error(note); };
    if (!model_.pulse) return make_inputs(graph(), sources);
    const Symbol& time = model_.pulse->time;
    const auto given = arguments_.load.symbols.find(time.name);
    sources.sizes[time] = given != arguments_.load.symbols.end() ? given->second : ample_stream();
    return make_inputs(model_.pulse->whole, sources);
  }

  /// Long enough for all delays to fill, and for a few pulses more.
  int64_t ample_stream() const {
    int64_t period = model_.pulse->frames;
    int64_t longest_wait = 0;
    for (const Symbol& symbol : compiled_.plan->timelines) {
      const Timeline& timeline = *symbol.timeline;
      period = std::lcm(period, timeline.period);
      longest_wait = std::max(longest_wait, timeline.opening + (timeline.lag + timeline.overlap) *
                                                                   timeline.period / timeline.rate);
    }
    return round_up(longest_wait, period) + 8 * period;
  }

  void report_delays() const {
    for (const Port& output : graph().outputs()) {
      const Fact& fact = graph().fact(output.value);
      print_error(fact.time_axis()
                      ? fmt::format("output '{}' streams along axis {}, with a delay of {}",
                                    output.name, *fact.time_axis(), passes::delay_of(fact))
                      : fmt::format("output '{}' is final when the stream ends", output.name));
    }
  }

  Trial::Timing timing() {
    return trial().time(Trial::Seconds(arguments_.most_milliseconds / 1000), arguments_.most_runs,
                        arguments_.command == Command::dump);
  }

  void dump() {
    const GraphListing listing = {
        graph(), arguments_.shows_cost,
        arguments_.profiles ? timing().nodes : std::vector<Trial::Seconds>()};
    require(!arguments_.profiles || listing.times.size() == graph().nodes().size(),
            "the inputs differ in sizes that the model names alike: describe them with -i");
    if (!arguments_.trace.empty()) write_text(arguments_.trace, listing.chrome_trace());
    switch (arguments_.listing) {
      case Listing::json: return write_text({}, listing.json());
      case Listing::graphviz: return write_text({}, listing.graphviz());
      default: return write_text({}, listing.text(arguments_.listing == Listing::text));
    }
  }

  void bench() {
    const auto runs = timing().runs;
    const auto milliseconds = [&](size_t percentile) {
      return runs[(runs.size() - 1) * percentile / 100].count() * 1e3;
    };
    constexpr std::string_view json =
        R"({{"median_ms":{:.6g},"least_ms":{:.6g},"p90_ms":{:.6g},"runs":{},"threads":{}}})";
    constexpr std::string_view text =
        "{:.4g} ms a run at the median; least {:.4g}, 90th percentile {:.4g}; {} runs, threads: {}";
    write_text({}, fmt::format(fmt::runtime(arguments_.listing == Listing::json ? json : text),
                               milliseconds(50), milliseconds(0), milliseconds(90), runs.size(),
                               compiled_.pool->size()) +
                       "\n");
  }

  void compare_with_reference() {
    const auto [departure, error] =
        trial().check(model_.pulse ? model_.pulse->whole : model_.graph,
                      arguments_.tolerance.value_or(Tolerance::of_rounding()));
    require(departure.empty(), "the first to depart from the reference is {}", departure);
    write_text(
        {}, fmt::format(
                "{}\n{}\n",
                model_.pulse ? "The pulses agree with the reference evaluation of the whole stream."
                             : fmt::format("All {} nodes agree with their reference evaluation.",
                                           graph().nodes().size()),
                std::isnan(error)
                    ? "The outputs are random, and were not compared."
                    : fmt::format("The outputs' largest error is {:.2g} of their largest value.",
                                  error)));
  }

  bool is_exact() const {
    return arguments_.compile.precision == Precision::exact && !arguments_.compile.bf16;
  }

  void compare_with_exact() {
    CompileOptions options = arguments_.compile;
    options.precision = Precision::exact;
    options.bf16 = false;
    const std::vector<Tensor> given = inputs();
    const auto expected =
        Trial(compile(model_, options, ProgressBar().callback()), given, frames()).run();
    const auto found = trial_.emplace(compiled_, given, frames()).run();
    for (size_t index = 0; index < found.size(); ++index) {
      const std::string name = printable(graph().outputs()[index].name);
      const auto [difference, error] =
          compare(found[index], expected[index], arguments_.tolerance.value_or(Tolerance{}));
      require(difference.empty() || !arguments_.tolerance, "output '{}': {}", name, difference);
      const bool has_error = error > 0 && std::isfinite(error);
      write_text(
          {}, has_error
                  ? fmt::format("{}: differs from exact by at most {:.2g} of its largest value\n",
                                name, error)
                  : fmt::format("{}: {}\n", name,
                                difference.empty() ? "the same as exact" : difference));
    }
  }

  void check_graph() const {
    const size_t outputs = graph().outputs().size();
    require(arguments_.expected_output_count.value_or(outputs) == outputs,
            "the model has {} outputs", outputs);
    for (const auto& [name, wanted] : arguments_.expected_operators) {
      const auto count = std::ranges::count(
          graph().nodes(), name, [](const Node& node) { return node.operation->name(); });
      require(count == wanted, "the graph has {} nodes of {}, not {}", count, name, wanted);
    }
  }

  void use_outputs(const std::vector<Tensor>& outputs) {
    npz::Bundle found;
    std::string text;
    for (size_t index = 0; const Port& port : graph().outputs()) {
      found[port.name] = outputs[index];
      text += printable(fmt::format("{}: {}", port.name, summary_of(outputs[index++]))) + "\n";
    }
    if (arguments_.command == Command::run && arguments_.listing != Listing::none)
      write_text({}, text);
    if (!arguments_.saved_outputs.empty()) npz::write(arguments_.saved_outputs, found);
    if (!arguments_.expected_bundle.empty()) check_bundle(found);
    for (size_t place = 0; const std::string& expected : arguments_.expected_outputs)
      check_description(expected, place++, outputs);
  }

  void check_output(const std::string& name, const Tensor& found, const Tensor& expected) const {
    const bool casts =
        arguments_.inputs.allows_float_casts && is_float(found.type()) && is_float(expected.type());
    const Comparison comparison =
        compare(found, casts ? expected.converted(found.type()) : expected,
                arguments_.tolerance.value_or(Tolerance::of_level(1)));
    require(comparison.difference.empty(), "output '{}': {}", name, comparison.difference);
  }

  void check_bundle(const npz::Bundle& found) const {
    const npz::Bundle expected = npz::read(arguments_.expected_bundle);
    int64_t checked = 0;
    for (const auto& [name, tensor] : found) {
      require(expected.contains(name) || arguments_.allows_missing_outputs, "{} has no array '{}'",
              arguments_.expected_bundle.native(), name);
      if (!expected.contains(name)) continue;
      check_output(name, tensor, expected.at(name));
      ++checked;
    }
    require(checked > 0, "{} has none of the outputs", arguments_.expected_bundle.native());
  }

  void check_description(const std::string& text, size_t place,
                         const std::vector<Tensor>& outputs) const {
    const InputDescription wanted = SymbolTable(arguments_.load.symbols).parse_input(text);
    const std::vector<Port>& ports = graph().outputs();
    if (!wanted.name.empty())
      place = std::ranges::find(ports, wanted.name, &Port::name) - ports.begin();
    require(place < ports.size(), "'{}' describes none of the outputs", text);
    const Tensor& found = outputs[place];
    if (wanted.value) return check_output(ports[place].name, found, *wanted.value);
    const auto fits = [&](const std::optional<Dimension>& size, int64_t actual) {
      return !size || trial_->bindings().value_of(*size) == actual;
    };
    require(wanted.type.value_or(found.type()) == found.type() &&
                std::ranges::equal(*wanted.shape, found.shape(), fits),
            "output '{}' is {}, not {}", ports[place].name, Fact::of(found).to_string(), text);
  }

  const ModelArguments& arguments_;
  Model model_;
  CompiledModel compiled_;
  std::optional<Trial> trial_;
};

}  // namespace

bool examine(const ModelArguments& arguments) {
  Model model = load_as_told(arguments);
  for (const auto& [path, packaging] : arguments.saved_models) nnef::save(model, path, packaging);
  if (!arguments.only_saves()) ModelRun(arguments, std::move(model)).perform();
  return true;
}

}  // namespace tamis::cli
