#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/dimension.h"
#include "runtime/device.h"

namespace tamis {

/// All that a sequence carries from one pass to the next. A copy is a fork.
struct StreamState {
  static constexpr int64_t page_positions = 64;

  /// Gives the next positions pages that are this state's alone.
  void make_room(int64_t tokens, size_t page_bytes, const std::shared_ptr<const Device>& device);
  /// Goes back to an earlier position. That cannot be done with histories.
  void truncate(int64_t earlier);
  void forget() {
    histories.clear();
    device_histories.clear();
    pages.clear();
  }

  int64_t position = 0;  ///< How many tokens have gone in.
  bool ended = false;
  /// The rows that each delay of the plan holds back. Empty until a chunk is not the last.
  std::vector<std::vector<std::byte>> histories;
  /// The same for the delays that run on a device. They are replaced, and never changed.
  std::vector<Memory> device_histories;
  /// The keys and values that the plan's attention keeps, for all layers together. Forks share a
  /// page until one writes to it.
  std::vector<std::shared_ptr<const Memory>> pages;
};

/// One sequence's share of a pass.
struct Chunk {
  StreamState* state;
  int64_t tokens;
  bool last;

  /// The positions that this chunk has on that symbol's timeline, laid from `row` on.
  Segment segment(const Symbol& symbol, int64_t row) const;
  /// The symbol's value, in a pass of this chunk alone.
  int64_t value_of(const Symbol& symbol) const;
};

}  // namespace tamis
