#pragma once

// What the parsers of arguments share.

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "privacy/policy/names.h"

namespace tamis::cli {

using Words = std::vector<std::string>;

/// An option or an argument that takes one of `names`, and sets `target` to the enumerator in that
/// place.
template <typename Enumeration, typename Target = Enumeration>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Target& target,
                        const std::vector<std::string_view>& names, const std::string& help) {
  const auto set = [flag, &target, names](const std::string& name) {
    target = static_cast<Enumeration>(
        choose(CLI::detail::to_lower(flag.substr(flag.find_first_not_of('-'))), name, names));
  };
  return app.add_option_function<std::string>(flag, set, help)
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

inline CLI::Option* add_list(CLI::App& app, const std::string& flag, Words& words,
                             const std::string& value, const std::string& help) {
  return app.add_option(flag, words, help)->type_name(value)->allow_extra_args(false);
}

/// Unlike the library's, it does not repeat the value, which may be a misplaced text.
template <typename Number>
CLI::Validator number_between(Number least, Number most) {
  const auto complaint = [least, most](const std::string& text) -> std::string {
    try {
      number_in(text, least, most);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  };
  return {complaint, ""};
}

inline CLI::Validator counts_up_to(int most) { return number_between(1, most); }

inline constexpr const char* standard_input_path = "/dev/stdin";
inline constexpr const char* standard_output_path = "/dev/stdout";

/// For a path that may be `-`. Any other refuses it.
inline auto dash_means(const char* path) {
  return [path](const std::string& given) { return given == "-" ? path : given; };
}

/// With their dashes.
inline Words names_of(const CLI::Option& option) {
  Words names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

/// The one that `word` names, with its dashes; or null.
inline const CLI::Option* flag_named(const CLI::App& app, const std::string& word) {
  const auto named = app.get_options(
      [&](const CLI::Option* option) { return std::ranges::count(names_of(*option), word) > 0; });
  return named.empty() ? nullptr : named[0];
}

/// Shows an option's value, without the list of options that it excludes.
struct HelpFormatter : CLI::Formatter {
  HelpFormatter() {
    column_width(36);
    label("SUBCOMMAND", "COMMAND");
  }
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    return is_positional ? option->get_name(true)
                         : fmt::format("{}", fmt::join(names_of(*option), ", "));
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() == 0 || option->get_positional() ? ""
                                                                    : " " + option->get_type_name();
  }
};

}  // namespace tamis::cli
