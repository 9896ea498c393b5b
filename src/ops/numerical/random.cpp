#include "ops/numerical/random.h"

#include <cmath>
#include <mutex>
#include <random>
#include <utility>

#include "ops/support.h"

namespace tamis::ops {

/// The standard fixes what the generator gives, but not what its distributions make of that.
struct Random::Stream {
  explicit Stream(uint32_t seed) : generator(seed) {}

  /// With no more than that many bits, so that a narrow type does not round it up to 1.
  double uniform(int bits = 53) {
    const uint64_t high = generator() >> 5;
    const uint64_t all = high << 26 | generator() >> 6;
    return static_cast<double>(all >> (53 - bits) << (53 - bits)) * 0x1p-53;
  }

  /// Marsaglia's polar method, which draws two at a time.
  double normal() {
    if (spare) return *std::exchange(spare, std::nullopt);
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double factor = std::sqrt(-2 * std::log(square) / square);
      spare = y * factor;
      return x * factor;
    }
  }

  std::mutex mutex;
  std::mt19937 generator;
  std::optional<double> spare;
};

Random::Random(Distribution distribution, ElementType type, Dimensions sizes, int64_t seed)
    : distribution_(distribution),
      type_(type),
      sizes_(std::move(sizes)),
      seed_(seed),
      stream_(std::make_shared<Stream>(seed == unseeded ? std::random_device()()
                                                        : static_cast<uint32_t>(seed))) {}

AttributeList Random::describe() const {
  return {{"distribution", Attribute::Choice(distribution_, distribution_names)},
          {"type", &type_},
          {"sizes", &sizes_},
          {"seed", &seed_}};
}

std::vector<Fact> Random::infer(const Facts& inputs) const {
  require(is_float(type_), "it cannot draw {}", name_of(type_));
  for (const Dimension& size : sizes_) inputs.expect(at_least(size, 0), "a size is negative");
  return {{type_, sizes_}};
}

void Random::evaluate(const Inputs&, const Outputs& outputs) const {
  constexpr int significant_bits[] = {24, 53, 11, 8};  // In the order of the float types.
  const int bits = significant_bits[static_cast<size_t>(type_)];
  std::vector<double> values(outputs[0].count());
  const std::lock_guard lock(stream_->mutex);
  for (double& value : values)
    value = distribution_ == Distribution::normal ? stream_->normal() : stream_->uniform(bits);
  store(values, outputs[0]);
}

const Catalogue::Entry random_entry([](Catalogue& catalogue) {
  catalogue.add(Random(Random::Distribution::uniform, ElementType::f32, {}, 0),
                [](const Random& filled, size_t) { return filled.restarted(); });
});

}  // namespace tamis::ops
