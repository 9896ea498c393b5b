#include "ops/language/linear_attention.h"

#include "ops/support.h"

namespace tamis::ops {

std::vector<Fact> LinearAttention::infer(const Facts& inputs) const {
  for (size_t input = 0; input < inputs.size(); ++input) {
    require(inputs.optional(input) == nullptr || inputs[input].type == ElementType::f32,
            "expected f32");
  }
  require(inputs[queries].rank() == 5 && inputs[values].rank() == 4 && inputs[keys].rank() == 4 &&
              inputs[memory].rank() == 4,
          "expected queries of rank 5, and keys, values and a memory of rank 4");
  const Dimensions& shape = inputs[queries].shape;
  const Dimension& value_size = inputs[values].shape[3];
  const Dimensions memory_shape = {shape[0], shape[2], shape[4], value_size};
  expect_parameters(inputs, keys, {shape[0], shape[1], shape[2], shape[4]}, "keys");
  expect_parameters(inputs, decays, inputs[keys].shape, "decays");
  expect_parameters(inputs, values, {shape[0], shape[1], shape[2], value_size}, "values");
  expect_parameters(inputs, rates, {shape[0], shape[1], shape[2]}, "rates");
  expect_parameters(inputs, memory, memory_shape, "state");
  std::vector<Fact> results = {
      {ElementType::f32, {shape[0], shape[1], shape[2], shape[3], value_size}},
      {ElementType::f32, memory_shape}};
  if (gives_history)
    results.push_back({ElementType::f32, {shape[0], shape[1], shape[2], shape[4], value_size}});
  return results;
}

void LinearAttention::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const Shape& shape = inputs[queries].shape();
  const int64_t heads = shape[2];
  const int64_t readers = shape[3];
  const int64_t key_size = shape[4];
  const int64_t value_size = inputs[values].dimension(3);
  const int64_t area = key_size * value_size;
  const auto data = [&](Input input) {
    return inputs.optional(input) != nullptr ? inputs[input].values<float>().data() : nullptr;
  };

  std::vector<double> memories = widened(inputs[memory]);
  std::vector<double> recalled(value_size);
  for (int64_t step = 0; step < shape[0] * shape[1] * heads; ++step) {
    double* matrix = memories.data() + (step / heads / shape[1] * heads + step % heads) * area;
    const auto recall = [&](const float* cue) {
      std::ranges::fill(recalled, 0.0);
      for (int64_t row = 0; row < key_size; ++row) {
        for (int64_t column = 0; column < value_size; ++column)
          recalled[column] += cue[row] * matrix[row * value_size + column];
      }
    };
    for (int64_t row = 0; data(decays) != nullptr && row < key_size; ++row) {
      const float decay = data(decays)[step * key_size + row];
      for (double& weight : std::span(matrix + row * value_size, value_size)) weight *= decay;
    }

    const float* key = data(keys) + step * key_size;
    const float* value = data(values) + step * value_size;
    const float* rate = data(rates);
    if (rate != nullptr) recall(key);
    for (int64_t column = 0; column < value_size; ++column)
      recalled[column] =
          rate != nullptr ? rate[step] * (value[column] - recalled[column]) : value[column];
    for (int64_t row = 0; row < key_size; ++row) {
      for (int64_t column = 0; column < value_size; ++column)
        matrix[row * value_size + column] += key[row] * recalled[column];
    }

    for (int64_t reader = step * readers; reader < (step + 1) * readers; ++reader) {
      recall(data(queries) + reader * key_size);
      std::ranges::copy(recalled, outputs[0].values<float>().data() + reader * value_size);
    }
    if (gives_history) std::copy_n(matrix, area, outputs[2].values<float>().data() + step * area);
  }
  store(memories, outputs[1]);
}

const Catalogue::Entry linear_attention_entry([](Catalogue& catalogue) {
  catalogue.add(LinearAttention(false));
});

}  // namespace tamis::ops
