#include "runtime/session.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace tamis {

Session::Session(std::shared_ptr<const Plan> plan, std::shared_ptr<ThreadPool> pool)
    : plan_(std::move(plan)),
      pool_(std::move(pool)),
      values_(plan_->graph.value_count()),
      slots_(plan_->memory.slot_count),
      stages_(plan_->steps.size()),
      step_times_(plan_->steps.size()),
      segments_(plan_->timelines.size()),
      readings_(plan_->timelines.size()),
      queue_(plan_->device ? plan_->device->open_queue() : nullptr) {
  for (ValueId value = 0; value < std::ssize(values_); ++value) {
    if (const auto& constant = plan_->graph.fact(value).constant) values_[value] = {*constant};
  }
  std::vector<bool> is_output(values_.size());
  for (const Port& port : plan_->graph.outputs())
    is_output[plan_->memory.owners[port.value]] = true;
  for (size_t index = 0; const Plan::Step& step : plan_->steps) {
    Stage& stage = stages_[index++];
    for (const ValueId input : step.node->inputs)
      stage.inputs.push_back(input == absent ? nullptr : &values_[input]);
    for (const ValueId output : step.node->outputs) {
      const auto slot = plan_->memory.slots[output];
      stage.outputs.push_back(&values_[output]);
      stage.homes.push_back({&values_[output], output, slot ? &slots_[*slot] : nullptr,
                             plan_->memory.is_on_device[output], is_output[output]});
    }
  }
}

void Session::run(std::span<const Tensor> inputs, std::span<const Chunk> chunks,
                  const CancelCheck& is_cancelled, Placement place) {
  place_ = std::move(place);
  start(inputs, chunks, nullptr, &is_cancelled);
  finish_pass();
}

void Session::begin(std::span<const Tensor> inputs, std::span<const Chunk> chunks) {
  place_ = nullptr;
  start(inputs, chunks, nullptr, nullptr);
}

void Session::start(std::span<const Tensor> inputs, std::span<const Chunk> chunks,
                    const Bindings* outer, const CancelCheck* is_cancelled) {
  const bool follows_a_pass = std::exchange(has_finished_, false);
  const uint64_t outer_version = outer != nullptr ? outer->version() : 0;
  is_on_detour_ = is_in_pass_ = false;
  if (queue_) queue_->discard();
  repeats_sizes_ = lay_out_sequences(chunks) && follows_a_pass && are_as_before(inputs) &&
                   outer_version == outer_version_;
  outer_version_ = outer_version;
  if (repeats_sizes_) {
    bindings_.repeat(outer, is_cancelled);
    for (size_t index = 0; const Port& port : plan_->graph.inputs())
      values_[port.value].point_to(inputs[index++].data());
  } else {
    bindings_.begin(outer, is_cancelled);
    try {
      bind(inputs);
    } catch (const Error&) {
      const auto other = plan_->detour_for(inputs);
      if (!other) throw;
      if (!detour_) detour_ = std::make_unique<Session>(other, pool_);
      detour_->start(inputs, chunks, nullptr, is_cancelled);
      is_on_detour_ = true;
    }
  }
  chunks_ = chunks;
  next_step_ = 0;
  is_in_pass_ = true;
}

/// Returns whether all timelines read as in the last pass.
bool Session::lay_out_sequences(std::span<const Chunk> chunks) {
  for (const auto& [state, tokens, last] : chunks) {
    require(!state->ended && tokens >= 0, "a chunk is negative, or follows the last one");
    require(state->position == 0 || state->histories.size() == plan_->history_count,
            "a sequence's state belongs to another model");
    if (!last) state->histories.resize(plan_->history_count);
    state->make_room(tokens, plan_->page_bytes, plan_->page_device);
  }
  require(!plan_->is_pulsed || chunks.size() == 1, "a pulsed model takes one stream at a time");
  bool are_same = true;
  for (size_t index = 0; const Symbol& symbol : plan_->timelines) {
    std::vector<Segment>& segments = segments_[index];
    are_same &= segments.size() == chunks.size();
    segments.resize(chunks.size());
    int64_t reading = 0;
    if (symbol.reading != Symbol::Reading::rows) reading = chunks[0].value_of(symbol);
    for (size_t sequence = 0; sequence < chunks.size() && symbol.reading == Symbol::Reading::rows;
         ++sequence) {
      segments[sequence] = chunks[sequence].segment(symbol, reading);
      reading += segments[sequence].count;
    }
    are_same &= std::exchange(readings_[index++], reading) == reading;
  }
  return are_same;
}

bool Session::are_as_before(std::span<const Tensor> inputs) const {
  const auto is_as_before = [&](const Tensor& input, const Port& port) {
    const Tensor& before = values_[port.value];
    return input.type() == before.type() && input.shape() == before.shape() &&
           !is_container(input.type());
  };
  return std::ranges::equal(inputs, plan_->graph.inputs(), is_as_before);
}

