#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "graph/graph.h"
#include "runtime/stream_state.h"

namespace tamis {

/// A node that is to be lowered, in its graph.
struct NodeSite {
  bool has(size_t input) const { return node.input(input) != absent; }
  const Fact& fact(size_t input) const { return graph.fact(node.input(input)); }
  bool is_f32(size_t input) const { return fact(input).type == ElementType::f32; }
  bool is_constant(size_t input) const { return has(input) && fact(input).constant; }

  const Graph& graph;
  const Node& node;
};

/// What a kernel gets for one pass. The outputs are as for `Operator::evaluate`.
struct Call {
  Inputs inputs;
  std::span<RaggedTensor* const> outputs;
  std::byte* scratch;
  ThreadPool& pool;
  std::span<const Chunk> chunks;
  /// For a kernel that keeps keys, where its part of each page begins.
  size_t page_offset;
  size_t history;  ///< For a delay, its index in `StreamState::histories`.
  Queue* queue;    ///< Null unless the plan has a device.
};

/// One node, lowered for a machine. Sessions share it, so `run` may be called from several threads.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual size_t scratch_bytes(const Inputs& /*inputs*/, int /*threads*/) const { return 0; }
  /// Its part of each of `StreamState::pages`: a multiple of a cache line.
  virtual size_t page_bytes() const { return 0; }
  virtual void run(const Call& call) const = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// One kernel for each node, in order; null for views, which need none.
  virtual std::vector<std::unique_ptr<Kernel>> lower(const Graph& graph) const = 0;
  /// Where the values lie that a graph uploads. Without one, they stay on the host.
  virtual std::shared_ptr<const Device> device() const { return nullptr; }
};

/// Runs an operator's reference evaluation on host memory: slow, and there for every operator.
std::unique_ptr<Kernel> reference_kernel(const Node& node);

}  // namespace tamis
