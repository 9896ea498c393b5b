#pragma once

#include "engine/decoder/decoder.h"

namespace tamis {

/// Runs the forward passes of one kind of graph.
class DecoderRunner {
 public:
  struct Job {
    DecoderMemory& memory;
    const DecoderPush& push;
  };

  virtual ~DecoderRunner() = default;

  /// After a failure each memory is whole, at some position up to the one that it had.
  virtual void run(std::span<const Job> jobs, const CancelCheck& is_cancelled) = 0;

  int64_t bytes_per_token = 0;
  /// The size of a page of keys, or 0 if there are none, and all that its bytes depend on besides
  /// the model and the ids.
  size_t page_bytes = 0;
  std::string arithmetic;
  std::shared_ptr<const Device> page_device;
};

/// For a ragged graph that keeps its own keys, and chooses rows.
std::unique_ptr<DecoderRunner> scheduled_runner(const CompiledModel& compiled, BatchOptions batch);

/// For a graph that takes its past and gives its present. It runs one sequence at a time.
std::unique_ptr<DecoderRunner> exported_runner(const CompiledModel& compiled,
                                               const BatchOptions& batch);

}  // namespace tamis
