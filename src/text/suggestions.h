#pragma once

// What to tell someone who has written a name that does not exist.

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tamis {

/// The choice that `name` is a slip for, or a part of. Nothing if none is near.
std::optional<std::string_view> likely_meant(std::string_view name,
                                             std::span<const std::string_view> choices);

/// Such as `a, b or c`.
std::string in_words(std::span<const std::string_view> names, std::string_view conjunction);

/// Suggests that choice, or else lists them. It does not repeat the name.
std::string advice(std::string_view name, std::span<const std::string_view> choices);

}  // namespace tamis
