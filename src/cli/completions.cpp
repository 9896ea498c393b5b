#include "cli/completions.h"

#include "cli/model_arguments.h"
#include "cli/options.h"

namespace tamis::cli {
namespace {

constexpr std::string_view scripts[] = {
#include "embedded/tamis.bash.inc"
    ,
#include "embedded/tamis.zsh.inc"
    ,
#include "embedded/tamis.fish.inc"
};

/// What may stand in the place of the word that is being typed.
class Candidates {
 public:
  explicit Candidates(std::string typed) : typed_(std::move(typed)) {}

  void add_files() { has_files_ = true; }

  void add_commands(const CLI::App& app) {
    for (const CLI::App* command : app.get_subcommands({}))
      add(command->get_name(), command->get_description());
  }

  /// `before` are the words between the command and the one that is being typed.
  void add_arguments(const CLI::App& app, const Words& before) {
    if (std::ranges::count(before, "--") > 0) return add_positionals(app);
    if (const CLI::Option* flag = flag_awaiting_value(app, before)) return add_values(*flag, "");
    if (const size_t sign = typed_.find('='); sign != typed_.npos) {
      const CLI::Option* flag = flag_named(app, typed_.substr(0, sign));
      if (flag != nullptr) add_values(*flag, typed_.substr(0, sign + 1));
    } else if (typed_.starts_with('-')) {
      add_flags(app);
    } else if (app.get_fallthrough()) {
      add_model_or_command(app, before);
    } else {
      add_positionals(app);
      if (!has_files_ && lines_.empty()) add_flags(app);
    }
  }

  void print() const { fmt::print("{}\n{}", has_files_ ? "files" : "words", lines_); }

 private:
  static const CLI::Option* flag_awaiting_value(const CLI::App& app, const Words& before) {
    for (size_t back = 1; back <= before.size(); ++back) {
      const CLI::Option* flag = flag_named(app, before[before.size() - back]);
      if (flag == nullptr) continue;
      const bool awaits =
          flag->get_expected_min() > 0 && std::cmp_less_equal(back, flag->get_type_size());
      return awaits ? flag : nullptr;
    }
    return nullptr;
  }

  void add(const std::string& word, const std::string& help) {
    if (word.starts_with(typed_)) lines_ += fmt::format("{}\t{}\n", word, help);
  }

  void add_flags(const CLI::App& app) {
    for (const CLI::Option* option : app.get_options()) {
      if (option->get_group().empty()) continue;
      for (const std::string& name : option->get_lnames())
        add("--" + name, option->get_description());
    }
  }

  /// From the value as the help shows it, such as `FILE`, `none|ngram|MODEL` or
  /// `[LABEL=]mask|keep`.
  void add_values(const CLI::Option& option, std::string prefix) {
    std::string value = option.get_type_name();
    if (value.starts_with('[')) {
      value.erase(0, value.find(']') + 1);
      prefix = typed_.substr(0, typed_.find_last_of("=,") + 1);
    }
    for (const std::string& choice : CLI::detail::split(value, '|')) {
      if (choice == "FILE" || choice == "PATH" || choice == "DIR" || choice == "MODEL") add_files();
      if (!choice.empty() && choice == CLI::detail::to_lower(choice)) add(prefix + choice, "");
    }
  }

  void add_positionals(const CLI::App& app) {
    for (const CLI::Option* option : app.get_options()) {
      if (option->get_positional()) add_values(*option, "");
    }
  }

  void add_model_or_command(const CLI::App& app, const Words& before) {
    bool has_model = false;
    for (auto word = before.begin(); word != before.end(); ++word) {
      if (word->starts_with('-') || flag_awaiting_value(app, {before.begin(), word}) != nullptr)
        continue;
      if (has_model) return add_flags(app);
      has_model = true;
    }
    has_model ? add_commands(app) : add_files();
  }

  std::string typed_;
  bool has_files_ = false;
  std::string lines_;
};

}  // namespace

bool print_completion_script(Shell shell) {
  fmt::print("{}", scripts[static_cast<size_t>(shell)]);
  return true;
}

void print_candidates(Words words) {
  const bool is_flag = words.back().starts_with('-');
  Candidates candidates(std::move(words.back()));
  words.pop_back();
  if (words.empty() || words[0] == "help") {
    with_command_grammar([&](const CLI::App& app) {
      is_flag ? candidates.add_arguments(app, {}) : candidates.add_commands(app);
    });
    if (words.empty() && !is_flag) candidates.add_files();
  } else if (is_command(words[0])) {
    with_command_grammar([&](const CLI::App& app) {
      candidates.add_arguments(*app.get_subcommand(words[0]), {words.begin() + 1, words.end()});
    });
  } else {
    with_model_grammar([&](const CLI::App& app) { candidates.add_arguments(app, words); });
  }
  candidates.print();
}

}  // namespace tamis::cli
