#include "ops/experts.h"

#include <algorithm>
#include <cmath>

#include "ops/support.h"

namespace tamis::ops {
namespace {

/// The biases follow the weights among the inputs.
std::vector<double> affine(std::span<const double> row, const Inputs& inputs,
                           Experts::Input weights, const Coding& coding, int64_t expert) {
  std::vector<double> sums = widened(inputs[weights + 1].rows(expert, 1));
  const int64_t depth = std::ssize(row);
  const int64_t columns = std::ssize(sums);
  const size_t scales = Experts::scales_of(weights);
  const bool is_coded = inputs.optional(Experts::up_scales) != nullptr;
  const std::vector<double> matrix =
      is_coded ? coding.decode(inputs[weights], inputs[scales], inputs[scales + 1], depth,
                               expert * columns, columns)
               : widened(inputs[weights].rows(expert, 1));
  for (int64_t index = 0; index < depth; ++index) {
    for (int64_t column = 0; column < columns; ++column) {
      sums[column] +=
          row[index] * matrix[is_coded ? column * depth + index : index * columns + column];
    }
  }
  return sums;
}

std::vector<double> gated(const Experts::Attributes& gate, const std::vector<double>& up) {
  const double limit = gate.limit;
  std::vector<double> hidden(up.size() / 2);
  for (size_t index = 0; index < hidden.size(); ++index) {
    const double opening = std::min(up[gate.interleaved ? 2 * index : index], limit);
    const double linear = up[gate.interleaved ? 2 * index + 1 : hidden.size() + index];
    hidden[index] = opening / (1 + std::exp(-gate.slope * opening)) *
                    (std::clamp(linear, -limit, limit) + gate.offset);
  }
  return hidden;
}

}  // namespace

std::vector<Fact> Experts::infer(const Facts& inputs) const {
  const Fact result = {ElementType::f32, inputs[rows].shape};
  require(inputs[rows].type == result.type && inputs[shares].type == result.type &&
              inputs[choices].type == ElementType::i64,
          "expected rows and shares of f32, and choices of i64");
  require(result.rank() == 2 && inputs[shares].rank() == 2 && inputs[up_biases].rank() == 2,
          "expected rows, shares and biases of rank 2");
  inputs.unify(inputs[choices].shape, inputs[shares].shape, "each choice needs a share");
  inputs.unify(inputs[choices].shape[0], result.shape[0], "each row needs its choices");
  require(attributes.limit >= 0, "the limit is negative");

  const Dimension& width = result.shape[1];
  const Dimension& experts = inputs[up_biases].shape[0];
  const Dimension hidden = quotient(inputs[up_biases].shape[1], 2);
  const auto expect_layer = [&](Input weights, const Dimension& depth, const Dimension& columns,
                                std::string_view role) {
    if (inputs.optional(up_scales) == nullptr) {
      expect_activations(inputs[weights]);
      expect_parameters(inputs, weights, {experts, depth, columns},
                        fmt::format("{} weights", role));
    } else {
      inputs.unify(attributes.coding.infer(inputs, inputs[weights], scales_of(weights), depth),
                   {experts, columns}, fmt::format("the {} weights do not fit their biases", role));
    }
    expect_activations(inputs[weights + 1]);
    expect_parameters(inputs, weights + 1, {experts, columns}, fmt::format("{} biases", role));
  };
  expect_layer(up_weights, width, hidden * 2, "up");
  expect_layer(down_weights, hidden, width, "down");
  expect_residual(inputs, residual, result);
  return {result};
}

void Experts::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const std::vector<double> values = widened(inputs[rows]);
  const size_t width = inputs[rows].dimension(1);
  std::vector<double> output = inputs.optional(residual) != nullptr
                                   ? widened(inputs[residual])
                                   : std::vector<double>(values.size());
  for (int64_t choice = 0; choice < inputs[choices].count(); ++choice) {
    const size_t row = choice / inputs[choices].dimension(1) * width;
    const int64_t expert = inputs[choices].values<int64_t>()[choice];
    check_choice(expert, inputs[up_weights].dimension(0));
    const auto up = affine({&values[row], width}, inputs, up_weights, attributes.coding, expert);
    const auto down =
        affine(gated(attributes, up), inputs, down_weights, attributes.coding, expert);
    for (size_t index = 0; index < width; ++index) {
      output[row + index] += inputs[shares].values<float>()[choice] * down[index];
    }
  }
  store(output, outputs[0]);
}

std::optional<Reach> Experts::reach(size_t input, const Fact&) const {
  return input < up_weights || input == residual ? std::optional(Reach{}) : std::nullopt;
}

Dimension Experts::cost(const Operands<Fact>& inputs, const Fact& output) const {
  return product_of(inputs[choices].shape) * output.shape[1] * 3 *
         quotient(inputs[up_biases].shape[1], 2);
}

const Catalogue::Entry experts_entry([](Catalogue& catalogue) { catalogue.add(Experts({})); });

}  // namespace tamis::ops
