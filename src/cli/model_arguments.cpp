#include "cli/model_arguments.h"

#include <algorithm>

#include "cli/mistakes.h"
#include "engine/misfits.h"

namespace tamis::cli {
namespace {

std::pair<std::string, std::string> split_setting(const std::string& text, std::string_view form) {
  const size_t sign = text.rfind('=');
  require(sign != text.npos && sign > 0, "expected {}, found '{}'", form, text);
  return {text.substr(0, sign), text.substr(sign + 1)};
}

template <typename Number>
Number number_of(const std::string& text, std::string_view form) {
  Number number{};
  require(!text.empty() && CLI::detail::lexical_cast(text, number), "expected {}, found '{}'", form,
          text);
  return number;
}

bool is_in(std::string_view word, std::initializer_list<std::string_view> list) {
  return std::ranges::count(list, word) > 0;
}

bool is_model_command(std::string_view word) {
  return is_in(word, {"dump", "run", "bench", "compare"});
}

class ModelParser {
  using Command = ModelArguments::Command;
  using Listing = ModelArguments::Listing;

 public:
  ModelParser() {
    app_.formatter(std::make_shared<HelpFormatter>());
    app_.require_subcommand(0, 1);
    app_.fallthrough();
    app_.set_help_flag();
    app_.set_help_all_flag("-h,--help", "Print this help");
    app_.add_option("MODEL", arguments_.model,
                    "An ONNX, NNEF, TensorFlow, TFLite or GGUF model, or a checkpoint's folder")
        ->type_name("PATH")
        ->required();
    add_command(Command::dump, "dump", "Print the graph; the default");
    add_command(Command::run, "run", "Run it once, and print, save or check the outputs");
    add_command(Command::bench, "bench", "Time it");
    add_command(Command::compare, "compare",
                "Find the first node that departs from its reference evaluation");
    add_loading();
    add_inputs();
    add_reports();
    add_saving();
    add_checks();
    app_.footer(R"(Examples:
  tamis model.onnx -i 1,3,224,224,f32 dump --profile
  tamis model.onnx run --input-from-bundle io.npz --assert-output-bundle io.npz)");
  }

  const CLI::App& grammar() const { return app_; }

  std::optional<ModelArguments> parse(int count, const char* const* words) {
    try {
      Words given(words + 1, words + count);
      if (given[0] == "help" ||
          std::ranges::count(given, "--help") + std::ranges::count(given, "-h") > 0)
        given = {"--help"};
      require(!is_model_command(given[0]), "the model comes first: tamis MODEL {}", given[0]);
      parse_words(app_, given);
      settle();
    } catch (const CLI::Success&) {
      fmt::print("{}", app_.get_formatter()->make_help(&app_, "tamis", CLI::AppFormatMode::Normal));
      return std::nullopt;
    } catch (const std::runtime_error& error) {
      throw UsageError(error.what());
    }
    return std::move(arguments_);
  }

 private:
  void add_command(Command command, const std::string& name, const std::string& help) {
    app_.add_subcommand(name, help)->group("Commands")->preparse_callback([this, command](size_t) {
      arguments_.command = command;
    });
  }

  CLI::Option* add_path(const std::string& flag, std::filesystem::path& path,
                        const std::string& help) {
    return app_.add_option(flag, path, help)->type_name("FILE");
  }

