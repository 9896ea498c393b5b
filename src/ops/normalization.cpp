#include "ops/normalization.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/support.h"

namespace tamis::ops {
namespace {

void normalize_rows(const Inputs& inputs, bool centers, float epsilon, Tensor& output) {
  std::vector<double> values = widened(inputs[LayerNorm::rows]);
  const std::vector<double> gains = widened(inputs[LayerNorm::weights]);
  const Tensor* biases = centers ? inputs.optional(LayerNorm::biases) : nullptr;
  const auto shifts = biases != nullptr ? widened(*biases) : std::vector<double>(gains.size());
  const auto width = static_cast<double>(gains.size());
  for (size_t start = 0; start < values.size(); start += gains.size()) {
    const std::span row(&values[start], gains.size());
    const double mean = centers ? std::accumulate(row.begin(), row.end(), 0.0) / width : 0;
    for (double& value : row) value -= mean;
    const double square = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / width;
    for (size_t index = 0; index < row.size(); ++index)
      row[index] = row[index] * (gains[index] / std::sqrt(square + epsilon)) + shifts[index];
  }
  store(values, output);
}

template <typename Narrow>
void stepwise_softmax(std::span<double> row) {
  const auto rounded = [](double value) -> double {
    return static_cast<float>(Narrow(static_cast<float>(value)));
  };
  const double peak = *std::ranges::max_element(row);
  double sum = 0;
  for (double& logit : row) sum += logit = rounded(std::exp(rounded(logit - peak)));
  // A long row's sum may not fit the type.
  if (std::isfinite(rounded(sum))) sum = rounded(sum);
  for (double& weight : row) weight /= sum;
}

}  // namespace

std::vector<Fact> RmsNorm::infer(const Facts& inputs) const {
  expect_activations(inputs[rows]);
  expect_parameters(inputs, weights, {inputs[rows].shape.back()}, "weights");
  return {inputs[rows]};
}

void RmsNorm::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  normalize_rows(inputs, false, epsilon, outputs[0]);
}

std::vector<Fact> LayerNorm::infer(const Facts& inputs) const {
  auto result = RmsNorm(epsilon).infer(inputs);
  expect_parameters(inputs, biases, {inputs[rows].shape.back()}, "biases");
  return result;
}

void LayerNorm::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  normalize_rows(inputs, true, epsilon, outputs[0]);
}

std::optional<Reach> RmsNorm::reach(size_t, const Fact& fact) const {
  return along_last_axis(fact);
}

std::vector<Fact> Softmax::infer(const Facts& inputs) const {
  expect_activations(inputs[0]);
  return {inputs[0]};
}

void Softmax::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::vector<double> values = widened(inputs[0]);
  const size_t width = inputs[0].dimension(-1);
  auto* softmax = softmax_in_place;
  if (inputs[0].type() == ElementType::f16) softmax = stepwise_softmax<Float16>;
  if (inputs[0].type() == ElementType::bf16) softmax = stepwise_softmax<BFloat16>;
  for (size_t row = 0; row < values.size(); row += width) softmax({&values[row], width});
  store(values, outputs[0]);
}

std::optional<Reach> Softmax::reach(size_t, const Fact& fact) const {
  return along_last_axis(fact);
}

void LogSoftmax::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::vector<double> values = widened(inputs[0]);
  const size_t width = inputs[0].dimension(-1);
  for (size_t start = 0; start < values.size(); start += width) {
    const std::span row(&values[start], width);
    const double* largest = &*std::ranges::max_element(row);
    const double peak = *largest;
    double others = 0;
    for (const double& value : row) others += &value == largest ? 0 : std::exp(value - peak);
    for (double& value : row) value = value - peak - std::log1p(others);
  }
  store(values, outputs[0]);
}

const Catalogue::Entry normalization_entry([](Catalogue& catalogue) {
  catalogue.add(RmsNorm(0));
  catalogue.add(LayerNorm(0));
  catalogue.add(Softmax());
  catalogue.add(LogSoftmax());
});

}  // namespace tamis::ops
