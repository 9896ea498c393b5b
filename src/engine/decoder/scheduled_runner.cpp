#include <deque>

#include "engine/decoder/runner.h"

namespace tamis {
namespace {

class ScheduledRunner final : public DecoderRunner {
 public:
  ScheduledRunner(const CompiledModel& compiled, BatchOptions batch)
      : scheduler_(compiled.start_session(), std::move(batch)) {
    page_bytes = compiled.plan->page_bytes;
    page_device = compiled.plan->page_device;
    bytes_per_token = static_cast<int64_t>(page_bytes) / StreamState::page_positions;
  }

  void run(std::span<const Job> jobs, const CancelCheck& is_cancelled) override {
    Scheduler::Caller caller(scheduler_, is_cancelled);
    std::deque<Scheduler::Sequence> sequences;
    for (const auto& [memory, push] : jobs) {
      // A pass may go on for others after this caller has left, so only full pages stay behind.
      StreamState kept = memory.state;
      kept.truncate(kept.position / StreamState::page_positions * StreamState::page_positions);
      const int64_t end = memory.state.position + std::ssize(push.ids);
      auto& sequence = sequences.emplace_back(caller, std::exchange(memory.state, std::move(kept)));
      // This lends the sequence the memory of the last logits.
      if (push.logits != nullptr) sequence.take(*push.logits);
      sequence.want_from(end - push.wanted);
      sequence.push(push.ids, false);
    }
    while (caller.advance()) {
    }
    std::vector<float> none;
    for (size_t index = 0; index < jobs.size(); ++index) {
      std::vector<float>* logits = jobs[index].push.logits;
      sequences[index].take(logits != nullptr ? *logits : none);
    }
    for (size_t index = 0; index < jobs.size(); ++index)
      jobs[index].memory.state = sequences[index].release();
  }

 private:
  Scheduler scheduler_;
};

}  // namespace

std::unique_ptr<DecoderRunner> scheduled_runner(const CompiledModel& compiled, BatchOptions batch) {
  // Each caller samples its token before it comes back, and a pass costs little more with it.
  batch.regrouping = std::max(batch.regrouping, 0.25);
  return std::make_unique<ScheduledRunner>(compiled, std::move(batch));
}

}  // namespace tamis
