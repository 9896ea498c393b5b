#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

namespace tamis {

inline constexpr size_t cache_line = 64;
inline constexpr size_t huge_page = size_t{2} << 20;

/// Fails if the machine has less. The system might promise it, and then kill the process.
void require_memory(uint64_t bytes);

/// Uninitialised memory that starts on a cache line, and lies on huge pages when it is large.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(uint64_t size);

  std::byte* data() const { return memory_.get(); }
  size_t size() const { return size_; }
  std::span<std::byte> bytes() const { return {data(), size_}; }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  std::unique_ptr<std::byte, Free> memory_;
  size_t size_ = 0;
};

}  // namespace tamis
