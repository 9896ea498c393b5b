#pragma once

#include "cli/options.h"

namespace tamis::cli {

/// Parses the words after the program's name. A mistake is an `Error` that says what to write
/// instead. It repeats no word but a flag, since the others may be the user's text.
void parse_words(CLI::App& app, const Words& words);

}  // namespace tamis::cli
