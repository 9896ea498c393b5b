#include "cli/generate_flags.h"

#include "cli/options.h"

namespace tamis::cli {
namespace {

void add_settings(CLI::App& app, const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) {
    std::string flag = fmt::format("--{}", setting.name);
    std::ranges::replace(flag, '_', '-');
    const auto set = [flag, set = setting.set](const Words& values) {
      for (const std::string& value : values) with_context(flag, [&] { set(value); });
      return true;
    };
    if (setting.value == nullptr) {
      app.add_flag_callback(flag, [set] { set({"true"}); }, setting.help);
    } else {
      app.add_option(flag, set, setting.help)->type_name(setting.value)->take_all();
    }
  }
}

/// Returns the option for the text.
CLI::Option* add_shared_flags(CLI::App& app, Arguments& arguments, const std::string& text,
                              const std::string& help) {
  GenerateArguments& own = arguments.generate;
  app.option_defaults()->group("Model");
  add_settings(app, engine_settings(own.model));
  app.get_option("--model")->required();
  add_settings(app, language_model_settings(own.model));
  app.option_defaults()->group("Sampling");
  add_settings(app, generation_settings(own.options));

  app.option_defaults()->group("Input and output");
  add_choice<bool>(app, "--format", own.prints_json, {"text", "json"},
                   "json gives the tokens, why they ended, and their counts");
  add_settings(app, {{"logprobs", "N", "As JSON, with so many of the likeliest tokens",
                      [&](std::string_view count) {
                        own.options.log_probabilities = log_probability_count(count);
                      }}});
  app.add_flag("--stats", arguments.prints_stats, "Say how fast, and the drafts' acceptance rate");
  return app.add_option_function<std::string>(
      text, [&](const std::string& given) { arguments.text = given; }, help);
}

}  // namespace

void add_generate_flags(CLI::App& app, Arguments& arguments) {
  CLI::Option* prompt =
      add_shared_flags(app, arguments, "PROMPT",
                       "The text itself; a file needs -f. With neither, standard input is read");
  app.add_option("-f,--file", arguments.files, "The prompt's file")
      ->type_name("PATH")
      ->transform(dash_means(standard_input_path))
      ->expected(1)
      ->allow_extra_args(false)
      ->excludes(prompt);
  app.add_flag("!--no-special-tokens", arguments.generate.has_special_tokens,
               "Text that spells a special token stays text");
}

void add_chat_flags(CLI::App& app, Arguments& arguments) {
  add_shared_flags(app, arguments, "MESSAGE",
                   "One message. Without it, each line of standard input is one");
  app.add_option("--system", arguments.generate.system, "The system message")->type_name("TEXT");
}

}  // namespace tamis::cli
