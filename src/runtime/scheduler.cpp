#include "runtime/scheduler.h"

#include <algorithm>
#include <utility>

namespace tamis {

using namespace std::chrono_literals;

struct Scheduler::Entry {
  std::deque<int32_t> waiting;
  bool closed = false;  // The last ids have been pushed.
  bool queued = false;  // False in a caller's queue once it is withdrawn.
  StreamState state;
  int64_t first_wanted = 0;
  std::vector<float> rows;
  bool complete = false;
  std::exception_ptr failure;
};

/// Callers of one kind, and the pass that is under way for them.
struct Scheduler::Lane {
  struct Member {
    Caller* caller;  // Null once it has left.
    std::shared_ptr<Entry> entry;
    Segment chosen;  // Its part of the chosen rows.
  };

  Lane(Session own, int64_t most_tokens) : session(std::move(own)) {
    // Filling a pass must not fail half way, with some of another caller's tokens taken.
    members.reserve(most_tokens);
    chunks.reserve(most_tokens);
    ids.reserve(most_tokens);
    places.reserve(most_tokens);
  }

  bool chooses_rows() const { return session.plan().graph.inputs().size() == 2; }

  bool has_work() const { return !members.empty() || !queue.empty(); }

  void step() {
    if (!std::exchange(is_begun, true)) {
      const int64_t counts[] = {std::ssize(ids), std::ssize(places)};
      inputs[0].point_to(ElementType::i32, {&counts[0], 1}, ids.data());
      inputs[1].point_to(ElementType::i32, {&counts[1], 1}, places.data());
      session.begin(std::span(inputs).first(chooses_rows() ? 2 : 1), chunks);
    }
    session.step();
  }

  void remove(const Caller& caller) {
    std::erase(queue, &caller);
    for (Member& member : members) {
      if (member.caller == &caller) member.caller = nullptr;
    }
  }

  void drop_unwanted_pass() {
    if (std::ranges::none_of(members, &Member::caller)) members.clear();
  }

  Session session;
  std::deque<Caller*> queue;

