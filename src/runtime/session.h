#pragma once

#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "graph/bindings.h"
#include "runtime/plan.h"

namespace tamis {

/// The memory in which one thread at a time runs a plan. It only grows, so a pass that is no larger
/// than an earlier one allocates nothing for its values, but for strings, sequences, and those
/// whose sizes only their own node can tell. A pass of the same sizes as the last checks and
/// computes no shape again.
class Session {
 public:
  /// Returns that many bytes, aligned only for the element type, or null.
  using Placement = std::function<std::byte*(ValueId value, int64_t bytes)>;

  Session(std::shared_ptr<const Plan> plan, std::shared_ptr<ThreadPool> pool);
  Session(Session&&) = default;

  const Plan& plan() const { return *plan_; }
  /// A new session of the same plan, on the same threads.
  Session sibling() const { return {plan_, pool_}; }

  /// One forward pass. `chunks` says how the rows of ragged inputs divide into sequences, and their
  /// states advance. After a failure those states are unusable. Cancellation is checked before each
  /// node, and within loops. `place` may give an output the caller's memory instead of a slot.
  void run(std::span<const Tensor> inputs, std::span<const Chunk> chunks = {},
           const CancelCheck& is_cancelled = {}, Placement place = {});

  /// The same pass, one node a step, so that it can be paused or watched. What the arguments point
  /// to must last until it ends.
  void begin(std::span<const Tensor> inputs, std::span<const Chunk> chunks = {});
  /// Work for a device is only queued, until the host needs a result or it `waits`.
  void step(bool waits = false);
  bool is_in_pass() const { return is_in_pass_; }

  /// Valid until the next pass. It may be one of the inputs or constants, or a view of one.
  const RaggedTensor& output(size_t index) const;
  /// All of them, to outlast the pass.
  std::vector<Tensor> owned_outputs() const;
  /// Whether the pass runs another plan: see `Plan::detour_for`. Then only its outputs can be read.
  bool is_on_detour() const { return is_on_detour_; }
  /// After a step, its node's inputs and outputs are valid. Of one on a device, it is a copy.
  RaggedTensor value(ValueId value) const;
  const Bindings& bindings() const { return bindings_; }

  /// The time that each step of the plan has taken so far, in the passes that `step` has run.
  std::span<const std::chrono::nanoseconds> step_times() const { return step_times_; }

 private:
  /// Where an output of a step lies.
  struct Home {
    RaggedTensor* tensor;
    ValueId value;
    Memory* slot;
    bool is_on_device;
    bool may_be_lent;
    int64_t bytes = 0;
  };

  /// What the session keeps for one step of the plan.
  struct Stage {
    std::vector<const RaggedTensor*> inputs;
    std::vector<RaggedTensor*> outputs;
    std::vector<Home> homes;
    /// The version of the bindings for which the step was last checked and sized.
    uint64_t sized_for = 0;
    bool has_work = false;
    size_t scratch_bytes = 0;
    std::map<std::weak_ptr<const Graph>, std::unique_ptr<Session>, std::owner_less<>> bodies;
    std::vector<Tensor> passed;
    /// For a loop: its stacks, and twice what it carries, since a turn reads one and fills the
    /// other.
    std::vector<std::array<std::vector<std::byte>, 2>> results;
  };

  void start(std::span<const Tensor> inputs, std::span<const Chunk> chunks, const Bindings* outer,
             const CancelCheck* is_cancelled);
  bool lay_out_sequences(std::span<const Chunk> chunks);
  bool are_as_before(std::span<const Tensor> inputs) const;
  void bind(std::span<const Tensor> inputs);
  void attach_segments(ValueId value);
  void finish_pass();
  void end_pass();
  void perform(size_t index);
  std::byte* room_in(Memory& memory, uint64_t bytes, bool on_device = false);
  void size_outputs(const Plan::Step& step, Stage& stage);
  void run_kernel(const Plan::Step& step, Stage& stage);
  void run_self_sized(const Plan::Step& step, Stage& stage);
  void run_branch(const ops::If& choice, Stage& stage);
  void run_loop(const ops::Loop& loop, Stage& stage);
  const Session& run_body(const Body& body, std::span<const Tensor> inputs, Stage& stage);

  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<ThreadPool> pool_;
  std::vector<RaggedTensor> values_;
  std::vector<Memory> slots_;
  std::vector<Stage> stages_;
  std::vector<std::chrono::nanoseconds> step_times_;

  // For each timeline.
  std::vector<std::vector<Segment>> segments_;
  std::vector<int64_t> readings_;

  Bindings bindings_;
  uint64_t outer_version_ = 0;
  Shape shape_;
  Memory scratch_;
  std::unique_ptr<Queue> queue_;

  std::unique_ptr<Session> detour_;

  bool is_on_detour_ = false;
  bool is_in_pass_ = false;
  bool has_finished_ = false;
  bool repeats_sizes_ = false;
  size_t next_step_ = 0;
  std::span<const Chunk> chunks_;
  Placement place_;
};

}  // namespace tamis
