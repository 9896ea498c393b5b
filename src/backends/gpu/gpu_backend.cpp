#include "backends/gpu/gpu_backend.h"

#include "backends/gpu/rules/rules.h"
#include "runtime/transfer.h"

namespace tamis::gpu {
namespace {

CommandQueue& queue_of(const Call& call) { return dynamic_cast<CommandQueue&>(*call.queue); }

class TransferKernel final : public Kernel {
 public:
  explicit TransferKernel(bool is_upload) : is_upload_(is_upload) {}

  void run(const Call& call) const override {
    const auto transfer = is_upload_ ? &CommandQueue::upload : &CommandQueue::download;
    (queue_of(call).*transfer)(call.outputs[0]->data(), call.inputs[0].data(),
                               call.inputs[0].byte_count());
  }

 private:
  bool is_upload_;
};

class DeviceKernel final : public Kernel {
 public:
  DeviceKernel(const Rule& rule, Lowering& lowering)
      : work_(rule.lower(lowering)),
        constants_(lowering.upload_constants()),
        page_bytes_(lowering.page_bytes) {}

  size_t page_bytes() const override { return page_bytes_; }
  void run(const Call& call) const override {
    CommandQueue& queue = queue_of(call);
    queue.begin_node();
    work_({call, queue, constants_});
  }

 private:
  Work work_;
  std::vector<Memory> constants_;
  size_t page_bytes_;
};

}  // namespace

std::vector<std::unique_ptr<Kernel>> GpuBackend::lower(const Graph& graph) const {
  // A kernel that never runs packs no weights.
  std::vector<std::unique_ptr<Kernel>> kernels = host_.lower(graph);
  const std::vector<bool> is_on_device = values_on_device(graph);
  const std::unique_ptr<Queue> queue = device_->open_queue();
  Residence residence = {device_, dynamic_cast<CommandQueue&>(*queue), precision_};
  for (size_t index = 0; const Node& node : graph.nodes()) {
    std::unique_ptr<Kernel>& kernel = kernels[index++];
    if (const auto* transfer = node.as<Transfer>()) {
      kernel = std::make_unique<TransferKernel>(transfer->is_upload);
    } else if (kernel && !node.outputs.empty() && is_on_device[node.outputs[0]]) {
      Lowering lowering({{graph, node}}, residence);
      kernel = with_context(node.to_string(), [&] {
        return std::make_unique<DeviceKernel>(*rule_for(lowering), lowering);
      });
      if (lowering.has_large_constants()) files_.release_pages();
    }
  }
  return kernels;
}

}  // namespace tamis::gpu
