#include "cli/arguments.h"

#include <fmt/format.h>

#include "base/environment.h"
#include "cli/completions.h"
#include "cli/eval_flags.h"
#include "cli/generate_flags.h"
#include "cli/mistakes.h"
#include "cli/options.h"
#include "cli/policy_flags.h"
#include "cli/variables.h"
#include "privacy/policy/names.h"
#include "privacy/policy/text_file.h"

namespace tamis::cli {
namespace {

/// In a form that the parser takes: `help NAME`, and `-f` with several files, as a glob gives them.
Words respelt(const Words& words) {
  if (!words.empty() && words[0] == "help")
    return words.size() > 1 ? Words{words[1], "--help"} : Words{"--help"};
  const auto takes_file = [](const std::string& word) { return word == "-f" || word == "--file"; };
  Words result;
  for (const std::string& word : words) {
    std::error_code ignored;
    if (result.size() > 2 && takes_file(result.end()[-2]) && !word.starts_with('-') &&
        std::filesystem::exists(word, ignored)) {
      result.emplace_back("-f");
    }
    result.push_back(word);
  }
  return result;
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("-V,--version", "tamis " TAMIS_VERSION, "Print the version");
    app_.set_help_flag("-h,--help", "Print this help");
    app_.require_subcommand(0, 1);
    app_.formatter(std::make_shared<HelpFormatter>());

    CLI::App& redact = add_command(Command::redact);
    add_input(redact);
    add_redact_output(redact);
    add_detection(redact);

    CLI::App& detect = add_command(Command::detect);
    add_input(detect);
    add_offsets(detect);
    add_detection(detect);

    CLI::App& restore = add_command(Command::restore);
    add_input(restore);
    restore.add_option("--map", arguments_.map, "The map that redact wrote")->type_name("FILE");
    add_key(restore);

    CLI::App& serve = add_command(Command::serve);
    serve.option_defaults()->group("Service");
    add_variables(serve, service_variables(arguments_.service));
    add_key(serve);
    serve.option_defaults()->group("Coalescing");
    add_variables(serve, coalescing_variables(arguments_));
    add_policy(serve);
    add_model(serve);
    serve.option_defaults()->group("Language models");
    add_variables(serve, language_variables(arguments_.service));

    CLI::App& eval = add_command(Command::eval);
    add_eval_flags(eval, arguments_);
    add_detection(eval);

    add_generate_flags(add_command(Command::generate), arguments_);
    add_chat_flags(add_command(Command::chat), arguments_);

    add_command(Command::pull)
        .add_option("HUB_ID", arguments_.detector.model,
                    "OWNER/NAME[/FILE][@REVISION]; openai/privacy-filter by default");
    add_choice<KernelsAction>(
        add_command(Command::kernels), "ACTION", arguments_.kernels_action, {"bench", "calibrate"},
        "bench times the kernels; calibrate fits their cost model to this CPU");
    add_command(Command::list_ops);
    add_choice<Shell>(add_command(Command::completions), "SHELL", arguments_.shell,
                      {shell_names.begin(), shell_names.end()}, "bash, zsh or fish")
        ->required();
    app_.footer(overview);
  }

  const CLI::App& grammar() const { return app_; }

  std::optional<Arguments> parse(int count, const char* const* words) {
    try {
      parse_words(app_, respelt({words + 1, words + count}));
      require(!app_.get_subcommands().empty(), "name a command; `tamis --help` lists them");
      settle_variables();
      settle_input();
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return std::nullopt;
    } catch (const std::runtime_error& error) {
      throw UsageError(error.what());
    }
    settle_model();
    arguments_.policy = make_policy(policy_, arguments_.settings_files);
    return std::move(arguments_);
  }

 private:
  CLI::App& add_command(Command command) {
    const CommandEntry& entry = *std::ranges::find(commands, command, &CommandEntry::command);
    CLI::App& app = *app_.add_subcommand(entry.name, entry.help)->group("Commands");
    app.footer(entry.examples);
    app.preparse_callback([this, command](size_t) { arguments_.command = command; });
    return app;
  }

