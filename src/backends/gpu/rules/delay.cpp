#include "ops/delay.h"

#include "backends/gpu/rules/rules.h"

namespace tamis::gpu {
namespace {

/// Joins the copies that go on where the last has ended, as those of whole sequences do.
class Copies {
 public:
  explicit Copies(CommandQueue& queue) : queue_(queue) {}

  void add(std::byte* target, const std::byte* source, size_t bytes) {
    if (target != target_ + bytes_ || source != source_ + bytes_) {
      flush();
      target_ = target;
      source_ = source;
    }
    bytes_ += bytes;
  }
  void flush() { queue_.add(Copy{target_, source_, std::exchange(bytes_, 0)}); }

 private:
  CommandQueue& queue_;
  std::byte* target_ = nullptr;
  const std::byte* source_ = nullptr;
  size_t bytes_ = 0;
};

/// A sequence's history is the rows just before those that arrive.
void run_delay(const Pass& pass, const Timeline& timeline,
               const std::shared_ptr<const Device>& device) {
  const int64_t row_bytes = pass.given(0).row_bytes();
  Copies copies(pass.queue);
  for (size_t sequence = 0; const auto& [state, tokens, last] : pass.call.chunks) {
    const Segment& arriving = pass.given(0).segments[sequence];
    const Segment& leaving = pass.result().segments[sequence++];
    state->device_histories.resize(state->histories.size());
    const Memory history =
        state->device_histories.empty() ? Memory() : state->device_histories[pass.call.history];
    require(std::cmp_equal((arriving.position - leaving.position) * row_bytes, history.size()),
            "a sequence's state belongs to another model");
    const auto copy = [&](int64_t first, int64_t end, std::byte* target) {
      const int64_t seam = std::clamp(arriving.position, first, end);
      if (first < seam) {
        pass.queue.add(Copy{target, history.data() + (first - leaving.position) * row_bytes,
                            static_cast<size_t>((seam - first) * row_bytes)});
      }
      if (seam == end) return;
      copies.add(target + (seam - first) * row_bytes,
                 pass.input<std::byte>(0) + (arriving.row + seam - arriving.position) * row_bytes,
                 (end - seam) * row_bytes);
    };
    copy(leaving.position, leaving.end_position(),
         pass.output<std::byte>() + leaving.row * row_bytes);
    if (history.size() > 0) pass.queue.keep(history);
    if (last) continue;
    const int64_t first = timeline.resumption(state->position + tokens);
    Memory& next = state->device_histories[pass.call.history];
    next = Memory((arriving.end_position() - first) * row_bytes, device);
    // Two allocations may lie side by side, and still no copy may span them.
    copies.flush();
    copy(first, arriving.end_position(), next.data());
    copies.flush();
  }
  copies.flush();
}

bool takes_delay(const Site& site) {
  const auto& delay = site.as<ops::Delay>();
  const bool is_pulsed = delay.rows.symbol()->length != nullptr;
  return delay.axis == 0 && !is_pulsed;
}

Work lower_delay(Lowering& lowering) {
  return [timeline = lowering.as<ops::Delay>().timeline(),
          device = lowering.device()](const Pass& pass) { run_delay(pass, timeline, device); };
}

}  // namespace

const Rule delay_rule = {takes_delay, lower_delay};

}  // namespace tamis::gpu
