#pragma once

#include <filesystem>
#include <vector>

#include "base/file.h"

namespace tamis {

/// A hidden folder, whose files become the target's when they are complete. A target that exists
/// must be empty, and stays the same folder, since it may be private, mounted, or where the user
/// stands.
class DraftFolder {
 public:
  explicit DraftFolder(const std::filesystem::path& path);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder() { discard(); }

  /// The first file is the last to appear, so it tells that all are there.
  File add(const std::string& name);
  void commit();

 private:
  void discard() const;
  void move(const std::filesystem::path& from, const std::filesystem::path& to) const;

  std::string name_;
  std::filesystem::path target_;
  bool is_new_;
  std::filesystem::path draft_;
  int lock_ = -1;
  std::vector<std::string> files_;
};

}  // namespace tamis