  std::vector<Member> members;
  std::vector<Chunk> chunks;
  std::vector<int32_t> ids;
  std::vector<int32_t> places;
  int64_t callers = 0;
  Clock::time_point filled_at;
  int64_t shortest = 0;
  int64_t longest = 0;
  Tensor inputs[2];
  bool is_begun = false;
};

Scheduler::Sequence::Sequence(Caller& caller, StreamState state)
    : caller_(caller), entry_(std::make_shared<Entry>()) {
  entry_->state = std::move(state);
}

Scheduler::Sequence::Sequence(const Sequence& other)
    : caller_(other.caller_), entry_(std::make_shared<Entry>(*other.entry_)) {
  if (entry_->queued) caller_.queue_.push_back(entry_);
  caller_.waiting_tokens_ += std::ssize(entry_->waiting);
}

Scheduler::Sequence::~Sequence() {
  caller_.waiting_tokens_ -= std::ssize(entry_->waiting);
  entry_->waiting.clear();
  entry_->queued = false;
}

void Scheduler::Sequence::push(std::span<const int32_t> ids, bool last) {
  require(!entry_->closed, "the sequence has already ended");
  if (entry_->failure || (ids.empty() && !last)) return;
  if (!entry_->queued) caller_.queue_.push_back(entry_);
  entry_->queued = true;
  entry_->waiting.insert(entry_->waiting.end(), ids.begin(), ids.end());
  entry_->closed = last;
  caller_.waiting_tokens_ += std::ssize(ids);
  caller_.pushed_tokens_ += std::ssize(ids);
}

void Scheduler::Sequence::want_from(int64_t position) { entry_->first_wanted = position; }

StreamState Scheduler::Sequence::release() { return std::move(entry_->state); }

bool Scheduler::Sequence::is_pending() const { return entry_->queued; }

bool Scheduler::Sequence::take(std::vector<float>& rows) {
  if (entry_->failure) std::rethrow_exception(entry_->failure);
  rows.clear();
  rows.swap(entry_->rows);
  return entry_->complete;
}

bool Scheduler::Caller::has_full_batch() const {
  return std::max<int64_t>(waiting_tokens_, std::ssize(queue_)) >= scheduler_.options_.most_tokens;
}

bool Scheduler::Caller::advance() {
  const auto is_gone = [](const auto& entry) { return !entry->queued; };
  std::erase_if(queue_, is_gone);
  if (queue_.empty()) return false;
  if (is_cancelled()) throw Cancelled();
  scheduler_.serve(*this);
  if (!is_served_) throw Cancelled();
  std::erase_if(queue_, is_gone);
  return true;
}

Scheduler::Scheduler(Session session, BatchOptions options) : options_(std::move(options)) {
  require(options_.most_tokens > 0, "a batch must hold at least one token");
  const Graph& graph = session.plan().graph;
  require(!graph.outputs().empty() &&
              (graph.inputs().size() == 2 || graph.fact(graph.outputs()[0].value).timeline()),
          "the model does not give one row a token");
  quick_ = std::make_unique<Lane>(session.sibling(), options_.most_tokens);
  bulk_ = std::make_unique<Lane>(std::move(session), options_.most_tokens);
}

Scheduler::~Scheduler() = default;

const Plan& Scheduler::plan() const { return quick_->session.plan(); }

std::vector<std::chrono::nanoseconds> Scheduler::step_times() const {
  std::vector<std::chrono::nanoseconds> times;
  std::ranges::transform(quick_->session.step_times(), bulk_->session.step_times(),
                         std::back_inserter(times), std::plus());
  return times;
}

void Scheduler::serve(Caller& caller) {
  Lock lock(mutex_);
  const bool is_quick = caller.pushed_tokens_ <= most_quick_tokens;
  const bool was_idle = !has_runner_ && !quick_->has_work() && !bulk_->has_work();
  if (is_quick && bulk_->has_work()) expects_quick_until_ = Clock::now() + 10s;
  Lane& lane = is_quick ? *quick_ : *bulk_;
  lane.queue.push_back(&caller);
  caller.is_served_ = false;
  if (was_idle && is_quick && had_company_ && options_.wait > 0ms) {
    company_ = {SIZE_MAX, Clock::now() + std::chrono::ceil<Clock::duration>(options_.wait)};
  }
  arrived_.notify_one();

  for (bool is_wanted = true; is_wanted && !caller.is_served_;) {
    if (!has_runner_) {
      is_wanted = run_for(caller, lock);
    } else if (!changed_.wait_for(lock, 100ms, [&] { return caller.is_served_ || !has_runner_; })) {
      lock.unlock();
      is_wanted = !caller.is_cancelled();
      lock.lock();
    }
  }
  if (caller.is_served_) return;
  lane.remove(caller);
  if (!has_runner_) lane.drop_unwanted_pass();
}

void Scheduler::wait_for_company(Lock& lock) {
  const Company company = std::exchange(company_, {});
  if (bulk_->has_work()) return;
  arrived_.wait_until(lock, company.until, [&] {
    int64_t tokens = 0;
    for (const Caller* caller : quick_->queue) tokens += caller->waiting_tokens_;
    return quick_->queue.size() >= company.callers || tokens >= options_.most_tokens;
  });
}

// Busy clients are back a moment after their pass. Starting without them would split them into two
// groups for good, each of which reads all the weights.
void Scheduler::expect_company() {
  if (!options_.coalesces) return;
  const auto now = Clock::now();
  const auto grace = (now - quick_->filled_at) * options_.regrouping;
  company_ = {static_cast<size_t>(quick_->callers) + quick_->queue.size(),
              now + std::chrono::ceil<Clock::duration>(grace)};
}

/// Runs everyone's passes until the caller is served. Returns false if it is cancelled first.
bool Scheduler::run_for(Caller& caller, Lock& lock) {
  has_runner_ = true;
  bool is_wanted = true;
  while (is_wanted && !caller.is_served_) {
    if (company_.callers > 1) wait_for_company(lock);
    Lane& lane = choose_lane();
    if (lane.members.empty()) fill(lane);
    lock.unlock();
    const auto start = Clock::now();
    std::exception_ptr failure;
    try {
      lane.step();
    } catch (...) {
      failure = std::current_exception();
    }
    const auto time = Clock::now() - start;
    is_wanted = !caller.is_cancelled();
    lock.lock();
    owed_to_bulk_ = bulk_->has_work() ? owed_to_bulk_ + (&lane == quick_.get() ? time : -time) : 0s;
    owed_to_bulk_ = std::max(owed_to_bulk_, {});
    if (!failure && lane.session.is_in_pass()) continue;
    if (&lane == quick_.get()) expect_company();
    deliver(lane, failure);
  }
  has_runner_ = false;
  changed_.notify_all();
  return is_wanted;
}

// A quick pass goes first and is never paused, but when both lanes have work they share the time.
Scheduler::Lane& Scheduler::choose_lane() {
  quick_->drop_unwanted_pass();
  bulk_->drop_unwanted_pass();
  const bool is_bulk_due = bulk_->has_work() && owed_to_bulk_ > 0s && quick_->members.empty();
  return quick_->has_work() && !is_bulk_due ? *quick_ : *bulk_;
}

// First come, first served. Only the first caller is ever split, and then goes to the back.
void Scheduler::fill(Lane& lane) {
  lane.chunks.clear();
  lane.ids.clear();
  lane.places.clear();
  lane.is_begun = false;
  int64_t room = options_.most_tokens;
  // A quick caller waits for one node of a bulk pass, so those are kept short while it may come.
  if (&lane == bulk_.get() && Clock::now() < expects_quick_until_) {
    room = std::max(room / 4, std::min(room, most_quick_tokens));
  }

  int64_t callers = 0;
  for (auto next = lane.queue.begin(); next != lane.queue.end();) {
    if (callers > 0 && (!options_.coalesces || (*next)->waiting_tokens_ > room)) break;
    const size_t members = lane.members.size();
    take_tokens(**next, lane, room);
    if (lane.members.size() == members) {
      ++next;
    } else {
      next = lane.queue.erase(next);
      ++callers;
    }
  }
  lane.callers = callers;
  lane.filled_at = Clock::now();
  had_company_ = callers > 1;
  tokens_run_ += std::ssize(lane.ids);
  if (options_.on_pass) options_.on_pass(std::ssize(lane.ids), callers);
}

void Scheduler::take_tokens(Caller& caller, Lane& lane, int64_t& room) const {
  for (const std::shared_ptr<Entry>& entry : caller.queue_) {
    if (room <= 0) return;
    std::deque<int32_t>& waiting = entry->waiting;
    const int64_t tokens = std::min<int64_t>(room, std::ssize(waiting));
    const int64_t length = std::max<int64_t>(tokens, 1);
    const int64_t shortest = lane.members.empty() ? length : std::min(lane.shortest, length);
    const int64_t longest = lane.members.empty() ? length : std::max(lane.longest, length);
    if (options_.bucket_ratio > 1 && longest > options_.bucket_ratio * shortest) continue;
    lane.shortest = shortest;
    lane.longest = longest;

    const int64_t unwanted =
        std::clamp<int64_t>(entry->first_wanted - entry->state.position, 0, tokens);
    const Segment chosen = {.row = std::ssize(lane.places), .count = tokens - unwanted};
    for (int64_t token = unwanted; token < tokens && lane.chooses_rows(); ++token)
      lane.places.push_back(static_cast<int32_t>(std::ssize(lane.ids) + token));
    lane.ids.insert(lane.ids.end(), waiting.begin(), waiting.begin() + tokens);
    waiting.erase(waiting.begin(), waiting.begin() + tokens);
    caller.waiting_tokens_ -= tokens;
    entry->queued = !waiting.empty();
    const bool last = entry->closed && waiting.empty();
    lane.members.push_back({&caller, entry, chosen});
    lane.chunks.push_back({&entry->state, tokens, last});
    // The last chunk also flushes the rows that lag.
    room -=
        std::max<int64_t>(tokens + (last ? std::min(entry->state.position, plan().lag()) : 0), 1);
  }
}

void Scheduler::deliver(Lane& lane, const std::exception_ptr& failure) {
  for (size_t index = 0; index < lane.members.size(); ++index) {
    const auto& [caller, entry, chosen] = lane.members[index];
    if (caller == nullptr) continue;
    caller->is_served_ = true;
    try {
      if (failure) std::rethrow_exception(failure);
      const RaggedTensor& output = lane.session.output(0);
      const Segment& segment = lane.chooses_rows() ? chosen : output.segments[index];
      const int64_t width = output.row_bytes() / size_of(ElementType::f32);
      const auto rows = output.values<float>().subspan(segment.row * width, segment.count * width);
      entry->rows.insert(entry->rows.end(), rows.begin(), rows.end());
      entry->complete = lane.chunks[index].last;
    } catch (...) {
      entry->failure = std::current_exception();  // It must not go on with rows missing.
      caller->waiting_tokens_ -= std::ssize(entry->waiting);
      entry->waiting.clear();
      entry->queued = false;
    }
  }
  lane.members.clear();
  changed_.notify_all();
}

}  // namespace tamis