  void add_loading() {
    LoadOptions& load = arguments_.load;
    app_.option_defaults()->group("Loading");
    add_list(app_, "-i,--input", load.inputs, "[NAME:]SIZES,TYPE",
             "Such as 1,3,224,224,f32 or ids:B,S,i64; may be repeated");
    add_path("--input-facts-from-bundle", arguments_.facts_bundle,
             "Fix the inputs to the shapes in this .npz");
    add_list(app_, "--set", settings_, "SYMBOL=N", "Fix a symbol");
    app_.add_option("--pulse", load.pulse, "Take a stream that many frames at a time")
        ->type_name("[SYMBOL=]N");
    add_list(app_, "--assert", load.assertions, "RELATION",
             "Such as S>=1: used in proofs, and checked by each run");
    add_list(app_, "--input-node", load.input_nodes, "NAME", "Make this value or node an input");
    add_list(app_, "--output-node", load.output_nodes, "NAME", "Make this value or node an output");
    app_.add_flag("-O,--optimize,!--no-optimize", arguments_.compile.optimizes,
                  "Rewrite the graph for speed; on by default");
    add_choice<Precision>(app_, "--precision", arguments_.compile.precision,
                          {precision_names.begin(), precision_names.end()},
                          "Trades accuracy for speed; exact by default");
    app_.add_flag("--bf16", arguments_.compile.bf16, "Let products round their operands to bf16");
    app_.add_option("--threads", arguments_.compile.threads,
                    "By default, the CPUs that the process may use")
        ->type_name("N")
        ->check(counts_up_to(ThreadPool::most_threads));
    add_choice<DeviceKind>(app_, "--device", arguments_.compile.device,
                           {device_names.begin(), device_names.end()},
                           "Where the model runs; cpu by default");
    // tract's, which ask for what Tamis always does.
    app_.add_flag(
            "--onnx-ignore-output-shapes,--onnx-ignore-output-types,--onnx-ignore-value-info,--"
            "nnef-tract-core,--nnef-tract-onnx,--nnef-tract-pulse,--nnef-tract-transformers,--nnef-"
            "tract-extra,--opl,--nnef-deterministic")
        ->group("");
  }

  void add_inputs() {
    app_.option_defaults()->group("Inputs (random, without a bundle)");
    add_path("--input-from-bundle", arguments_.input_bundle,
             "An .npz with an array for each input's name");
    app_.add_flag("-R,--allow-random-input", arguments_.inputs.allows_random,
                  "For those that the bundle lacks");
    add_list(app_, "--random-range", ranges_, "NAME=A..B",
             "From A up to B, instead of -1..1, or 0..2 for integers");
    app_.add_flag("--allow-float-casts", arguments_.inputs.allows_float_casts,
                  "Convert a bundle's floats to the model's");
  }

  void add_reports() {
    app_.option_defaults()->group("Reports");
    const auto add_listing = [&](const std::string& flag, Listing listing,
                                 const std::string& help) {
      return app_.add_flag_callback(flag, [this, listing] { arguments_.listing = listing; }, help);
    };
    CLI::Option* json = add_listing("--json", Listing::json, "For dump and bench: print JSON");
    add_listing("--dot,--graphviz", Listing::graphviz, "For dump: print Graphviz's language")
        ->excludes(json);
    add_listing("-q,--quiet", Listing::none, "Print no nodes and no outputs");
    app_.add_flag("--cost", arguments_.shows_cost, "For dump: count the multiply-adds");
    app_.add_flag("--profile", arguments_.profiles, "For dump: time each node");
    add_path("--trace", arguments_.trace, "For dump: save that profile as a Chrome trace");
    app_.add_option("--max-time", arguments_.most_milliseconds,
                    "How long to time it; 2000 by default")
        ->type_name("MS")
        ->check(number_between(0.0, 86'400'000.0));
    app_.add_option("-n,--max-loops,--max-iters", arguments_.most_runs, "The most runs to time")
        ->type_name("N")
        ->check(counts_up_to(10'000'000));
    add_path("--save-outputs,--save-outputs-npz", arguments_.saved_outputs,
             "Save the outputs as an .npz");
  }

  void add_saving() {
    app_.option_defaults()->group("Saving as NNEF");
    const auto add = [&](const std::string& flag, nnef::Packaging packaging,
                         const std::string& help) {
      const auto save_to = [this, packaging](const std::string& path) {
        require(!path.empty(), "the path to save to is empty");
        require(path != standard_output_path || !File::standard_output().is_terminal(),
                "an archive is not written to a terminal: name a file, or redirect the output");
        arguments_.saved_models.emplace_back(path, packaging);
      };
      CLI::Option* option = app_.add_option_function<std::string>(flag, save_to, help);
      option->type_name("PATH");
      if (packaging != nnef::Packaging::folder) option->transform(dash_means(standard_output_path));
    };
    add("--nnef", nnef::Packaging::gzipped_tar, "A gzipped tar; - is standard output");
    add("--nnef-tar", nnef::Packaging::tar, "A plain tar, which loads in place");
    add("--nnef-dir", nnef::Packaging::folder, "A new or empty folder");
  }

