#include "ops/integer/bytes.h"

#include "graph/catalogue.h"
#include "ops/strides.h"

namespace tamis::ops {

std::vector<Fact> Recenter::infer(const Facts& inputs) const {
  require(is_byte(inputs[0].type), "expected u8 or i8");
  return {{inputs[0].type == ElementType::u8 ? ElementType::i8 : ElementType::u8, inputs[0].shape}};
}

void Recenter::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::transform(inputs[0].data(), inputs[0].data() + inputs[0].count(), outputs[0].data(),
                 [](std::byte code) { return code ^ std::byte{0x80}; });
}

std::vector<Fact> MapBytes::infer(const Facts& inputs) const {
  const bool is_binary = inputs.optional(1) != nullptr;
  const Fact& last = inputs[is_binary ? 1 : 0];
  require(inputs[0].type == ElementType::u8 && last.type == ElementType::u8, "expected u8");
  require(table.type() == ElementType::u8 && table.count() == (is_binary ? 256 * 256 : 256),
          "the table must have one u8 for each value of the inputs");
  return {{ElementType::u8, inputs.broadcast(inputs[0].shape, last.shape)}};
}

void MapBytes::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const bool is_binary = inputs.optional(1) != nullptr;
  const Tensor& last = inputs[is_binary ? 1 : 0];
  const uint8_t* high = inputs[0].values<uint8_t>().data();
  const uint8_t* low = last.values<uint8_t>().data();
  std::byte* result = outputs[0].data();
  Walk<2>(outputs[0].shape(), {broadcast_strides(inputs[0].shape(), outputs[0].rank()),
                               broadcast_strides(last.shape(), outputs[0].rank())})
      .for_each([&](auto offsets) {
        *result++ = table.data()[(is_binary ? 256 * high[offsets[0]] : 0) + low[offsets[1]]];
      });
}

std::vector<Fact> SumBytes::infer(const Facts& inputs) const {
  require(inputs[0].type == ElementType::u8, "expected u8");
  require(0 <= first && first < end && end <= inputs[0].rank(), "it lacks those axes");
  Fact result = {ElementType::i64, inputs[0].shape};
  std::fill(result.shape.begin() + first, result.shape.begin() + end, 1);
  return {result};
}

void SumBytes::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const auto sums = outputs[0].values<int64_t>();
  const uint8_t* code = inputs[0].values<uint8_t>().data();
  std::ranges::fill(sums, 0);
  Walk<1>(inputs[0].shape(), {broadcast_strides(outputs[0].shape(), outputs[0].rank())})
      .for_each([&](auto offsets) { sums[offsets[0]] += *code++; });
}

const Catalogue::Entry bytes_entry([](Catalogue& catalogue) {
  catalogue.add(Recenter());
  catalogue.add(MapBytes({}));
  catalogue.add(SumBytes(0, 0));
});

}  // namespace tamis::ops
