#pragma once

#include <limits>

#include "ops/elementwise.h"
#include "ops/support.h"

namespace tamis::ops {

/// What ends a product or a convolution: clamps a value, and then applies a curve to it.
struct Activation {
  enum class Curve { none, sigmoid, silu, hard_swish, gelu, gelu_tanh };

  static std::optional<Curve> curve_of(Unary::Function function);
  std::optional<Unary::Function> function() const;
  bool clamps() const { return least != Activation().least || most != Activation().most; }
  bool operator==(const Activation&) const = default;

  /// Adds its attributes to an operator's, unless it does nothing.
  AttributeList describe(AttributeList others) const;
  void check(ElementType type) const;
  void apply(std::span<double> values) const;

  float least = -std::numeric_limits<float>::infinity();
  float most = std::numeric_limits<float>::infinity();
  Curve curve = Curve::none;
};

/// The end of a product's reference evaluation: adds those of the inputs that are there, each
/// repeated as needed, and activates.
template <typename Wide>
void finish_sums(std::vector<Wide>& sums, const Inputs& inputs, std::initializer_list<size_t> added,
                 const Activation& activation) {
  for (const size_t input : added) {
    if (inputs.optional(input) == nullptr) continue;
    const std::vector<Wide> terms = widened<Wide>(inputs[input]);
    for (size_t index = 0; index < sums.size(); ++index) sums[index] += terms[index % terms.size()];
  }
  if constexpr (std::is_floating_point_v<Wide>) activation.apply(sums);
}

/// An activation is described only if it does something, so its operator needs two samples.
template <typename Class>
void add_with_activation(Catalogue& catalogue, Class sample) {
  catalogue.add(sample);
  sample.activation.curve = Activation::Curve::silu;
  catalogue.add(sample);
}

}  // namespace tamis::ops
