#include "runtime/stream_state.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace tamis {

void StreamState::make_room(int64_t tokens, size_t page_bytes,
                            const std::shared_ptr<const Device>& device) {
  if (page_bytes == 0 || tokens == 0) return;
  require(std::ssize(pages) == divide_up(position, page_positions) &&
              (pages.empty() || pages.back()->size() == page_bytes),
          "a sequence's state belongs to another model");
  if (position % page_positions != 0) {
    // Taking a reference, unlike counting them, orders this after the reads of those who let go.
    const std::shared_ptr<const Memory> open = pages.back();
    if (open.use_count() > 2) {
      const auto own = std::make_shared<const Memory>(page_bytes, device);
      open->copy_to(own->data());
      pages.back() = own;
    }
  }
  const int64_t count = divide_up(position + tokens, page_positions);
  if (!device) require_memory(count * page_bytes);
  while (std::ssize(pages) < count)
    pages.push_back(std::make_shared<const Memory>(page_bytes, device));
}

void StreamState::truncate(int64_t earlier) {
  require(earlier >= 0 && earlier <= position && histories.empty() && !ended,
          "the sequence cannot go back to position {}", earlier);
  position = earlier;
  pages.resize(std::min<size_t>(pages.size(), divide_up(position, page_positions)));
}

Segment Chunk::segment(const Symbol& symbol, int64_t row) const {
  const int64_t arrived = state->position + tokens;
  const int64_t begin = symbol.timeline->resumption(state->position);
  int64_t end = last ? arrived : symbol.timeline->settled(arrived);
  if (last && symbol.length) end = symbol.length->evaluate([&](const Symbol&) { return arrived; });
  return {row, begin, std::max<int64_t>(end - begin, 0)};
}

int64_t Chunk::value_of(const Symbol& symbol) const {
  switch (symbol.reading) {
    case Symbol::Reading::rows: return segment(symbol, 0).count;
    case Symbol::Reading::lead: return symbol.timeline->lead(state->position);
    default: return last ? state->position + tokens : -1;
  }
}

}  // namespace tamis
