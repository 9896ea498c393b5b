#include "backends/cpu/cpu_backend.h"
#include "engine/engine.h"
#include "kernels/instruction_sets.h"
#include "passes/passes.h"

namespace tamis {
namespace {

/// Compiles the bodies of control flow, which have no files and no cache of their own.
struct GraphCompiler {
  std::shared_ptr<const Plan> operator()(const Graph& body) const {
    return compile_for(machine, body);
  }

  std::shared_ptr<const Plan> compile_for(const cpu::Options& options, const Graph& graph,
                                          const std::function<Graph()>& without_names = {}) const {
    Plan::DetourCompiler detour;
    if (without_names) detour = [*this, without_names] { return (*this)(without_names()); };
    return std::make_shared<const Plan>(
        optimizes ? passes::apply_pipeline(graph) : passes::insert_delays(graph),
        cpu::CpuBackend(options, *pool), *this, std::move(detour));
  }

  cpu::Options machine;
  std::shared_ptr<ThreadPool> pool;
  bool optimizes;
};

}  // namespace

CompiledModel compile(const Model& model, const CompileOptions& options, const Progress& progress) {
  const auto pool = options.pool ? options.pool : std::make_shared<ThreadPool>(options.threads);
  cpu::Options machine = {.kernels = options.instruction_set.empty()
                                         ? &kernels::best_kernels()
                                         : &kernels::best_kernels(options.instruction_set),
                          .precision = options.precision,
                          .bf16 = options.bf16};
  const GraphCompiler for_bodies = {machine, pool, options.optimizes};
  machine.cache_directory = options.cache_directory;
  machine.weight_files = model.weight_files;
  machine.on_packing = [&](int64_t done, int64_t total) {
    if (progress) progress("Packing the weights", done, total);
  };
  return {for_bodies.compile_for(machine, model.graph, model.without_names), pool};
}

}  // namespace tamis
