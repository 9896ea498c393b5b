#include "base/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <system_error>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/processors.h"

namespace tamis {
namespace {

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__) || defined(__arm__)
  asm volatile("yield");
#endif
}

/// Waking a sleeper takes tens of microseconds, which is longer than many jobs.
uint32_t wait_for_change(const std::atomic<uint32_t>& variable, uint32_t old_value) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  for (auto waited = Clock::duration::zero(); waited < std::chrono::microseconds(500);
       waited = Clock::now() - start) {
    for (int spin = 0; spin < 64; ++spin) {
      if (const uint32_t value = variable.load(); value != old_value) return value;
      relax();
    }
    // The thread that we wait for may need this very CPU.
    if (waited > std::chrono::microseconds(20)) std::this_thread::yield();
  }
  variable.wait(old_value);
  return variable.load();
}

}  // namespace

ThreadPool::ThreadPool(int threads)
    : size_(threads == 0 ? std::min(available_processors(), most_threads) : threads) {
  require(size_ >= 1 && size_ <= most_threads, "cannot run on {} threads: choose 1 to {}", size_,
          most_threads);
  shares_ = std::vector<Share>(size_);
#if defined(__EMSCRIPTEN__)
  return;  // There are no other threads, so the caller runs all tasks.
#endif
  try {
    for (int thread = 1; thread < size_; ++thread) {
      workers_.emplace_back([this, thread] { serve(thread); });
    }
  } catch (const std::system_error& error) {
    stop();
    fail("cannot start {} threads: {}", size_, error.what());
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  stopping_ = true;
  epoch_ += 2;
  epoch_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::serve(int thread) {
  uint32_t epoch = 0;
  while (!stopping_) {
    epoch = wait_for_change(epoch_, epoch);
    if (epoch % 2 == 0) continue;
    std::atomic<uint32_t>& is_helping = shares_[thread].is_helping;
    is_helping = 1;
    // The caller does not wait for latecomers, so the job may be gone by now.
    if (epoch_ == epoch) work(thread, epoch);
    is_helping = 0;
    is_helping.notify_one();
  }
}

/// Returns whether the share had tasks left.
bool ThreadPool::drain(int share, int thread, uint32_t epoch) {
  const int64_t first = divide_up<int64_t>(count_ * share, share_count_);
  const int64_t end = divide_up<int64_t>(count_ * (share + 1), share_count_);
  std::atomic<uint64_t>& taken = shares_[share].taken;
  const uint64_t untouched = uint64_t{epoch} << 32;
  bool has_worked = false;
  for (uint64_t seen = taken; !has_failed_;) {
    const uint64_t ticket = seen >> 32 == epoch ? seen : untouched;
    const auto index = first + static_cast<int64_t>(ticket - untouched);
    if (index >= end) break;
    if (!taken.compare_exchange_weak(seen, ticket + 1)) continue;
    (*task_)(index, thread);
    has_worked = true;
    seen = ticket + 1;
  }
  return has_worked;
}

void ThreadPool::work(int thread, uint32_t epoch) {
  // If all looked at all shares, many threads would spend their time on that. The caller must.
  int patience = thread == 0 ? share_count_ : 4;
  try {
    for (int turn = 0; turn < share_count_ && patience > 0; ++turn) {
      if (!drain((thread + turn) % share_count_, thread, epoch)) --patience;
    }
  } catch (...) {
    if (!has_failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void ThreadPool::fork_and_join(int64_t count, int shares, Task task) {
  if (count <= 1 || count > INT32_MAX || workers_.empty() || busy_.exchange(true)) {
    for (int64_t index = 0; index < count; ++index) task(index, 0);
    return;
  }
  // A share that has lain idle must not bear this epoch when it comes round again.
  if (epoch_ % (1U << 30) == 0) {
    for (Share& share : shares_) share.taken = 0;
  }
  task_.emplace(task);
  count_ = count;
  share_count_ = static_cast<int>(std::min<int64_t>(shares, count));
  const uint32_t epoch = ++epoch_;
  epoch_.notify_all();
  work(0, epoch);
  ++epoch_;
  for (const Share& share : shares_) {
    while (share.is_helping != 0) wait_for_change(share.is_helping, 1);
  }

  std::exception_ptr failure;
  if (has_failed_) {
    failure = std::exchange(failure_, nullptr);
    has_failed_ = false;
  }
  busy_.store(false, std::memory_order_release);
  if (failure) std::rethrow_exception(failure);
}

void ThreadPool::for_each_range(int64_t count, int64_t grain,
                                FunctionRef<void(int64_t, int64_t)> task) {
  if (count == 0) return;
  // Several ranges a thread, so that a slow one does not hold up the rest.
  const int64_t ranges = std::clamp<int64_t>(count / std::max<int64_t>(grain, 1), 1, size_ * 8);
  for_each(ranges,
           [&](int64_t range, int) { task(count * range / ranges, count * (range + 1) / ranges); });
}

}  // namespace tamis
