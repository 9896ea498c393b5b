#include "cli/mistakes.h"

#include "text/suggestions.h"

namespace tamis::cli {
namespace {

/// Up to `--`, and without what follows `=`.
Words flags_among(const Words& words) {
  Words flags;
  for (const std::string& word : std::span(words.begin(), std::ranges::find(words, "--"))) {
    const std::string flag = word.substr(0, word.find('='));
    const bool is_long = flag.starts_with("--") && is_name(flag.substr(2));
    if (is_long || (flag.starts_with('-') && is_name(flag.substr(1)))) flags.push_back(flag);
  }
  return flags;
}

/// The one whose flags apply. A model's commands have none of their own.
const CLI::App& command_in_use(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() || app.get_fallthrough() ? app : *chosen[0];
}

std::string describe_unknown_flag(const CLI::App& app, const std::string& flag) {
  const CLI::App& command = command_in_use(app);
  std::vector<std::string_view> owners;
  for (const CLI::App* other : app.get_subcommands({})) {
    if (flag_named(*other, flag) != nullptr) owners.push_back(other->get_name());
  }
  if (!owners.empty() && (&command == &app || flag_named(command, flag) != nullptr))
    return fmt::format("{} goes after the command, such as `tamis {}`", flag, owners[0]);
  if (!owners.empty())
    return fmt::format("{} is not for {}, but for {}", flag, command.get_name(),
                       in_words(owners, "and"));

  std::vector<std::string_view> known;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back(name);
  }
  const auto meant = likely_meant(flag.substr(flag.find_first_not_of('-')), known);
  if (meant) return fmt::format("unknown option {}: did you mean --{}?", flag, *meant);
  const std::string name = app.get_fallthrough() ? "dump "
                           : &command == &app    ? ""
                                                 : command.get_name() + " ";
  return fmt::format("unknown option {}; `tamis {}--help` lists them", flag, name);
}

std::string describe_stray_word(const CLI::App& app, const std::string& word) {
  if (!app.get_subcommands().empty()) {
    const CLI::App& command = command_in_use(app);
    if (app.get_fallthrough()) return "too many arguments: give one model, and then one command";
    return flag_named(command, "--stats") != nullptr || flag_named(command, "--file") != nullptr
               ? "too many arguments: quote the text, and put -- before it if it starts with a dash"
               : "too many arguments; `tamis " + command.get_name() + " --help` lists them";
  }
  std::vector<std::string_view> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word == "version") return "unknown command: did you mean --version?";
  return "unknown command: " + advice(word, names);
}

/// Nothing if the library's own message will do.
std::string describe_mistake(const CLI::App& app, const Words& words,
                             const CLI::ParseError& error) {
  const Words left = app.remaining(true);
  for (const std::string& flag : flags_among(left)) {
    if (flag.starts_with("--") || flag.size() == 2) return describe_unknown_flag(app, flag);
  }
  if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr)
    return describe_stray_word(app, left.empty() ? "" : left[0]);
  if (dynamic_cast<const CLI::ArgumentMismatch*>(&error) == nullptr) return "";

  const CLI::App& command = command_in_use(app);
  const CLI::Option* last = flag_named(command, words.back());
  if (last != nullptr && last->get_items_expected_min() > 0)
    return fmt::format("{} needs a value: {}", words.back(), last->get_type_name());
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_items_expected_max() == 1 && option->count() > 1 &&
        option->get_multi_option_policy() == CLI::MultiOptionPolicy::Throw)
      return option->get_name() + " is given more than once";
  }
  return "";
}

/// The library would read `-output` as `-o utput`.
void refuse_single_dashes(const CLI::App& app, const Words& words) {
  const auto named = app.get_subcommands([&](const CLI::App* command) {
    return !app.get_fallthrough() && !words.empty() && command->get_name() == words[0];
  });
  for (const std::string& flag : flags_among(words)) {
    require(flag_named(named.empty() ? app : *named[0], "-" + flag) == nullptr,
            "write -{}, with two dashes", flag);
  }
}

/// Those that take `-` for a standard stream have replaced it by now.
void refuse_dashes_as_paths(const CLI::App& command) {
  for (const CLI::Option* option : command.get_options()) {
    const std::string value = option->get_type_name();
    require(!(value.ends_with("FILE") || value == "PATH") ||
                std::ranges::count(option->results(), "-") == 0,
            "{} takes a path, and not - for a standard stream", option->get_name());
  }
}

}  // namespace

void parse_words(CLI::App& app, const Words& words) {
  refuse_single_dashes(app, words);
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success&) {
    throw;
  } catch (const CLI::ParseError& error) {
    const std::string description = describe_mistake(app, words, error);
    throw Error(description.empty() ? error.what() : description);
  }
  refuse_dashes_as_paths(command_in_use(app));
}

}  // namespace tamis::cli
