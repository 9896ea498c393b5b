#include <numeric>

#include "backends/gpu/rules/rules.h"
#include "ops/rotary.h"

namespace tamis::gpu {
namespace {

std::vector<int64_t> positions_of(const RaggedTensor& rows) {
  std::vector<int64_t> positions(rows.dimension(0));
  for (const auto& [row, position, count] : rows.segments)
    std::iota(positions.begin() + row, positions.begin() + row + count, position);
  return positions;
}

Work lower_rotary(Lowering& lowering) {
  const auto& rotary = lowering.as<ops::Rotary>();
  return [rotary, frequencies = lowering.upload(rotary.frequencies)](const Pass& pass) {
    pass.queue.launch(TurnByPosition{.source = pass.input(0),
                                     .positions = pass.queue.table(positions_of(pass.given(0))),
                                     .frequencies = values_of<double>(frequencies),
                                     .magnitude = rotary.magnitude,
                                     .interleaved = rotary.interleaved,
                                     .target = pass.output(),
                                     .rows = pass.result().dimension(0),
                                     .heads = pass.result().dimension(1),
                                     .pairs = std::ssize(rotary.frequencies)});
  };
}

bool takes_rotate(const Site& site) {
  using enum ops::Rotate::Input;
  return site.is_f32(rows) && site.is_parameter(cosines) && site.is_parameter(sines) &&
         site.fact(cosines).shape == site.fact(sines).shape;
}

Work lower_rotate(Lowering& lowering) {
  using enum ops::Rotate::Input;
  lowering.widen({cosines, sines});
  return [interleaved = lowering.as<ops::Rotate>().interleaved](const Pass& pass) {
    const Shape& shape = pass.result().shape();
    pass.queue.launch(TurnByTables{.source = pass.input(rows),
                                   .in_source = broadcast_to(shape, pass.given(rows)),
                                   .cosines = pass.input(cosines),
                                   .sines = pass.input(sines),
                                   .in_tables = broadcast_to(shape, pass.given(cosines)),
                                   .interleaved = interleaved,
                                   .target = pass.output(),
                                   .width = shape.back(),
                                   .count = pass.result().count()});
  };
}

}  // namespace

const Rule rotary_rule = {takes_floats, lower_rotary};
const Rule rotate_rule = {takes_rotate, lower_rotate};

}  // namespace tamis::gpu