  void add_checks() {
    app_.option_defaults()->group("Checks");
    add_path("--assert-output-bundle", arguments_.expected_bundle,
             "An .npz with the expected outputs");
    app_.add_flag("--allow-missing-outputs", arguments_.allows_missing_outputs,
                  "Pass over those that it lacks");
    add_list(app_, "--assert-output,--assert-output-fact", arguments_.expected_outputs,
             "[NAME:]SIZES,TYPE", "As for -i, with or without values");
    app_.add_option("--assert-output-count", arguments_.expected_output_count,
                    "How many outputs it has")
        ->type_name("N")
        ->check(number_between(0, INT32_MAX));
    add_list(app_, "--assert-op-count", counts_, "OPERATOR N", "How often dump lists that operator")
        ->type_size(2);
    CLI::Option* level = add_choice<size_t>(
        app_, "--approx", level_, {Tolerance::level_names.begin(), Tolerance::level_names.end()},
        "close by default; for compare, what rounding explains");
    app_.add_option("--approx-custom", custom_, "Absolute, relative, and the share of outliers")
        ->type_name("A,R,O")
        ->delimiter(',')
        ->expected(3)
        ->allow_extra_args(false)
        ->excludes(level);
  }

  void settle() {
    for (const std::string& setting : settings_) {
      const auto [name, value] = split_setting(setting, "--set SYMBOL=N");
      arguments_.load.symbols[name] = number_of<int64_t>(value, "a whole number for " + name);
    }
    for (const std::string& setting : ranges_) {
      constexpr std::string_view form = "--random-range NAME=A..B";
      const auto [name, range] = split_setting(setting, form);
      const size_t dots = range.find("..");
      require(dots != range.npos, "expected {}, found '{}'", form, setting);
      arguments_.inputs.random_ranges[name] = {number_of<double>(range.substr(0, dots), form),
                                               number_of<double>(range.substr(dots + 2), form)};
    }
    for (size_t index = 0; index + 1 < counts_.size(); index += 2) {
      arguments_.expected_operators.emplace_back(
          counts_[index], number_of<int64_t>(counts_[index + 1], "--assert-op-count OPERATOR N"));
    }
    if (level_) arguments_.tolerance = Tolerance::of_level(*level_);
    if (!custom_.empty()) arguments_.tolerance = {custom_[0], custom_[1], custom_[2]};
    arguments_.inputs.allows_random |= arguments_.input_bundle.empty();
    arguments_.profiles |= !arguments_.trace.empty();
    const bool needs_dump =
        arguments_.profiles || arguments_.shows_cost || arguments_.listing == Listing::graphviz;
    require(arguments_.command == Command::dump || !needs_dump,
            "--cost, --profile, --trace and --dot are for dump");
    for (const auto& [path, packaging] : arguments_.saved_models) {
      require(path != standard_output_path || arguments_.only_saves(),
              "standard output cannot take both the archive and a report");
    }
  }

  CLI::App app_{"Shows, runs, times and checks a model.", "tamis"};
  ModelArguments arguments_;
  Words settings_;
  Words ranges_;
  Words counts_;
  std::optional<size_t> level_;
  std::vector<double> custom_;
};

}  // namespace

bool ModelArguments::only_saves() const {
  const bool reports = command != Command::dump || shows_cost || profiles ||
                       listing == Listing::json || listing == Listing::graphviz ||
                       !saved_outputs.empty();
  const bool checks = !expected_bundle.empty() || !expected_outputs.empty() ||
                      expected_output_count || !expected_operators.empty();
  return !saved_models.empty() && !reports && !checks;
}

void with_model_grammar(FunctionRef<void(const CLI::App&)> use) { use(ModelParser().grammar()); }

bool names_a_model(std::span<const char* const> words) {
  if (words.size() < 2 || is_command(words[1])) return false;
  // Otherwise they may be a user's text, which no error may repeat.
  std::error_code ignored;
  return std::filesystem::exists(words[1], ignored) ||
         std::ranges::any_of(words.subspan(1), [&](std::string_view word) {
           return is_model_command(word) || has_model_extension(word);
         });
}

std::optional<ModelArguments> parse_model_arguments(int count, const char* const* words) {
  return ModelParser().parse(count, words);
}

}  // namespace tamis::cli
