#include "ops/tabular/maps.h"

#include "graph/catalogue.h"

namespace tamis::ops {

std::vector<Fact> ZipMaps::infer(const Facts& inputs) const {
  require(inputs[keys].rank() == 1 && inputs[rows].rank() == 2, "expected a vector and a matrix");
  inputs.unify(inputs[keys].shape[0], inputs[rows].shape[1], "each column needs one key");
  return {Fact::container(ElementType::sequence, Fact{ElementType::map})};
}

void ZipMaps::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const Tensor names = inputs[keys].owned();
  const Tensor values = inputs[rows].owned();
  std::vector<Tensor> maps;
  maps.reserve(values.dimension(0));
  for (int64_t row = 0; row < values.dimension(0); ++row) {
    maps.push_back(
        Tensor::container(ElementType::map, {names, values.rows(row, 1).reshaped(names.shape())}));
  }
  outputs[0] = Tensor::container(ElementType::sequence, maps);
}

std::vector<Fact> UnzipMap::infer(const Facts& inputs) const {
  require(inputs[0].type == ElementType::map, "expected a map");
  return {{key_type, {Dimension(count)}}, {value_type, {Dimension(count)}}};
}

void UnzipMap::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const std::vector<Tensor> parts = inputs[0].parts();
  require(parts.size() == 2, "a map must hold keys and values");
  outputs[0] = parts[0].converted(key_type);
  outputs[1] = parts[1].converted(value_type);
}

const Catalogue::Entry maps_entry([](Catalogue& catalogue) {
  catalogue.add(ZipMaps());
  catalogue.add(UnzipMap(ElementType::i64, ElementType::f32));
});

}  // namespace tamis::ops
