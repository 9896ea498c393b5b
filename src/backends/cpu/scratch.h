#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/arithmetic.h"
#include "base/buffer.h"

namespace tamis::cpu {

/// Cuts a kernel's scratch into arrays. Without memory it only measures, so that one piece of code
/// both declares the scratch and uses it.
class Scratch {
 public:
  explicit Scratch(std::byte* memory = nullptr) : memory_(memory) {}

  template <typename Element>
  Element* take(int64_t count) {
    std::byte* array = memory_ != nullptr ? memory_ + used_ : nullptr;
    used_ += round_up<uint64_t>(count * sizeof(Element), cache_line);
    return reinterpret_cast<Element*>(array);
  }

  /// What a `size_t` cannot hold must not wrap round to something that can be allocated.
  size_t used() const { return std::min<uint64_t>(used_, PTRDIFF_MAX); }

 private:
  std::byte* memory_;
  uint64_t used_ = 0;
};

/// The bytes that constructing a `Layout` from a `Scratch` and `arguments` takes.
template <typename Layout, typename... Arguments>
size_t measure(const Arguments&... arguments) {
  Scratch scratch;
  const Layout layout(scratch, arguments...);
  return scratch.used();
}

}  // namespace tamis::cpu
