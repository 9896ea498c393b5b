#include "ops/sizes.h"

#include <numeric>

#include "graph/bindings.h"
#include "ops/support.h"

namespace tamis::ops {

std::vector<Fact> Sizes::infer(const Facts&) const {
  require(element_count(shape) == std::ssize(elements) && !is_object(type),
          "the sizes do not fit their shape");
  return {{type, {shape.begin(), shape.end()}}};
}

void Sizes::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  if (type != ElementType::i64) return store(inputs.values_of(elements), outputs[0]);
  for (size_t index = 0; int64_t& value : outputs[0].values<int64_t>())
    value = inputs.value_of(elements[index++]);
}

std::vector<Fact> Measure::infer(const Facts& inputs) const {
  require(!is_object(inputs[0].type), "sizes must be numbers");
  inputs.unify(product_of(inputs[0].shape), std::ssize(symbols),
               fmt::format("expected {} elements", symbols.size()));
  return {};
}

void Measure::evaluate(const Inputs& inputs, const Outputs&) const {
  const Shape values = widened<int64_t>(inputs[0]);
  for (size_t index = 0; const Symbol& symbol : symbols) {
    require(symbol.range.contains(values[index]), "a size or an axis is not from {} to {}",
            symbol.range.least, symbol.range.most);
    inputs.bindings().set(symbol, values[index++]);
  }
}

void Positions::evaluate(const Inputs&, const Outputs& outputs) const {
  const auto values = outputs[0].values<int64_t>();
  std::iota(values.begin(), values.end(), 0);
}

const Catalogue::Entry sizes_entry([](Catalogue& catalogue) {
  catalogue.add(Sizes({}, {}));
  catalogue.add(Measure({}));
  catalogue.add(Positions(0));
});

}  // namespace tamis::ops
