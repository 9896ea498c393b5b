#include "backends/machines.h"

#include "backends/cpu/cpu_backend.h"
#include "kernels/instruction_sets.h"

#if defined(TAMIS_TESTS_GPUS)
#include "backends/gpu/gpu.h"
#include "backends/gpu/gpu_backend.h"
#include "backends/gpu/host/host_driver.h"
#include "backends/gpu/rules/rules.h"
#include "base/environment.h"
#include "graph/patch.h"
#include "runtime/transfer.h"
#endif

namespace tamis::test {
namespace {

std::shared_ptr<ThreadPool> one_thread() { return std::make_shared<ThreadPool>(1); }

Machine cpu_with(const kernels::InstructionSet& set) {
  return {
      set.kernels->name, [set](const Graph& graph, Precision precision) -> std::optional<Session> {
        if (!set.supported) return std::nullopt;
        const auto pool = one_thread();
        return Session(
            std::make_shared<Plan>(graph, cpu::CpuBackend({set.kernels, precision}, *pool)), pool);
      }};
}

#if defined(TAMIS_TESTS_GPUS)

Graph with_each_node_on_device(const Graph& graph) {
  return patch_each_node(graph, [&](Patch& patch) {
    require(gpu::rule_for({graph, patch.old_node()}) != nullptr, "the GPU does not take {}",
            patch.node().to_string());
    Graph& result = patch.graph();
    std::vector<ValueId> values = patch.node().inputs;
    for (ValueId& input : values) {
      if (input != absent && !result.fact(input).constant)
        input = result.add("up", Transfer(true), {input});
    }
    values = result.add_node(patch.node().name, patch.node().operation, values).outputs;
    for (ValueId& output : values) output = result.add("down", Transfer(false), {output});
    patch.replace(values);
  });
}

Machine gpu_with(const std::string& name,
                 const std::function<std::shared_ptr<gpu::Driver>()>& open) {
  return {name, [open](const Graph& graph, Precision precision) -> std::optional<Session> {
            const auto driver = open();
            if (!driver) return std::nullopt;
            const auto pool = one_thread();
            const cpu::CpuBackend host({&kernels::best_kernels()}, *pool);
            const gpu::GpuBackend backend(gpu::device_of(driver), host, precision);
            return Session(std::make_shared<Plan>(with_each_node_on_device(graph), backend), pool);
          }};
}

std::shared_ptr<gpu::Driver> cuda_if_there() {
  static const auto driver = []() -> std::shared_ptr<gpu::Driver> {
    try {
      return gpu::open_cuda_driver();
    } catch (const Error&) {
      if (environment_variable("TAMIS_TEST_CUDA")) throw;
      return nullptr;
    }
  }();
  return driver;
}

#endif

}  // namespace

std::vector<Machine> all_machines() {
  std::vector<Machine> machines;
  std::ranges::transform(kernels::instruction_sets(), std::back_inserter(machines), cpu_with);
#if defined(TAMIS_TESTS_GPUS)
  for (const bool is_backwards : {false, true}) {
    machines.push_back(gpu_with(is_backwards ? "host_gpu_backwards" : "host_gpu", [=] {
      return std::make_shared<HostDriver>(HostDriver::Options{is_backwards});
    }));
  }
  machines.push_back(gpu_with("cuda", cuda_if_there));
#endif
  return machines;
}

}  // namespace tamis::test
