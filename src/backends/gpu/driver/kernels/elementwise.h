#pragma once

#include "backends/gpu/driver/kernels/arrays.h"

namespace tamis::gpu {

// clang-format off
enum class Function {
  copy, absolute, negate, relu, reciprocal, square_root, exp, log, sin, cos, tanh, erf,
  sigmoid, softplus, silu, hard_swish, gelu, gelu_tanh,
  add, subtract, multiply, divide, power, minimum, maximum, equal, less, less_or_equal,
  select,
};
// clang-format on

TAMIS_ON_DEVICE inline float logistic(float x) { return 1 / (1 + expf(-x)); }

/// False is 0, and true is 1.
TAMIS_ON_DEVICE inline float apply(Function function, float x, float y = 0, float z = 0) {
  constexpr float root_of_half = 0.70710678F;
  constexpr float root_of_eight_over_pi = 1.5957691F;
  switch (function) {
    case Function::copy: return x;
    case Function::absolute: return fabsf(x);
    case Function::negate: return -x;
    case Function::relu: return larger(x, 0);
    case Function::reciprocal: return 1 / x;
    case Function::square_root: return sqrtf(x);
    case Function::exp: return expf(x);
    case Function::log: return logf(x);
    case Function::sin: return sinf(x);
    case Function::cos: return cosf(x);
    case Function::tanh: return tanhf(x);
    case Function::erf: return erff(x);
    case Function::sigmoid: return logistic(x);
    case Function::softplus: return larger(x, 0) + log1pf(expf(-fabsf(x)));
    case Function::silu: return x * logistic(x);
    case Function::hard_swish: return x * smaller(larger(x / 6 + 0.5F, 0), 1);
    case Function::gelu: return x / 2 * erfcf(-x * root_of_half);
    case Function::gelu_tanh:
      return x * logistic(root_of_eight_over_pi * (x + 0.044715F * x * x * x));
    case Function::add: return x + y;
    case Function::subtract: return x - y;
    case Function::multiply: return x * y;
    case Function::divide: return x / y;
    case Function::power: return powf(x, y);
    case Function::minimum: return smaller(x, y);
    case Function::maximum: return larger(x, y);
    case Function::equal: return x == y ? 1 : 0;
    case Function::less: return x < y ? 1 : 0;
    case Function::less_or_equal: return x <= y ? 1 : 0;
    default: return x != 0 ? y : z;
  }
}

/// Elementwise steps, on inputs that broadcast.
struct RunChain {
  static constexpr int most_steps = 16;

  struct Input {
    Numbers numbers;
    Strides strides;
  };
  struct Step {
    Function function;
    int operand_count;
    /// The inputs are numbered first, and then the steps.
    int operands[3];
  };

  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      float results[most_steps];
      float last = 0;
      for (int number = 0; number < step_count; ++number) {
        const Step& step = steps[number];
        const auto operand = [&](int which) -> float {
          if (which >= step.operand_count) return 0;
          const int value = step.operands[which];
          if (value >= input_count) return results[value - input_count];
          return inputs[value].numbers.at(block, inputs[value].strides(item));
        };
        results[number] = last = apply(step.function, operand(0), operand(1), operand(2));
      }
      if (gives_flags) {
        static_cast<bool*>(output)[item] = last != 0;
      } else {
        static_cast<float*>(output)[item] = last;
      }
    });
  }
  bool operator==(const RunChain&) const = default;

  const Input* inputs;
  int input_count;
  const Step* steps;
  int step_count;
  void* output;
  bool gives_flags;
  int64_t count;
};

/// What follows the sums of a product or a convolution, in their place. Any operand may be null.
struct FinishSums {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      float sum = sums[item];
      if (row_scales != nullptr)
        sum = sum * row_scales[item / columns] * column_scales[item % columns];
      if (bias != nullptr) sum += bias[item % columns];
      if (residual != nullptr) sum += residual[item];
      sums[item] = apply(curve, smaller(larger(sum, least), most));
    });
  }
  bool operator==(const FinishSums&) const = default;

  float* sums;
  int64_t count;
  int64_t columns;
  const float* row_scales;
  const float* column_scales;
  const float* bias;
  const float* residual;
  float least;
  float most;
  Function curve;
};

}  // namespace tamis::gpu
