#pragma once

#include <filesystem>
#include <string_view>

#include "base/function_ref.h"

namespace tamis {

/// A hidden file or folder that is renamed once it is complete. Its name follows from its target's,
/// and its writer holds a lock on it. So the next writer of that target finds what a killed one
/// left, without a search, and removes it.
struct HiddenDraft {
  /// `create` makes the entry unless it exists, and returns a new descriptor of it, or else -1 with
  /// `errno` set. So does this, and the lock lasts until the caller closes that descriptor.
  /// `undo` is shown an abandoned draft before that is removed.
  static HiddenDraft claim(
      const std::filesystem::path& folder, std::string_view target_name,
      FunctionRef<int(const char* path)> create,
      FunctionRef<void(const std::filesystem::path& draft)> undo =
          [](const std::filesystem::path&) {});

  std::filesystem::path path;
  int descriptor;
};

}  // namespace tamis
