// What the API asks of the engine about checkpoints and GPUs, in a build that has neither.

#include "engine/engine.h"
#include "engine/gpu_plan.h"

namespace tamis {

std::filesystem::path locate_model(std::string_view name, const Progress&) { return name; }

Model load_checkpoint_from_bytes(std::string_view, std::string_view) {
  fail("this build reads no checkpoints");
}

std::shared_ptr<const Plan> plan_on_gpu(const Graph&, PlanSources) {
  fail("this build runs only on the CPU");
}

}  // namespace tamis