void Session::bind(std::span<const Tensor> inputs) {
  for (size_t index = 0; const Symbol& symbol : plan_->timelines)
    bindings_.set(symbol, readings_[index++]);
  bindings_.bind_inputs(plan_->graph, inputs);
  for (size_t index = 0; const Tensor& input : inputs) {
    const ValueId value = plan_->graph.inputs()[index++].value;
    // The caller may change its elements later, so nothing may hold on to them.
    values_[value].point_to(input.type(), input.shape(), input.data());
    attach_segments(value);
  }
}

void Session::finish_pass() {
  if (is_on_detour_) {
    detour_->finish_pass();
    is_in_pass_ = false;
    return;
  }
  for (; next_step_ < stages_.size(); ++next_step_) {
    if (plan_->steps[next_step_].kernel) bindings_.check_cancellation();
    perform(next_step_);
  }
  end_pass();
}

void Session::step(bool waits) {
  if (is_on_detour_) {
    detour_->step(waits);
    is_in_pass_ = detour_->is_in_pass_;
    return;
  }
  if (next_step_ < stages_.size()) {
    const auto start = std::chrono::steady_clock::now();
    perform(next_step_);
    if (waits && queue_) queue_->finish();
    step_times_[next_step_++] += std::chrono::steady_clock::now() - start;
  }
  if (next_step_ == stages_.size()) end_pass();
}

void Session::end_pass() {
  if (queue_) queue_->finish();
  is_in_pass_ = false;
  has_finished_ = true;
  for (const auto& [state, tokens, last] : chunks_) {
    state->position += tokens;
    state->ended = last;
    if (last) state->forget();
  }
}

void Session::perform(size_t index) {
  const Plan::Step& step = plan_->steps[index];
  if (repeats_sizes_ && step.follows_from_sizes) return;
  Stage& stage = stages_[index];
  with_context(step.description, [&] {
    if (stage.sized_for != bindings_.version()) size_outputs(step, stage);
    if (step.sizes_itself) return run_self_sized(step, stage);
    if (!step.kernel) return stage.outputs[0]->point_to(stage.inputs[0]->data());
    for (const auto& [tensor, value, slot, is_on_device, may_be_lent, bytes] : stage.homes) {
      if (slot == nullptr) {
        *tensor = {Tensor::uninitialized(tensor->type(), tensor->shape()), tensor->segments};
        continue;
      }
      std::byte* lent = may_be_lent && place_ ? place_(value, bytes) : nullptr;
      tensor->point_to(lent != nullptr ? lent : room_in(*slot, bytes, is_on_device));
    }
    if (stage.has_work) run_kernel(step, stage);
  });
}

/// What the memory held is lost.
std::byte* Session::room_in(Memory& memory, uint64_t bytes, bool on_device) {
  if (bytes < memory.size()) return memory.data();
  // Queued work may still need it.
  on_device ? queue_->finish() : require_memory(bytes);
  memory = {};
  // On the host, room that is never touched costs nothing.
  memory = Memory(bytes + std::min<uint64_t>(bytes / 2, 1 << 28) + cache_line,
                  on_device ? plan_->device : nullptr);
  return memory.data();
}

/// All that follows from the symbols' values, but not where the outputs lie.
void Session::size_outputs(const Plan::Step& step, Stage& stage) {
  const Inputs inputs(stage.inputs, bindings_);
  bindings_.check(*step.node, inputs);
  if (step.sizes_itself) {
    stage.sized_for = bindings_.version();
    return;
  }
  stage.has_work = step.keeps_state;
  for (Home& home : stage.homes) {
    const Fact& fact = plan_->graph.fact(home.value);
    bindings_.evaluate(fact.shape, shape_);
    home.tensor->point_to(fact.type, shape_, nullptr);
    home.bytes = checked_multiply(home.tensor->count(), size_of(fact.type));
    attach_segments(home.value);
    stage.has_work |= home.tensor->count() > 0;
  }
  if (stage.has_work && step.kernel)
    stage.scratch_bytes = step.kernel->scratch_bytes(inputs, pool_->size());
  stage.sized_for = bindings_.version();
}

void Session::run_kernel(const Plan::Step& step, Stage& stage) {
  step.kernel->run({Inputs(stage.inputs, bindings_), stage.outputs,
                    room_in(scratch_, stage.scratch_bytes), *pool_, chunks_, step.page_offset,
                    step.history, queue_.get()});
}

const RaggedTensor& Session::output(size_t index) const {
  return is_on_detour_ ? detour_->output(index) : values_[plan_->graph.outputs().at(index).value];
}

std::vector<Tensor> Session::owned_outputs() const {
  std::vector<Tensor> outputs(plan_->graph.outputs().size());
  for (size_t index = 0; Tensor & kept : outputs) kept = output(index++).owned();
  return outputs;
}

RaggedTensor Session::value(ValueId value) const {
  const RaggedTensor& held = values_[value];
  if (!plan_->memory.is_on_device[value]) return held;
  queue_->finish();
  RaggedTensor copy = {Tensor::uninitialized(held.type(), held.shape()), held.segments};
  plan_->device->copy(copy.data(), held.data(), held.byte_count());
  return copy;
}

void Session::attach_segments(ValueId value) {
  if (const auto timeline = plan_->value_timelines[value])
    values_[value].segments = segments_[*timeline];
}

}  // namespace tamis
