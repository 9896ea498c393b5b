#include "ops/numerical/recurrent.h"

#include <cmath>
#include <numeric>

#include "ops/elementwise.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

double activated(Recurrent::Activation activation, double alpha, double beta, double x) {
  using enum Recurrent::Activation;
  // clang-format off
  switch (activation) {
    case sigmoid: return 1 / (1 + std::exp(-x));
    case tanh: return std::tanh(x);
    case relu: return x < 0 ? 0 : x;
    case softsign: return x / (1 + std::abs(x));
    case softplus: return Binary::apply(Binary::Function::log_add_exp, x, 0.0);
    case leaky_relu: return x < 0 ? alpha * x : x;
    case thresholded_relu: return x <= alpha ? 0 : x;
    case elu: return x < 0 ? alpha * std::expm1(x) : x;
    case affine: return alpha * x + beta;
    case scaled_tanh: return alpha * std::tanh(beta * x);
    case hard_sigmoid: return std::clamp(alpha * x + beta, 0.0, 1.0);
  }
  // clang-format on
  fail("an activation is unknown");
}

std::vector<double> given_or_zeros(const Inputs& inputs, size_t input, int64_t count) {
  return inputs.optional(input) != nullptr ? widened(inputs[input]) : std::vector<double>(count);
}

/// Takes one sequence one step on.
class Stepper {
 public:
  Stepper(const Recurrent& layer, const Inputs& inputs)
      : layer_(layer),
        size_(inputs[Recurrent::weights].dimension(1)),
        weights_(widened(inputs[Recurrent::weights])),
        peepholes_(given_or_zeros(inputs, Recurrent::peepholes, 3 * size_)),
        reset_bias_(given_or_zeros(inputs, Recurrent::reset_bias, size_)),
        previous_(size_),
        reset_(size_) {}

  void operator()(const double* projected, double* hidden, double* cell) {
    projected_ = projected;
    std::copy_n(hidden, size_, previous_.begin());
    for (int64_t unit = 0; unit < size_ && layer_.cell == Recurrent::Cell::gru; ++unit)
      reset_[unit] = gate(1, unit) * (layer_.resets_product ? 1 : previous_[unit]);
    for (int64_t unit = 0; unit < size_; ++unit) {
      hidden[unit] = layer_.cell == Recurrent::Cell::plain ? gate(0, unit)
                     : layer_.cell == Recurrent::Cell::gru ? gru(unit)
                                                           : lstm(unit, cell[unit]);
    }
  }

 private:
  double gru(int64_t unit) const {
    const double recalled = layer_.resets_product
                                ? reset_[unit] * (product(2, unit, previous_) + reset_bias_[unit])
                                : product(2, unit, reset_);
    const double kept = gate(0, unit);
    return (1 - kept) * activate(1, clipped(projected_[2 * size_ + unit] + recalled)) +
           kept * previous_[unit];
  }

  double lstm(int64_t unit, double& cell) const {
    const auto peeping = [&](int64_t index) {
      return gate(index, unit, peepholes_[index * size_ + unit] * cell);
    };
    const double taken = peeping(0);
    const double kept = layer_.couples_gates ? 1 - taken : peeping(2);
    cell = kept * cell + taken * activate(1, clipped(sum(3, unit)));
    cell = std::clamp(cell, -layer_.cell_clip, layer_.cell_clip);
    return peeping(1) * activate(2, cell);
  }

  double product(int64_t index, int64_t unit, const std::vector<double>& state) const {
    return std::transform_reduce(state.begin(), state.end(),
                                 &weights_[(index * size_ + unit) * size_], 0.0);
  }
  double sum(int64_t index, int64_t unit) const {
    return projected_[index * size_ + unit] + product(index, unit, previous_);
  }
  double gate(int64_t index, int64_t unit, double more = 0) const {
    return activate(0, clipped(sum(index, unit) + more));
  }
  double clipped(double value) const { return std::clamp(value, -layer_.clip, layer_.clip); }
  double activate(size_t which, double value) const { return layer_.activate(which, value); }

  const Recurrent& layer_;
  int64_t size_;
  std::vector<double> weights_;
  std::vector<double> peepholes_;
  std::vector<double> reset_bias_;
  std::vector<double> previous_;
  std::vector<double> reset_;
  const double* projected_ = nullptr;
};

}  // namespace

