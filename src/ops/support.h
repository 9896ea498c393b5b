#pragma once

// What the shape rules and reference evaluations share.

#include "graph/catalogue.h"

namespace tamis::ops {

/// A float type, with at least that many axes.
void expect_activations(const Fact& fact, int64_t least_rank = 1);
/// An input of any float type, and of that shape. An absent one passes.
void expect_parameters(const Facts& inputs, size_t input, const Dimensions& shape,
                       std::string_view role);
/// The optional input that is added to a result.
void expect_residual(const Facts& inputs, size_t input, const Fact& result);
void expect_axis(const Fact& fact, int64_t axis);
/// i32 or i64.
void expect_indices(const Fact& fact);

/// The reach of an operator that works along the last axis of `fact`.
std::optional<Reach> along_last_axis(const Fact& fact);

/// The outputs of an operator whose sizes only its evaluation tells.
struct Results {
  /// With a fresh symbol for each size that is `Fact::varying`.
  void add(Fact fact) { facts.push_back(with_fresh_sizes(std::move(fact), symbols)); }
  AttributeList describe(AttributeList others = {}) const;

  std::vector<Fact> facts;
  std::vector<Symbol> symbols;
};

/// For the catalogue: a file may give an operator any number of results.
template <typename Class>
Class with_one_result(const Class& filled, size_t /*inputs*/) {
  require(filled.results.facts.size() == 1, "it has one result");
  return filled;
}

/// References compute in f64 or in 64-bit integers, so that their own error is negligible.
template <typename Wide = double>
std::vector<Wide> widened(const Tensor& tensor) {
  std::vector<Wide> values(tensor.count());
  Tensor::view(element_type_of<Wide>(), {tensor.count()}, values.data()).assign(tensor);
  return values;
}

template <typename Wide>
void store(const std::vector<Wide>& values, Tensor& output) {
  output.assign(Tensor::view(element_type_of<Wide>(), {std::ssize(values)}, values.data()));
}

/// Calls `visitor` with a zero of the wide type that holds all values of `type`.
template <typename Visitor>
void visit_wide_type(ElementType type, const Visitor& visitor) {
  if (is_signed_integer(type)) return visitor(int64_t{});
  if (is_integer(type) || type == ElementType::boolean) return visitor(uint64_t{});
  visitor(double{});
}

/// An index as a place on an axis; a negative one counts from the end. The error does not show it,
/// since it may be a token of users' text.
inline int64_t place_on_axis(int64_t index, int64_t size) {
  require(index >= -size && index < size, "an index lies outside an axis of {}", size);
  return index < 0 ? index + size : index;
}

/// Turns logits into weights that sum to 1.
void softmax_in_place(std::span<double> logits);

}  // namespace tamis::ops
