#include "engine/gpu_plan.h"

#include "backends/gpu/gpu.h"
#include "backends/gpu/gpu_backend.h"
#include "backends/gpu/rules/arithmetic.h"
#include "backends/gpu/split.h"
#include "engine/checking/probe.h"

namespace tamis {

std::shared_ptr<const Plan> plan_on_gpu(const Graph& optimized, PlanSources sources) {
  const auto device = gpu::device_of(gpu::open_cuda_driver());
  const Graph graph = gpu::split(optimized);
  // The cache would hold the weights that are on the GPU too.
  sources.host.cache_directory.reset();
  const cpu::CpuBackend host(sources.host, *sources.pool);
  auto plan = std::make_shared<const Plan>(
      graph, gpu::GpuBackend(device, host, sources.host.precision, sources.host.weight_files),
      sources.bodies, std::move(sources.detour));
  if (std::ranges::count(plan->memory.is_on_device, true) == 0) return plan;

  kernels::Kernels in_floats = *sources.host.kernels;
  in_floats.has_integer_products = false;
  const cpu::CpuBackend exact({.kernels = &in_floats, .weight_files = sources.host.weight_files},
                              *sources.pool);
  // Well above the rounding of f16 or f32, and well below what a wrong index or a lost term does.
  probe_device({plan, sources.pool},
               {std::make_shared<const Plan>(graph, exact, sources.bodies), sources.pool},
               gpu::rounds_operands(graph, sources.host.precision) ? 2e-2 : 1e-3,
               sources.vocabulary_size);
  return plan;
}

}  // namespace tamis
