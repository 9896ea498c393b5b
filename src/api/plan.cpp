#include "api/bound_pass.h"
#include "api/model.h"
#include "api/options.h"
#include "api/per_process.h"
#include "text/words.h"

namespace tamis::api {

/// A compiled model, with a session for each of the threads that run it at one time.
class SharedPlan {
 public:
  SharedPlan(std::shared_ptr<const Model> model, CompileOptions options, Watch& watch)
      : model_(std::move(model)), options_(std::move(options)) {
    compiled(watch);
  }

  /// Clears `is_intact` for as long as the state is half way.
  void run(StreamState& state, bool& is_intact, bool is_last, std::span<const tamis_binding> inputs,
           std::span<tamis_binding> outputs, const tamis_options* options) {
    read_options(options, {});
    Watch watch(options);
    Compiled& parts = compiled(watch);
    std::unique_ptr<BoundPass> pass = parts.take_pass();
    pass->bind(inputs, outputs);
    const int64_t position = state.position;
    try {
      is_intact = false;
      pass->run(state, is_last, [&] { return watch.is_cancelled(); });
      is_intact = true;
    } catch (...) {
      is_intact = !pass->has_begun() && state.position == position && !state.ended;
      throw;
    }
    const std::lock_guard lock(parts.mutex);
    parts.idle.push_back(std::move(pass));
  }

  int64_t frames_for(const StreamState& state, size_t output, int64_t frames, bool is_last) {
    Watch watch(nullptr);
    const Plan& plan = *compiled(watch).model.plan;
    require(output < plan.graph.outputs().size(), "the model has only {} outputs",
            plan.graph.outputs().size());
    const Port& port = plan.graph.outputs()[output];
    const auto timeline = plan.value_timelines[port.value];
    require(timeline.has_value(), "output '{}' has no time axis", port.name);
    require(any_size.contains(frames), "a chunk cannot have {} frames", frames);
    StreamState here = {.position = state.position};
    return Chunk{&here, frames, is_last}.value_of(plan.timelines[*timeline]);
  }

 private:
  struct Compiled {
    std::unique_ptr<BoundPass> take_pass() {
      const std::lock_guard lock(mutex);
      if (idle.empty()) return std::make_unique<BoundPass>(model.start_session());
      std::unique_ptr<BoundPass> pass = std::move(idle.back());
      idle.pop_back();
      return pass;
    }

    CompiledModel model;
    std::mutex mutex;
    std::vector<std::unique_ptr<BoundPass>> idle;
  };

  Compiled& compiled(Watch& watch) {
    return compiled_.get(
        [&] { return std::make_unique<Compiled>(compile(*model_, options_, watch.progress())); });
  }

  std::shared_ptr<const Model> model_;
  CompileOptions options_;
  PerProcess<Compiled> compiled_;
};

}  // namespace tamis::api

struct tamis_plan {
  std::shared_ptr<tamis::api::SharedPlan> shared;
};

struct tamis_state {
  std::shared_ptr<tamis::api::SharedPlan> plan;
  tamis::StreamState value;
  bool is_intact = true;
};

namespace tamis::api {

extern "C" {

TAMIS_API tamis_status tamis_model_compile(const tamis_model* model, const tamis_options* options,
                                           tamis_plan** plan) {
  return create(plan, TAMIS_MODEL_ERROR, [&] {
    CompileOptions chosen;
    const auto set_precision = [&](const std::string& name) {
      chosen.precision = static_cast<Precision>(choose("precision", name, precision_names));
    };
    const auto set_device = [&](const std::string& name) {
      chosen.device = static_cast<DeviceKind>(choose("device", name, device_names));
    };
    const auto set_bf16 = [&](const std::string& text) { chosen.bf16 = is_on(text); };
    const auto set_threads = [&](const std::string& text) {
      chosen.threads = number_in(text, 1, ThreadPool::most_threads);
    };
    read_options(options, {{"precision", set_precision},
                           {"device", set_device},
                           {"bf16", set_bf16},
                           {"threads", set_threads}});
    Watch watch(options);
    return tamis_plan{std::make_shared<SharedPlan>(given(model, "model").shared, chosen, watch)};
  });
}

TAMIS_API void tamis_plan_free(tamis_plan* plan) { delete plan; }

TAMIS_API tamis_status tamis_plan_run(tamis_plan* plan, const tamis_binding* inputs,
                                      size_t input_count, const tamis_options* options,
                                      tamis_binding* outputs, size_t output_count) {
  tamis_state whole = {plan != nullptr ? plan->shared : nullptr};
  return tamis_state_run(&whole, inputs, input_count, 1, options, outputs, output_count);
}

TAMIS_API tamis_status tamis_state_create(const tamis_plan* plan, tamis_state** state) {
  return create(state, TAMIS_USAGE_ERROR, [&] { return tamis_state{given(plan, "plan").shared}; });
}

TAMIS_API tamis_status tamis_state_clone(const tamis_state* state, tamis_state** clone) {
  return create(clone, TAMIS_USAGE_ERROR, [&] { return given(state, "state"); });
}

TAMIS_API void tamis_state_free(tamis_state* state) { delete state; }

TAMIS_API tamis_status tamis_state_run(tamis_state* state, const tamis_binding* inputs,
                                       size_t input_count, int is_last,
                                       const tamis_options* options, tamis_binding* outputs,
                                       size_t output_count) {
  return guarded(TAMIS_INPUT_ERROR, [&] {
    auto& [plan, value, is_intact] = given(state, "state");
    require_usage(is_intact && !value.ended, "the sequence has ended or failed");
    given(plan.get(), "plan")
        .run(value, is_intact, is_last != 0, given(inputs, input_count, "inputs"),
             given(outputs, output_count, "outputs"), options);
  });
}

TAMIS_API tamis_status tamis_state_frames(const tamis_state* state, size_t output, int64_t frames,
                                          int is_last, int64_t* count) {
  return guarded(TAMIS_USAGE_ERROR, [&] {
    const tamis_state& known = given(state, "state");
    given(count, "count") = known.plan->frames_for(known.value, output, frames, is_last != 0);
  });
}

}  // extern "C"

}  // namespace tamis::api
