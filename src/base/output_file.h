#pragma once

#include <filesystem>

#include "base/file.h"

namespace tamis {

/// A file that appears whole at `commit`, or not at all. Until then it has no name where the file
/// system allows that, so that even a killed process leaves nothing behind.
class OutputFile {
 public:
  /// Follows a symbolic link. A device or a pipe is written directly.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  File& file() { return file_; }
  void commit();

 private:
  File create(const std::filesystem::path& path);

  std::filesystem::path target_;
  std::filesystem::path draft_;  // Empty if there is nothing to rename.
  bool is_named_ = false;
  bool replaces_ = false;
  File file_;
};

}  // namespace tamis
