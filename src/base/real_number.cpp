#include "base/real_number.h"

#include <charconv>
#include <cmath>
#include <string>

namespace tamis {

std::optional<double> read_real(std::string_view text) {
#if defined(__EMSCRIPTEN__)
  // Its `from_chars` reads only integers, and its one locale is C's.
  if (text.empty() || text[0] == '+' || text.find_first_of(" \t\n\v\f\rxX") != text.npos)
    return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double number = std::strtod(terminated.c_str(), &end);
  const bool is_in_range = errno == 0 || std::fpclassify(number) == FP_SUBNORMAL;
  if (is_in_range && end == terminated.c_str() + text.size()) return number;
#else
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end()) return number;
#endif
  return std::nullopt;
}

}  // namespace tamis
