#include "backends/gpu/driver/command_queue.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace tamis::gpu {

std::shared_ptr<std::byte> allocate(const std::shared_ptr<Driver>& driver, Driver::Place place,
                                    size_t bytes) {
  return {driver->allocate(place, std::max<size_t>(bytes, 1)),
          [driver, place](std::byte* memory) { driver->release(place, memory); }};
}

std::byte* CommandQueue::Arena::take(size_t bytes) {
  bytes = round_up(bytes, Driver::alignment);
  size_t total = 0;
  for (auto& [memory, size, used] : pieces_) {
    if (bytes <= size - used) return memory.get() + std::exchange(used, used + bytes);
    total += size;
  }
  constexpr size_t least = 1 << 20;
  const size_t size = std::max({bytes, total / 2, least});
  pieces_.push_back({allocate(driver_, place_, size), size, bytes});
  return pieces_.back().memory.get();
}

void CommandQueue::Arena::rewind() {
  for (Piece& piece : pieces_) piece.used = 0;
}

void CommandQueue::add(const Command& command) {
  const auto* copy = std::get_if<Copy>(&command);
  if (copy == nullptr || copy->bytes > 0) commands_.push_back(command);
}

void CommandQueue::launch(const Launch& kernel) {
  const int64_t blocks = std::visit([](const auto& chosen) { return chosen.blocks(); }, kernel);
  require(blocks <= INT32_MAX, "it is too large for the GPU");
  if (blocks > 0) commands_.emplace_back(kernel);
}

std::byte* CommandQueue::stage(const void* source, size_t bytes) {
  std::byte* staged = staged_.take(bytes);
  try {
    std::byte* table = tables_.take(bytes);
    std::copy_n(static_cast<const std::byte*>(source), bytes, staged);
    return table;
  } catch (...) {
    // The pass fails, and the next must find the two alike again.
    staged_ = {driver_, Driver::Place::pinned};
    tables_ = {driver_, Driver::Place::device};
    throw;
  }
}

const std::byte* CommandQueue::land(const void* source, size_t bytes) {
  std::byte* landed = landed_.take(bytes);
  add(Copy{landed, source, bytes});
  return landed;
}

void CommandQueue::upload(void* target, const void* source, size_t bytes) {
  add(Copy{target, stage(source, bytes), bytes});
}

void CommandQueue::download(void* target, const void* source, size_t bytes) {
  const std::byte* landed = land(source, bytes);
  finish();
  std::copy_n(landed, bytes, static_cast<std::byte*>(target));
}

Alarm CommandQueue::alarm(std::string_view complaint) {
  if (alarm_word_ == nullptr) alarm_word_ = table(std::vector<int32_t>{0});
  complaints_.push_back(complaint);
  return {alarm_word_, static_cast<int32_t>(complaints_.size())};
}

void CommandQueue::finish() {
  if (commands_.empty()) return discard();
  for (size_t index = 0; const auto& [memory, size, used] : staged_.pieces()) {
    std::byte* target = tables_.pieces()[index++].memory.get();
    if (used > 0) commands_.insert(commands_.begin(), Copy{target, memory.get(), used});
  }
  int32_t raised = 0;
  const std::byte* word = alarm_word_ != nullptr ? land(alarm_word_, sizeof(raised)) : nullptr;
  submit();
  if (word != nullptr) std::memcpy(&raised, word, sizeof(raised));
  if (raised != 0) fail("{}", complaints_.at(raised - 1));
  discard();
}

void CommandQueue::submit() {
  constexpr size_t fewest_worth_capturing = 8;
  constexpr size_t most_recordings = 256;
  if (commands_.size() < fewest_worth_capturing) return driver_->run(commands_);
  const auto known = std::ranges::find(recordings_, commands_, &Recording::commands);
  if (known == recordings_.end()) {
    driver_->run(commands_);
    recordings_.push_front({commands_});
    if (recordings_.size() > most_recordings) recordings_.pop_back();
    return;
  }
  recordings_.splice(recordings_.begin(), recordings_, known);
  if (!std::exchange(known->has_repeated, true)) known->replay = driver_->capture(commands_);
  known->replay ? known->replay->run() : driver_->run(commands_);
}

void CommandQueue::discard() {
  commands_.clear();
  for (Arena* arena : {&staged_, &tables_, &landed_}) arena->rewind();
  kept_.clear();
  alarm_word_ = nullptr;
  complaints_.clear();
}

}  // namespace tamis::gpu