AttributeList Recurrent::describe() const {
  return {{"cell", Attribute::Choice(cell, cell_names)},
          {"reverse", &reverse},
          {"activations", &activations},
          {"alphas", &alphas},
          {"betas", &betas},
          {"clip", &clip},
          {"cell_clip", &cell_clip},
          {"resets_product", &resets_product},
          {"couples_gates", &couples_gates}};
}

std::vector<Fact> Recurrent::infer(const Facts& inputs) const {
  const size_t needed = static_cast<size_t>(cell) + 1;
  require(activations.size() == needed && alphas.size() == needed && betas.size() == needed,
          "it needs {} activations", needed);
  require(clip > 0 && cell_clip > 0, "the clip must be positive");
  expect_activations(inputs[projected]);
  require(inputs[projected].rank() == 3 && inputs[weights].rank() == 2,
          "expected [steps, batch, gates] and a matrix of weights");
  const Dimension& steps = inputs[projected].shape[0];
  const Dimension& batch = inputs[projected].shape[1];
  const Dimension& size = inputs[weights].shape[1];
  inputs.unify(inputs[projected].shape[2], gate_count() * size, "the gates do not fit the weights");
  expect_parameters(inputs, weights, {gate_count() * size, size}, "weights");
  expect_parameters(inputs, first_hidden, {batch, size}, "first hidden state");
  expect_parameters(inputs, first_cell, {batch, size}, "first cell state");
  expect_parameters(inputs, peepholes, {3 * size}, "peepholes");
  expect_parameters(inputs, reset_bias, {size}, "candidate's bias");
  if (inputs.optional(lengths) != nullptr) {
    expect_indices(inputs[lengths]);
    inputs.unify(inputs[lengths].shape, Dimensions{batch}, "each sequence needs one length");
  }
  const Fact state = {inputs[projected].type, {batch, size}};
  return {{state.type, {steps, batch, size}}, state, state};
}

int64_t Recurrent::checked_length(const Inputs& inputs, int64_t item) {
  const int64_t steps = inputs[projected].dimension(0);
  const Tensor* given = inputs.optional(lengths);
  if (given == nullptr) return steps;
  const int64_t length = given->type() == ElementType::i32 ? given->values<int32_t>()[item]
                                                           : given->values<int64_t>()[item];
  require(length >= 0 && length <= steps, "a length of {} is not from 0 to {}", length, steps);
  return length;
}

double Recurrent::activate(size_t which, double value) const {
  return activated(static_cast<Activation>(activations[which]), alphas[which], betas[which], value);
}

std::optional<Reach> Recurrent::reach(size_t input, const Fact& fact) const {
  const bool is_state = input == first_hidden || input == first_cell || input == lengths;
  const bool is_batch =
      input == projected ? fact.time_axis() == 1 : is_state && fact.time_axis() == 0;
  return is_batch && !fact.timeline() ? std::optional(Reach{}) : std::nullopt;
}

void Recurrent::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t batch = outputs[1].dimension(0);
  const int64_t size = outputs[1].dimension(1);
  const std::vector<double> gates = widened(inputs[projected]);
  std::vector<double> hidden = given_or_zeros(inputs, first_hidden, batch * size);
  std::vector<double> cells = given_or_zeros(inputs, first_cell, batch * size);
  std::vector<double> all(outputs[0].count());
  Stepper take_step(*this, inputs);
  for (int64_t item = 0; item < batch; ++item) {
    const int64_t length = checked_length(inputs, item);
    for (int64_t step = 0; step < length; ++step) {
      const int64_t row = (reverse ? length - 1 - step : step) * batch + item;
      take_step(&gates[row * gate_count() * size], &hidden[item * size], &cells[item * size]);
      std::copy_n(&hidden[item * size], size, &all[row * size]);
    }
  }
  store(all, outputs[0]);
  store(hidden, outputs[1]);
  store(cells, outputs[2]);
}

Dimension Recurrent::cost(const Operands<Fact>& inputs, const Fact&) const {
  return product_of(inputs[projected].shape) * inputs[weights].shape[1];
}

const Catalogue::Entry recurrent_entry([](Catalogue& catalogue) { catalogue.add(Recurrent()); });

}  // namespace tamis::ops
