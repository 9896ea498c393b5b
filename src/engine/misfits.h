#pragma once

// What people name as a model by mistake, and what to tell them.

#include <filesystem>
#include <string_view>

namespace tamis {

bool has_model_extension(std::string_view name);

/// Fails on a folder without a `config.json`, and names the model within it if there is one.
void expect_checkpoint(const std::filesystem::path& folder);

/// Fails on a file that is missing, or of a known kind that no reader takes.
void refuse_other_kinds(const std::filesystem::path& file);

}  // namespace tamis
