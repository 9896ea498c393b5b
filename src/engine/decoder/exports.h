#pragma once

// Decoders that another program has exported, with inputs for their past.

#include "engine/engine.h"

namespace tamis {

/// What the files around an export say of it.
struct ExportSettings {
  explicit ExportSettings(const std::filesystem::path& folder);

  /// The graph has no limit of its own.
  int64_t context_length = any_size.most;
  /// 0 if they do not tell.
  int64_t head_size = 0;
};

/// Fixes the sizes of a past that do not grow. Exporters leave open the batch's, and some the
/// head's. It also asserts that the mask covers the past and the ids.
LoadOptions sizes_to_fix(const Graph& graph, const ExportSettings& settings);

}  // namespace tamis
