#pragma once

#include <array>
#include <string_view>

namespace tamis {

/// How much accuracy a back end may trade for speed. A precision is defined by how far its results
/// may depart from `exact`, not by its arithmetic.
enum class Precision { exact, balanced, fast };

inline constexpr std::array<std::string_view, 3> precision_names = {"exact", "balanced", "fast"};

inline std::string_view name_of(Precision precision) {
  return precision_names.at(static_cast<size_t>(precision));
}

/// The kinds of product for which a precision chooses an arithmetic.
enum class Workload { dense, experts, attention };

}  // namespace tamis
