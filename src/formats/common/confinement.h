#pragma once

#include <filesystem>
#include <string_view>

namespace tamis::formats {

/// Whether a model in that folder may read the file. Both paths are canonical.
bool belongs_to(const std::filesystem::path& path, const std::filesystem::path& folder);

/// The path of one of a model's files, which may be missing. Fails if it is a link that leads out.
std::filesystem::path file_in(const std::filesystem::path& folder, std::string_view name);

}  // namespace tamis::formats
