#include "engine/engine.h"
#include "engine/gpu_plan.h"
#include "kernels/instruction_sets.h"
#include "passes/passes.h"

namespace tamis {
namespace {

struct GraphCompiler {
  /// The bodies of control flow run on the CPU, and have no files and no cache of their own.
  std::shared_ptr<const Plan> operator()(const Graph& body) const {
    return compile_for(DeviceKind::cpu, machine, body);
  }

  std::shared_ptr<const Plan> compile_for(DeviceKind device, const cpu::Options& options,
                                          const Graph& graph,
                                          const std::function<Graph()>& without_names = {}) const {
    Plan::DetourCompiler detour;
    if (without_names)
      detour = [*this, device, without_names] {
        return compile_for(device, machine, without_names());
      };
    Graph optimized = optimizes ? passes::apply_pipeline(graph) : passes::insert_delays(graph);
    if (device == DeviceKind::cuda)
      return plan_on_gpu(optimized, {options, pool, *this, std::move(detour), vocabulary_size});
    return std::make_shared<const Plan>(std::move(optimized), cpu::CpuBackend(options, *pool),
                                        *this, std::move(detour));
  }

  cpu::Options machine;
  std::shared_ptr<ThreadPool> pool;
  bool optimizes;
  int64_t vocabulary_size;
};

}  // namespace

CompiledModel compile(const Model& model, const CompileOptions& options, const Progress& progress) {
  const auto pool = options.pool ? options.pool : std::make_shared<ThreadPool>(options.threads);
  cpu::Options machine = {.kernels = options.instruction_set.empty()
                                         ? &kernels::best_kernels()
                                         : &kernels::best_kernels(options.instruction_set),
                          .precision = options.precision,
                          .bf16 = options.bf16};
  const GraphCompiler compiler = {machine, pool, options.optimizes, model.vocabulary_size};
  machine.cache_directory = options.cache_directory;
  machine.weight_files = model.weight_files;
  machine.on_packing = [&](int64_t done, int64_t total) {
    if (progress) progress("Packing the weights", done, total);
  };
  return {compiler.compile_for(options.device, machine, model.graph, model.without_names), pool};
}

}  // namespace tamis
