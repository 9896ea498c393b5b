#include "ops/rotary.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "ops/support.h"

namespace tamis::ops {

std::vector<Fact> Rotary::infer(const Facts& inputs) const {
  const Fact& heads = inputs[0];
  expect_activations(heads);
  const int64_t head_size = 2 * std::ssize(frequencies);
  require(heads.rank() == 3 && heads.timeline() && heads.shape[2] == head_size,
          "expected [tokens, heads, {}]", head_size);
  return {{ElementType::f32, heads.shape}};
}

void Rotary::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::vector<double> values = widened(inputs[0]);
  const int64_t pairs = std::ssize(frequencies);
  double* row = values.data();
  for (const Segment& segment : inputs[0].segments) {
    for (int64_t position = segment.position; position < segment.end_position(); ++position) {
      for (int64_t head = 0; head < inputs[0].dimension(1); ++head, row += 2 * pairs) {
        for (int64_t pair = 0; pair < pairs; ++pair) {
          double& first = row[interleaved ? 2 * pair : pair];
          double& second = row[interleaved ? 2 * pair + 1 : pairs + pair];
          const auto turned =
              std::complex(first, second) *
              std::polar(magnitude, static_cast<double>(position) * frequencies[pair]);
          first = turned.real();
          second = turned.imag();
        }
      }
    }
  }
  store(values, outputs[0]);
}

std::optional<Reach> Rotary::reach(size_t, const Fact&) const { return Reach{}; }

std::vector<Fact> Rotate::infer(const Facts& inputs) const {
  Fact result = inputs[rows];
  expect_activations(result);
  const Dimension width = result.shape.back();
  inputs.unify(quotient(width, 2) * 2, width, "the rows must hold pairs");
  for (const Input table : {cosines, sines}) {
    expect_activations(inputs[table]);
    inputs.unify(inputs[table].shape.back(), width, "the tables are not as wide as the rows");
    result.shape = inputs.broadcast(result.shape, inputs[table].shape);
  }
  return {result};
}

void Rotate::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const std::vector<double> given[] = {widened(inputs[rows]), widened(inputs[cosines]),
                                       widened(inputs[sines])};
  const int64_t width = outputs[0].dimension(-1);
  std::vector<double> turned;
  for (int64_t row = 0; row < outputs[0].count() / width; ++row) {
    const auto start = [&](Input input) {
      return &given[input][row_start(inputs[input].shape(), outputs[0].shape(), row)];
    };
    const double* values = start(rows);
    const double* cosine = start(cosines);
    const double* sine = start(sines);
    for (int64_t index = 0; index < width; ++index) {
      const int64_t partner = interleaved ? index ^ 1 : (index + width / 2) % width;
      turned.push_back(values[index] * cosine[index] + values[partner] * sine[index]);
    }
  }
  store(turned, outputs[0]);
}

int64_t Rotate::row_start(const Shape& own, const Shape& shape, int64_t row) {
  if (own == shape) return row * own.back();
  int64_t start = 0;
  int64_t stride = own.back();
  for (int64_t back = 1; back < std::ssize(own); ++back) {
    const int64_t size = shape.rbegin()[back];
    if (own.rbegin()[back] != 1) start += row % size * stride;
    stride *= own.rbegin()[back];
    row /= size;
  }
  return start;
}

Rotary Yarn::rotary(int64_t head_size) const {
  const double pairs = static_cast<double>(head_size) / 2;
  const auto pair_that_turns = [&](double turns) {
    return pairs * std::log(original_context / (turns * 2 * std::numbers::pi)) / std::log(base);
  };
  double low = pair_that_turns(fast_turns);
  double high = pair_that_turns(slow_turns);
  low = std::max(truncate ? std::floor(low) : low, 0.0);
  high = std::min(truncate ? std::ceil(high) : high, 2 * pairs - 1);

  std::vector<double> frequencies(head_size / 2);
  for (double pair = 0; double& frequency : frequencies) {
    const double slowed = std::clamp((pair - low) / std::max(high - low, 1e-3), 0.0, 1.0);
    frequency = std::pow(base, -pair / pairs) * (1 - slowed + slowed / factor);
    ++pair;
  }
  return {frequencies, factor > 1 ? 0.1 * std::log(factor) + 1 : 1};
}

const Catalogue::Entry rotary_entry([](Catalogue& catalogue) {
  catalogue.add(Rotary({}, 1));
  catalogue.add(Rotate(false));
});

}  // namespace tamis::ops
