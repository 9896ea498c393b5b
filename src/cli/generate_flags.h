#pragma once

#include "cli/arguments.h"

namespace tamis::cli {

void add_generate_flags(CLI::App& app, Arguments& arguments);
void add_chat_flags(CLI::App& app, Arguments& arguments);

}  // namespace tamis::cli