  void add_input(CLI::App& app) {
    InputOptions& input = arguments_.input;
    app.option_defaults()->group("Input and output");
    CLI::Option* text = app.add_option_function<std::string>(
        "TEXT", [this](const std::string& given) { arguments_.text = given; },
        "The text itself; a file needs -f. With neither, standard input is read");
    app.add_option("-f,--file,--text-file", arguments_.files,
                   "Files or folders; - is standard input")
        ->type_name("PATH")
        ->transform(dash_means(standard_input_path))
        ->allow_extra_args(false)
        ->excludes(text);
    app.add_option("-o,--output", arguments_.output, "A file; or a folder, for several files")
        ->type_name("PATH")
        ->transform(dash_means(""));
    CLI::Option* format = add_choice<FormatKind>(app, "--input-format", input.kind,
                                                 {format_names().begin(), format_names().end()},
                                                 "By default, what the extension says");
    CLI::Option* field = add_list(app, "--field", input.format.fields, "NAME",
                                  "Only this key, path or column; may be repeated");
    CLI::Option* skip = add_list(app, "--skip-field", input.format.skipped_fields, "NAME",
                                 "Not this key, path or column");
    app.add_flag("--jsonl", input.format.text_records,
                 "Each line is JSON, and its `text` is an input")
        ->excludes(format, field, skip);
    app.add_option("--encoding", input.encoding, "Such as windows-1252 or shift_jis")
        ->type_name("NAME");
    app.add_flag("--follow", input.follows,
                 "Print complete lines without waiting for more, as for tail -f");
  }

  void add_offsets(CLI::App& app) {
    add_choice<OffsetUnit>(app, "--offsets", arguments_.offsets,
                           {offset_unit_names.begin(), offset_unit_names.end()},
                           "What offsets count; code points by default");
  }

  void add_key(CLI::App& app) {
    app.add_option("--key-file", arguments_.key_file,
                   "The key for hash and encrypt; or set TAMIS_KEY")
        ->type_name("FILE");
  }

  void add_redact_output(CLI::App& app) {
    app.add_option("--map", arguments_.map, "Number the placeholders, and save their values here")
        ->type_name("FILE");
    add_key(app);
    CLI::Option* format =
        add_choice<bool>(app, "--format", prints_json_, {"text", "json"},
                         "json lists the findings too, as OpenAI's opf command does");
    app.add_flag("--review", reviews_, "On a terminal: show in colour what would be masked")
        ->excludes(format, "--output", "--map");
    app.add_flag("--include-original", arguments_.includes_original,
                 "Let --format json repeat the original text");
    app.add_option("--json-indent", arguments_.json_indent,
                   "For --format json; 2 by default, and -1 for one line")
        ->type_name("N")
        ->check(number_between(-1, 16));
    add_offsets(app);
    app.add_flag("--stats", arguments_.prints_stats,
                 "Say how many tokens the model read, and how fast");
    // opf's, which ask for what Tamis always does.
    app.add_flag("--discard-overlapping-predicted-spans,--no-print-color-coded-text")->group("");
  }

  void add_detection(CLI::App& app) {
    const std::vector<CLI::Option*> rules = add_policy(app);
    CLI::Option* raw =
        app.add_flag("--raw", arguments_.raw, "Only the model's own spans: no rules and no policy");
    for (CLI::Option* rule : rules) rule->excludes(raw);
    add_model(app);
  }

  /// Returns the options that need the rules.
  std::vector<CLI::Option*> add_policy(CLI::App& app) {
    app.option_defaults()->group("Policy");
    std::vector<CLI::Option*> rules = {
        app.add_option("--policy", policy_.file, "A JSON file; flags are laid over it")
            ->type_name("FILE")};
    for (const auto& [flag, value, key, help] : policy_flags()) {
      CLI::Option* option = add_list(app, flag, policy_.settings[key], value, help);
      if (std::string_view(key) != "output_mode") rules.push_back(option);
    }
    rules.push_back(add_list(app, "--allow-file", policy_.allow_files, "FILE",
                             "Values to leave alone, one a line"));
    rules.push_back(add_list(app, "--deny-file", policy_.deny_files, "[LABEL=]FILE",
                             "Words to mask always, one a line"));
    return rules;
  }

