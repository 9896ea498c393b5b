#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace tamis::fuzz {

/// Stands for users' text in the seeds.
inline constexpr std::string_view marker = "Zanzibar";

/// Throws what is no `Error`.
void check_property(bool holds, std::string_view property);

/// Runs `action`, whose errors must not hold the marker.
void keeping_secrets(FunctionRef<void()> action);

/// Each line `=== NAME` begins another file. What comes before all of them is called `first`.
std::map<std::string, std::string_view> files_of(std::string_view input, const std::string& first);

/// Not 0, and the same for the same input.
unsigned seed_of(std::string_view input);

/// Hands the input over in short pieces.
void cut_at_random(std::string_view input, FunctionRef<void(std::string_view)> take);

/// For readers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  std::filesystem::path path() const;

 private:
  int descriptor_;
};

}  // namespace tamis::fuzz
