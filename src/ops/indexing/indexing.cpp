#include "ops/indexing/indexing.h"

#include <map>

#include "ops/elementwise.h"
#include "ops/strides.h"

namespace tamis::ops {
namespace {

/// Calls `visit(place in the table, place among the updates)` for each element that is named.
template <typename Visit>
void for_each_named(const Addressing::Places& places, const Visit& visit) {
  for (int64_t update = 0; const int64_t offset : places.offsets) {
    for (int64_t step = 0; step < places.block; ++step) visit(offset + step, update++);
  }
}

Binary::Function combination_for(Scatter::Reduction reduction, ElementType type) {
  using enum Binary::Function;
  switch (reduction) {
    case Scatter::Reduction::product: return multiply;
    case Scatter::Reduction::minimum: return minimum;
    case Scatter::Reduction::maximum: return maximum;
    default: return type == ElementType::boolean ? maximum : add;
  }
}

/// The mean of `count` numbers, which is in range even when their sum is not.
template <typename Wide>
class Mean {
 public:
  void count_one() { ++count_; }

  void add(Wide value) {
    if constexpr (std::is_integral_v<Wide>) {
      // Each adds its share, so the whole part never passes the largest of them.
      const auto count = static_cast<Wide>(count_);
      rest_ += static_cast<int64_t>(value % count);
      whole_ += value / count + static_cast<Wide>(rest_ / count_);
      rest_ %= count_;
    } else {
      whole_ += value;
    }
  }

  /// Of integers, it is rounded down.
  Wide result() const {
    if constexpr (std::is_integral_v<Wide>) return whole_ - (rest_ < 0 ? 1 : 0);
    return static_cast<Wide>(whole_ / count_);
  }

 private:
  int64_t count_ = 1;
  std::conditional_t<std::is_integral_v<Wide>, Wide, long double> whole_ = 0;
  int64_t rest_ = 0;
};

template <typename Wide>
void average_into(std::vector<Wide>& table, const Addressing::Places& places,
                  const std::vector<Wide>& updates) {
  std::map<int64_t, Mean<Wide>> means;
  for_each_named(places, [&](int64_t place, int64_t) { means[place].count_one(); });
  for_each_named(places, [&](int64_t place, int64_t update) { means[place].add(updates[update]); });
  for (auto& [place, mean] : means) {
    mean.add(table[place]);
    table[place] = mean.result();
  }
}

}  // namespace

Dimensions Addressing::shape(const Facts& inputs) const {
  const Fact& table = inputs[0];
  expect_indices(inputs[1]);
  expect_axis(table, axis);
  Dimensions named = inputs[1].shape;
  if (kind == Kind::elements) {
    require(inputs[1].rank() == table.rank(), "the indices must have the table's rank");
    for (int64_t other = 0; other < table.rank(); ++other) {
      if (other == axis) continue;
      inputs.expect(at_least(table.shape[other], named[other]),
                    "the indices are larger than the table");
    }
    return named;
  }
  expect_axis(inputs[1], axis);
  const int64_t length = named.back().constant().value_or(-1);
  named.pop_back();
  require(axis <= std::ssize(named) && length >= 0 && length <= table.rank() - axis,
          "the last axis of the indices must hold at most {} coordinates", table.rank() - axis);
  for (int64_t batch = 0; batch < axis; ++batch)
    named[batch] = inputs.unify(named[batch], table.shape[batch], "the batches differ");
  named.insert(named.end(), table.shape.begin() + axis + length, table.shape.end());
  return named;
}

Addressing::Places Addressing::places(const Shape& table, const Tensor& indices) const {
  Shape strides = strides_of(table);
  if (kind == Kind::elements) {
    Shape offsets = widened<int64_t>(indices);
    const int64_t stride = std::exchange(strides[axis], 0);
    auto offset = offsets.begin();
    Walk<1>(indices.shape(), {strides}).for_each([&](auto position) {
      *offset = position[0] + place_on_axis(*offset, table[axis]) * stride;
      ++offset;
    });
    return {std::move(offsets)};
  }
  const int64_t length = indices.dimension(-1);
  const Shape coordinates = widened<int64_t>(indices);
  const auto tuples = std::span(indices.shape()).first(indices.rank() - 1);
  const int64_t per_batch = element_count(tuples.subspan(axis));
  const int64_t batch_size = element_count(std::span(table).subspan(axis));
  Places places = {.block = element_count(std::span(table).subspan(axis + length))};
  for (int64_t tuple = 0, count = element_count(tuples); tuple < count; ++tuple) {
    int64_t offset = tuple / per_batch * batch_size;
    for (int64_t index = 0; index < length; ++index) {
      offset += place_on_axis(coordinates[tuple * length + index], table[axis + index]) *
                strides[axis + index];
    }
    places.offsets.push_back(offset);
  }
  return places;
}

std::vector<Fact> Pick::infer(const Facts& inputs) const {
  return {{inputs[table].type, addressing.shape(inputs)}};
}

void Pick::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const auto [offsets, block] = addressing.places(inputs[table].shape(), inputs[indices]);
  for (int64_t index = 0; const int64_t offset : offsets)
    outputs[0].copy_from(inputs[table], offset, index++ * block, block);
}

AttributeList Scatter::describe() const {
  AttributeList attributes = addressing.describe();
  attributes.push_back({"reduction", Attribute::Choice(reduction, reduction_names)});
  return attributes;
}

std::vector<Fact> Scatter::infer(const Facts& inputs) const {
  const ElementType type = inputs[table].type;
  require(inputs[updates].type == type, "the updates must have the table's type");
  require(reduction == Reduction::none || !is_object(type), "only numbers can be reduced");
  inputs.unify(inputs[updates].shape, addressing.shape(inputs),
               "the updates do not fit the indices");
  return {inputs[table]};
}

void Scatter::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const Addressing::Places places = addressing.places(inputs[table].shape(), inputs[indices]);
  if (reduction == Reduction::none) {
    outputs[0].copy_from(inputs[table], 0, 0, outputs[0].count());
    for (int64_t index = 0; const int64_t offset : places.offsets)
      outputs[0].copy_from(inputs[updates], index++ * places.block, offset, places.block);
    return;
  }
  const Binary::Function function = combination_for(reduction, outputs[0].type());
  visit_wide_type(outputs[0].type(), [&]<typename Wide>(Wide) {
    std::vector<Wide> values = widened<Wide>(inputs[table]);
    const std::vector<Wide> news = widened<Wide>(inputs[updates]);
    if (reduction == Reduction::mean) {
      average_into(values, places, news);
    } else {
      for_each_named(places, [&](int64_t place, int64_t update) {
        values[place] = Binary::apply(function, values[place], news[update]);
      });
    }
    store(values, outputs[0]);
  });
}

const Catalogue::Entry indexing_entry([](Catalogue& catalogue) {
  catalogue.add(Pick({}));
  catalogue.add(Scatter({}));
});

}  // namespace tamis::ops