  void add_variables(CLI::App& app, const std::vector<Variable>& variables) {
    for (const Variable& variable : variables) {
      const std::string help = fmt::format("{} [{}]", variable.help, variable.name);
      CLI::Option* option = variable.value == nullptr
                                ? app.add_flag(variable.flag, help)
                                : app.add_option(variable.flag, help)->type_name(variable.value);
      variables_.emplace_back(&app, option, variable);
    }
  }

  void add_model(CLI::App& app) {
    DetectorOptions& detector = arguments_.detector;
    app.option_defaults()->group("Model");
    std::vector<Variable> variables = model_variables(detector);
    // A language model has another default.
    auto& set = std::ranges::find(variables, std::string_view("--precision"), &Variable::flag)->set;
    set = [this, set](const std::string& text) {
      set(text);
      arguments_.service.language.decoder.compile.precision = arguments_.detector.engine.precision;
    };
    add_variables(app, variables);
    app.add_option("--n-ctx", detector.window_tokens,
                   "Cut the text into separate windows of this many tokens")
        ->type_name("N")
        ->check(counts_up_to(INT32_MAX));
    app.add_option("--viterbi-calibration-path", detector.calibration,
                   "Transition biases, instead of the model's own")
        ->type_name("FILE");
    app.add_flag("--trim-whitespace,!--no-trim-whitespace", detector.trims_whitespace,
                 "Take spaces off the model's spans; on by default");
  }

  void settle_variables() {
    for (const auto& [app, option, variable] : variables_) {
      if (!app->parsed()) continue;
      if (option->count() > 0) {
        with_context(option->get_name(), [&] { variable.set(option->results().back()); });
      } else if (const char* value = std::getenv(variable.name)) {
        // An empty one is unset; but a secret that failed to arrive must not open the service.
        const bool guards = std::string_view(variable.name).starts_with("PF_API_KEYS");
        if (*value != '\0' || guards) with_context(variable.name, [&] { variable.set(value); });
      }
    }
    check_service(arguments_.service);
  }

  void settle_input() {
    if (arguments_.command == Command::detect) arguments_.report = Report::spans;
    if (prints_json_) arguments_.report = Report::opf_json;
    if (reviews_) arguments_.report = Report::review;
    // It prints the original text.
    require(!reviews_ || File::standard_output().is_terminal(), "--review needs a terminal");

    InputOptions& input = arguments_.input;
    input.splits_records =
        input.format.text_records && (prints_json_ || arguments_.report == Report::spans);
    if (arguments_.command != Command::eval && arguments_.files.size() == 1 &&
        arguments_.files[0] == standard_input_path) {
      arguments_.files.clear();
    }
    if (!arguments_.text && arguments_.files.empty() && File::standard_input().is_terminal()) {
      input.follows = true;
    }
  }

  void settle_model() {
    arguments_.eval.scoring.trims_whitespace = arguments_.detector.trims_whitespace;
    if (arguments_.detector.calibration) {
      arguments_.settings_files.push_back(*arguments_.detector.calibration);
    }
    std::string& model = arguments_.detector.model;
    if (model.empty() && arguments_.command != Command::pull) {
      model = environment_variable("OPF_CHECKPOINT").value_or("");
    }
  }

  CLI::App app_{"Tamis removes personal data from text and files, and runs neural networks.",
                "tamis"};
  Arguments arguments_{};
  bool prints_json_ = false;
  bool reviews_ = false;
  PolicyWords policy_;
  std::vector<std::tuple<CLI::App*, CLI::Option*, Variable>> variables_;
};

}  // namespace

void with_command_grammar(FunctionRef<void(const CLI::App&)> use) { use(Parser().grammar()); }

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  return Parser().parse(count, words);
}

}  // namespace tamis::cli
