#pragma once

#include "graph/model.h"
#include "runtime/backend.h"
#include "runtime/precision.h"

namespace tamis::gpu {

/// Lowers a graph that is `split`, and puts its weights on the device.
class GpuBackend final : public Backend {
 public:
  /// `device` comes from `device_of`. `host` serves the other nodes.
  GpuBackend(std::shared_ptr<const Device> device, const Backend& host, Precision precision,
             WeightFiles files = {})
      : device_(std::move(device)), host_(host), precision_(precision), files_(std::move(files)) {}

  std::vector<std::unique_ptr<Kernel>> lower(const Graph& graph) const override;
  std::shared_ptr<const Device> device() const override { return device_; }

 private:
  std::shared_ptr<const Device> device_;
  const Backend& host_;
  Precision precision_;
  WeightFiles files_;
};

}  // namespace tamis::gpu
