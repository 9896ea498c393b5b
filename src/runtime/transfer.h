#pragma once

#include <vector>

#include "graph/graph.h"

namespace tamis {

/// Copies a value between the host and a device.
struct Transfer final : Operator {
  explicit Transfer(bool up) : is_upload(up) {}

  std::string_view name() const override { return is_upload ? "Upload" : "Download"; }
  AttributeList describe() const override { return {}; }
  std::vector<Fact> infer(const Facts& inputs) const override { return {inputs[0]}; }
  void evaluate(const Inputs& inputs, const Outputs& outputs) const override {
    outputs[0].assign(inputs[0]);
  }

  bool is_upload;
};

/// For each value, whether it lies on the device: it does if it is uploaded, or made there. A node
/// runs where its inputs lie, apart from its constants.
std::vector<bool> values_on_device(const Graph& graph);

}  // namespace tamis
