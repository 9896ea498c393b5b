#pragma once

#include "backends/cpu/cpu_backend.h"
#include "runtime/plan.h"

namespace tamis {

/// What a plan is made with, beside its graph.
struct PlanSources {
  cpu::Options host;
  std::shared_ptr<ThreadPool> pool;
  Plan::Compiler bodies;
  Plan::DetourCompiler detour;
  int64_t vocabulary_size;
};

/// Splits the graph, puts its weights on the GPU, and checks that against the CPU.
std::shared_ptr<const Plan> plan_on_gpu(const Graph& optimized, PlanSources sources);

}  // namespace tamis
