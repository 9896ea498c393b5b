#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include "base/error.h"

namespace tamis {

/// A count of bytes as a `size_t`. Counts are reckoned in 64 bits, so on 32-bit machines one that
/// comes from a file would otherwise wrap round to something small.
size_t addressable(std::integral auto bytes) {
  require(std::in_range<std::ptrdiff_t>(bytes),
          "out of memory: {} bytes are more than a {}-bit program can hold", bytes,
          8 * sizeof(size_t));
  return static_cast<size_t>(bytes);
}

}  // namespace tamis
