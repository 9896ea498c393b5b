#pragma once

#include "cli/arguments.h"

namespace tamis::cli {

/// Those of the data set and of the scores.
void add_eval_flags(CLI::App& app, Arguments& arguments);

}  // namespace tamis::cli
