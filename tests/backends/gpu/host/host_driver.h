#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "backends/gpu/driver/driver.h"

namespace tamis::test {

/// A GPU in host memory, which runs the kernels' own source. It is as strict as it can be: its
/// memory starts as NaN, ends at a guard page, and if small faults between commands.
class HostDriver final : public gpu::Driver {
 public:
  struct Options {
    /// Of the blocks, and of the items within one.
    bool is_backwards = false;
    /// Products lose most of their terms.
    bool is_faulty = false;
    /// Once this file exists, the GPU is lost.
    std::string loss_file;
    bool cannot_capture = false;
    /// A replay runs only the first time.
    bool has_stale_replays = false;
    size_t capacity = SIZE_MAX;
  };
  struct Counts {
    int64_t runs = 0;
    int64_t captures = 0;
    int64_t replays = 0;
    size_t bytes_held = 0;
    size_t bytes_uploaded = 0;
    size_t bytes_downloaded = 0;
  };

  explicit HostDriver(Options chosen) : options(std::move(chosen)) {}

  std::string name() const override { return "a GPU in host memory"; }
  std::byte* allocate(Place place, size_t bytes) override;
  void release(Place place, std::byte* memory) noexcept override;
  void run(std::span<const gpu::Command> commands) override;
  std::unique_ptr<Replay> capture(std::span<const gpu::Command> commands) override;

  Options options;
  Counts counts;

 private:
  class HostReplay;
  struct Allocation {
    Place place;
    size_t bytes;
    std::span<std::byte> pages;
  };

  /// Nothing for the host's ordinary memory. Fails if the range leaves its allocation.
  std::optional<Place> place_of(const void* first, size_t bytes) const;
  void expect_on_device(const void* first, size_t bytes) const;
  void set_access(int protection) const;
  void perform_all(std::span<const gpu::Command> commands, int64_t& count);
  void perform(const gpu::Copy& copy);
  void perform(const gpu::Multiply& product) const;
  void perform(const gpu::Convolve& task) const;
  void perform(const gpu::Launch& kernel) const;

  std::mutex mutex_;
  std::map<const std::byte*, Allocation, std::greater<>> allocations_;
};

}  // namespace tamis::test
