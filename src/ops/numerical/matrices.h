#pragma once

#include "graph/operator.h"

namespace tamis::ops {

/// Of the square matrices in the last two axes.
struct Determinant final : Operator {
  std::string_view name() const override { return "Determinant"; }
  AttributeList describe() const override { return {}; }
  std::vector<Fact> infer(const Facts& inputs) const override;
  void evaluate(const Inputs& inputs, const Outputs& outputs) const override;
  Dimension cost(const Operands<Fact>& inputs, const Fact& output) const override;
};

/// Of the same. A singular matrix gives infinities or NaN.
struct Inverse final : Operator {
  std::string_view name() const override { return "Inverse"; }
  AttributeList describe() const override { return {}; }
  std::vector<Fact> infer(const Facts& inputs) const override;
  void evaluate(const Inputs& inputs, const Outputs& outputs) const override;
};

}  // namespace tamis::ops
