#include "formats/onnx/scientific/scientific.h"
#include "ops/composite/einsum.h"
#include "ops/numerical/matrices.h"

namespace tamis::onnx {

Translators algebra_translators() {
  return {
      {"Einsum",
       [](const NodeView& node) {
         return einsum(std::string(node.attribute("equation").text), node.inputs());
       }},
      {"Det", [](const NodeView& node) { return node.builder().add(Determinant(), node[0]); }},
      {"com.microsoft.Inverse",
       [](const NodeView& node) { return node.builder().add(Inverse(), node[0]); }},
  };
}

}  // namespace tamis::onnx
