#include "ops/language/chosen_rows.h"

#include "ops/support.h"

namespace tamis::ops {

std::vector<Fact> ChosenRows::infer(const Facts& inputs) const {
  require(inputs[rows].timeline() == Timeline{}, "expected tokens that do not lag");
  require(inputs[places].type == ElementType::i32 && inputs[places].rank() == 1,
          "the places must be a list of i32");
  Dimensions shape = inputs[rows].shape;
  shape[0] = inputs[places].shape[0];
  return {{inputs[rows].type, shape}};
}

void ChosenRows::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t width = outputs[0].count() / outputs[0].dimension(0);
  for (int64_t row = 0; const int32_t place : inputs[places].values<int32_t>()) {
    outputs[0].copy_from(inputs[rows], place_on_axis(place, inputs[rows].dimension(0)) * width,
                         row++ * width, width);
  }
}

const Catalogue::Entry chosen_rows_entry([](Catalogue& catalogue) { catalogue.add(ChosenRows()); });

}  // namespace tamis::ops
