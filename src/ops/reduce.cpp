#include "ops/reduce.h"

#include <cmath>

#include "ops/elementwise.h"
#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

Binary::Function step_of(Reduce::Function function) {
  using enum Binary::Function;
  constexpr Binary::Function steps[] = {add, multiply, minimum, maximum, log_add_exp, add};
  return steps[static_cast<size_t>(function)];
}

/// What reducing nothing gives.
template <typename Wide>
Wide neutral_for(Reduce::Function function, ElementType type) {
  if (function == Reduce::Function::product) return 1;
  if (step_of(function) == Binary::Function::add) return 0;
  const bool is_largest = function == Reduce::Function::minimum;
  if (type == ElementType::boolean) return is_largest;
  // The conversion clamps to the type's range.
  return widened<Wide>(
      Tensor::of<float>({}, {is_largest ? INFINITY : -INFINITY}).converted(type))[0];
}

void expect_reducible(Reduce::Function function, ElementType type) {
  require(function == Reduce::Function::log_sum_exp ? is_float(type) : has_cpp_type(type),
          "it does not take {}", name_of(type));
}

}  // namespace

std::vector<Fact> Reduce::infer(const Facts& inputs) const {
  expect_reducible(function, inputs[0].type);
  require(std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end(),
          "the axes must ascend");
  Fact result = inputs[0];
  for (const int64_t axis : axes) {
    expect_axis(result, axis);
    result.shape[axis] = 1;
  }
  return {result};
}

void Reduce::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  visit_wide_type(inputs[0].type(), [&]<typename Wide>(Wide) {
    const std::vector<Wide> values = widened<Wide>(inputs[0]);
    std::vector<Wide> results(outputs[0].count(), neutral_for<Wide>(function, inputs[0].type()));
    const Binary::Function step = step_of(function);
    size_t index = 0;
    Walk<1>(inputs[0].shape(), {broadcast_strides(outputs[0].shape(), inputs[0].rank())})
        .for_each([&](auto offsets) {
          results[offsets[0]] = Binary::apply(step, results[offsets[0]], values[index++]);
        });
    if (function == Function::mean) {
      const size_t count = values.size() / results.size();
      for (Wide& result : results)
        result = Binary::apply(Binary::Function::divide, result, static_cast<Wide>(count));
    }
    store(results, outputs[0]);
  });
}

std::optional<Dimension> Reduce::on_sizes(const Dimensions& elements, ElementType type) const {
  if (elements.empty() || function >= Function::log_sum_exp) return std::nullopt;
  std::optional<Dimension> result = elements[0];
  for (size_t index = 1; result && index < elements.size(); ++index) {
    result = Binary(step_of(function)).on_sizes({*result, elements[index]}, type);
  }
  return result;
}

AttributeList Cumulate::describe() const {
  return {{"function", Attribute::Choice(function, Reduce::function_names)},
          {"axis", &axis},
          {"exclusive", &exclusive},
          {"reverse", &reverse}};
}

std::vector<Fact> Cumulate::infer(const Facts& inputs) const {
  require(function != Reduce::Function::mean, "there is no running mean");
  expect_reducible(function, inputs[0].type);
  expect_axis(inputs[0], axis);
  return {inputs[0]};
}

void Cumulate::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const AroundAxis around(inputs[0].shape(), axis);
  visit_wide_type(inputs[0].type(), [&]<typename Wide>(Wide) {
    std::vector<Wide> values = widened<Wide>(inputs[0]);
    const Wide neutral = neutral_for<Wide>(function, inputs[0].type());
    for (int64_t line = 0; line < around.outer * around.inner; ++line) {
      Wide total = neutral;
      for (int64_t step = 0; step < around.size; ++step) {
        const int64_t place = reverse ? around.size - 1 - step : step;
        Wide& value = values[(line / around.inner * around.size + place) * around.inner +
                             line % around.inner];
        const Wide before = std::exchange(total, Binary::apply(step_of(function), total, value));
        value = exclusive ? before : total;
      }
    }
    store(values, outputs[0]);
  });
}

const Catalogue::Entry reduce_entry([](Catalogue& catalogue) {
  catalogue.add(Reduce(Reduce::Function::sum, {}));
  catalogue.add(Cumulate(Reduce::Function::sum, 0));
});

}  // namespace tamis::ops
