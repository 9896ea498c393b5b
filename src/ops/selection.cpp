#include "ops/selection.h"

#include <algorithm>
#include <numeric>

#include "ops/strides.h"
#include "ops/support.h"

namespace tamis::ops {

std::vector<Fact> Gather::infer(const Facts& inputs) const {
  expect_indices(inputs[indices]);
  expect_axis(inputs[table], axis);
  Dimensions shape = inputs[table].shape;
  shape.insert(shape.erase(shape.begin() + axis), inputs[indices].shape.begin(),
               inputs[indices].shape.end());
  return {{inputs[table].type, shape}};
}

void Gather::copy_picked(const Inputs& inputs, int64_t begin, int64_t end, Tensor& output) const {
  const Tensor& wanted = inputs[indices];
  const auto [outer, size, inner] = AroundAxis(inputs[table].shape(), axis);
  for (int64_t block = 0; block < outer; ++block) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t place =
          place_on_axis(wanted.type() == ElementType::i32 ? wanted.values<int32_t>()[index]
                                                          : wanted.values<int64_t>()[index],
                        size);
      output.copy_from(inputs[table], (block * size + place) * inner,
                       (block * wanted.count() + index) * inner, inner);
    }
  }
}

void Gather::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  copy_picked(inputs, 0, inputs[indices].count(), outputs[0]);
}

std::optional<Reach> Gather::reach(size_t input, const Fact& fact) const {
  return input == indices ? Reach{} : unless_along(axis, fact);
}

std::vector<Fact> TopK::infer(const Facts& inputs) const {
  require(has_cpp_type(inputs[0].type) && inputs[0].rank() > 0, "expected numbers along an axis");
  Dimensions shape = inputs[0].shape;
  inputs.expect(at_least(shape.back(), count),
                "the last axis must hold at least " + count.to_string());
  shape.back() = count;
  return {{inputs[0].type, shape}, {ElementType::i64, shape}};
}

void TopK::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  visit_wide_type(inputs[0].type(), [&]<typename Wide>(Wide) {
    const std::vector<Wide> values = widened<Wide>(inputs[0]);
    Shape order(inputs[0].dimension(-1));
    const auto chosen = std::span(order).first(outputs[0].dimension(-1));
    std::vector<Wide> best;
    Shape places;
    for (size_t row = 0; row < values.size(); row += order.size()) {
      const auto beats = [&](int64_t left, int64_t right) {
        return outranks(values[row + (largest ? left : right)],
                        values[row + (largest ? right : left)]);
      };
      std::iota(order.begin(), order.end(), 0);
      std::ranges::partial_sort(order, order.begin() + std::ssize(chosen),
                                [&](int64_t left, int64_t right) {
                                  return left < right ? !beats(right, left) : beats(left, right);
                                });
      for (const int64_t place : chosen) {
        best.push_back(values[row + place]);
        places.push_back(place);
      }
    }
    store(best, outputs[0]);
    store(places, outputs[1]);
  });
}

std::optional<Reach> TopK::reach(size_t, const Fact& fact) const { return along_last_axis(fact); }

const Catalogue::Entry selection_entry([](Catalogue& catalogue) {
  catalogue.add(Gather());
  catalogue.add(TopK(1));
});

}  // namespace tamis::ops
