#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/file.h"
#include "base/function_ref.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): it is zlib's.

namespace tamis::nnef {

inline constexpr std::string_view gzip_start = "\x1F\x8B";

/// What a gzip file holds, in order.
class GzipReader {
 public:
  explicit GzipReader(std::string_view file);

  /// False if the data ends first.
  bool fill(std::span<std::byte> target);

 private:
  [[maybe_unused]] std::string_view rest_;
  [[maybe_unused]] bool has_ended_ = false;
  std::shared_ptr<z_stream_s> stream_;
};

using WriteBytes = FunctionRef<void(std::string_view)>;

/// Compresses all that `produce` writes.
void write_gzip(const File& file, FunctionRef<void(WriteBytes)> produce);

}  // namespace tamis::nnef
