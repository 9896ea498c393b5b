#include "ops/numerical/fourier.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "base/buffer.h"
#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

/// The real and the imaginary part. `std::complex` is several times slower, for the care that its
/// product takes of infinities.
using Complex = double __attribute__((vector_size(16)));
using Signal = std::vector<Complex>;

Complex conjugate(Complex value) { return value * Complex{1, -1}; }

Complex times(Complex left, Complex right) {
  return left * right[0] + Complex{left[1], left[0]} * (Complex{-1, 1} * right[1]);
}

Complex root_of_unity(size_t step, size_t steps) {
  const double angle =
      -2 * std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps);
  return Complex{std::cos(angle), std::sin(angle)};
}

bool has_only_small_factors(size_t length) {
  for (const size_t factor : {2, 3, 5}) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// The forward transform of one length. One with a large prime factor becomes a convolution with a
/// chirp, as Bluestein found.
class Transform {
 public:
  explicit Transform(size_t length)
      : size_(has_only_small_factors(length) ? length : std::bit_ceil(2 * length - 1)) {
    require_memory(5 * size_ * sizeof(Complex));
    spare_.resize(size_);
    for (size_t step = 0; step < size_; ++step) roots_.push_back(root_of_unity(step, size_));
    if (size_ == length) return;
    filter_.resize(size_);
    for (size_t step = 0; step < length; ++step) {
      chirp_.push_back(root_of_unity(step * step % (2 * length), 2 * length));
      filter_[step] = conjugate(chirp_.back()) / static_cast<double>(size_);
      filter_[(size_ - step) % size_] = filter_[step];
    }
    take_all_passes(filter_);
  }

  void operator()(Signal& signal) {
    if (chirp_.empty()) return take_all_passes(signal);
    for (size_t step = 0; Complex & value : signal) value = times(value, chirp_[step++]);
    signal.resize(size_);
    take_all_passes(signal);
    // Between two conjugations, the transform is its own inverse.
    for (size_t bin = 0; Complex & value : signal) value = conjugate(times(value, filter_[bin++]));
    take_all_passes(signal);
    signal.resize(chirp_.size());
    for (size_t bin = 0; Complex & value : signal) value = times(conjugate(value), chirp_[bin++]);
  }

 private:
  void take_all_passes(Signal& signal) {
    size_t run = 1;
    for (; size_ / run % 5 == 0; run *= 5) take_pass<5>(signal, run);
    for (; size_ / run % 3 == 0; run *= 3) take_pass<3>(signal, run);
    for (; run < size_; run *= 2) take_pass<2>(signal, run);
  }

  /// In Stockham's order, which needs no reversal of digits.
  template <size_t Radix>
  void take_pass(Signal& signal, size_t run) {
    const size_t part = size_ / Radix;
    const Complex* source = signal.data();
    const Complex* roots = roots_.data();
    Complex* target = spare_.data();
    for (size_t start = 0; start < part; start += run) {
      for (size_t index = start; index < start + run; ++index) {
#pragma GCC unroll 5
        for (size_t bin = 0; bin < Radix; ++bin) {
          Complex sum = source[index];
#pragma GCC unroll 4
          for (size_t term = 1; term < Radix; ++term) {
            const Complex value = source[index + term * part];
            sum += bin == 0     ? value
                   : Radix == 2 ? -value
                                : times(value, roots[term * bin % Radix * part]);
          }
          target[index + (Radix - 1) * start + bin * run] =
              bin == 0 ? sum : times(sum, roots[start * bin]);
        }
      }
    }
    signal.swap(spare_);
  }

  size_t size_;
  Signal roots_;
  Signal chirp_;
  Signal filter_;
  Signal spare_;
};

}  // namespace

std::vector<Fact> Fourier::infer(const Facts& inputs) const {
  expect_activations(inputs[0], 2);
  require(axis >= 0 && axis < inputs[0].rank() - 1, "axis {} holds no signal", axis);
  Dimensions shape = inputs[0].shape;
  inputs.expect(either(equals(shape.back(), 1), equals(shape.back(), 2)),
                "the last axis must hold 1 or 2 parts of a number");
  inputs.expect(at_least(length, 1) * at_least(any_size.most, length),
                "the length must be positive, and below 2^31");
  if (one_sided && !inverse) inputs.unify(shape.back(), 1, "a one-sided signal must be real");
  shape[axis] = one_sided && !inverse ? quotient(length, 2) + 1 : length;
  shape.back() = one_sided && inverse ? 1 : 2;
  return {{inputs[0].type, shape}};
}

void Fourier::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t points = inputs.value_of(length);
  const int64_t input_parts = inputs[0].dimension(-1);
  const int64_t output_parts = outputs[0].dimension(-1);
  const AroundAxis from(inputs[0].shape(), axis);
  const AroundAxis to(outputs[0].shape(), axis);
  const bool mirrors = one_sided && inverse;
  const int64_t given = std::min(from.size, mirrors ? points / 2 + 1 : points);
  // The inverse is the conjugate of the conjugate's transform.
  const double sign = inverse ? -1 : 1;
  const double scale = inverse ? 1 / static_cast<double>(points) : 1;

  Transform transform(points);
  const std::vector<double> values = widened(inputs[0]);
  std::vector<double> results(outputs[0].count());
  Signal signal;
  for (int64_t block = 0; block < to.outer; ++block) {
    for (int64_t line = 0; line < to.inner / output_parts; ++line) {
      signal.assign(points, Complex{});
      for (int64_t step = 0; step < given; ++step) {
        const double* value = &values[(block * from.size + step) * from.inner + line * input_parts];
        signal[step] = Complex{value[0], input_parts == 2 ? sign * value[1] : 0};
        if (mirrors && step > 0) signal[points - step] = conjugate(signal[step]);
      }
      transform(signal);
      for (int64_t step = 0; step < to.size; ++step) {
        double* result = &results[(block * to.size + step) * to.inner + line * output_parts];
        result[0] = scale * signal[step][0];
        if (output_parts == 2) result[1] = sign * scale * signal[step][1];
      }
    }
  }
  store(results, outputs[0]);
}

const Catalogue::Entry fourier_entry([](Catalogue& catalogue) {
  catalogue.add(Fourier(0, 1, false, false));
});

}  // namespace tamis::ops
