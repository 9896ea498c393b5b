#include "ops/delay.h"

#include "ops/support.h"

namespace tamis::ops {
namespace {

void expect_numbers_to_keep(const Fact& fact) {
  require(!is_object(fact.type), "only numbers can be kept for the next pass");
}

}  // namespace

std::vector<Fact> Delay::infer(const Facts& inputs) const {
  expect_axis(inputs[0], axis);
  expect_numbers_to_keep(inputs[0]);
  Fact result = inputs[0];
  require(result.shape[axis].counts_time() && rows.counts_time(), "expected two timelines");
  require(result.shape[axis].symbol()->timeline->overlap == 0, "expected rows without overlap");
  result.shape[axis] = rows;
  return {result};
}

std::vector<Fact> Recall::infer(const Facts& inputs) const {
  expect_numbers_to_keep(inputs[0]);
  return {inputs[0]};
}

std::vector<Fact> Remember::infer(const Facts& inputs) const {
  expect_numbers_to_keep(inputs[passing]);
  require(inputs[next].type == inputs[recalled].type, "the state changes its type");
  inputs.unify(inputs[next].shape, inputs[recalled].shape, "the state changes its shape");
  return {inputs[passing]};
}

const Catalogue::Entry delay_entry([](Catalogue& catalogue) {
  catalogue.add(Recall());
  catalogue.add(Remember());
});

}  // namespace tamis::ops
