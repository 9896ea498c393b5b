#pragma once

// The scripts in shells/ know nothing of the commands: for each Tab they ask the program, which
// reads its parsers' own tables.

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace tamis::cli {

enum class Shell { bash, zsh, fish };
inline constexpr std::array<std::string_view, 3> shell_names = {"bash", "zsh", "fish"};
/// The scripts' first argument.
inline constexpr std::string_view completion_request = "__complete";

bool print_completion_script(Shell shell);

/// `words` follow the program's name, and the last is being typed. The first line is `files` if
/// the shell should offer those too, or else `words`. Each further one is a word, a tab and its
/// help.
void print_candidates(std::vector<std::string> words);

}  // namespace tamis::cli
