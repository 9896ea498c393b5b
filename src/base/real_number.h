#pragma once

#include <optional>
#include <string_view>

namespace tamis {

/// All of the text as a decimal number, in any locale; or nothing, also if it is out of range.
std::optional<double> read_real(std::string_view text);

}  // namespace tamis
