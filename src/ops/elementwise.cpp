#include "ops/elementwise.h"

#include "graph/catalogue.h"
#include "ops/strides.h"

namespace tamis::ops {

std::vector<Fact> Select::infer(const Facts& inputs) const {
  require(inputs[condition].type == ElementType::boolean, "the condition must be bool");
  require(inputs[if_true].type == inputs[if_false].type && !is_container(inputs[if_true].type),
          "the choices must be tensors of one type");
  return {{inputs[if_true].type,
           inputs.broadcast(inputs[condition].shape,
                            inputs.broadcast(inputs[if_true].shape, inputs[if_false].shape))}};
}

void Select::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  Tensor& output = outputs[0];
  const auto strides = [&](Input input) {
    return broadcast_strides(inputs[input].shape(), output.rank());
  };
  const auto flags = inputs[condition].values<bool>();
  int64_t index = 0;
  Walk<3>(output.shape(), {strides(condition), strides(if_true), strides(if_false)})
      .for_each([&](auto offsets) {
        const Input chosen = flags[offsets[condition]] ? if_true : if_false;
        output.copy_from(inputs[chosen], offsets[chosen], index++, 1);
      });
}

std::optional<Dimension> Select::on_sizes(const Dimensions& elements, ElementType) const {
  return if_else(elements[condition], elements[if_true], elements[if_false]);
}

AttributeList Cast::describe() const {
  static constexpr std::string_view directions[] = {"up", "down", "nearest"};
  if (!is_small_float(type)) return {{"type", &type}};
  return {{"type", &type},
          {"saturates", &rounding.saturates},
          {"direction", Attribute::Choice(rounding.direction, directions)}};
}

std::vector<Fact> Cast::infer(const Facts& inputs) const {
  require(!is_container(type) && !is_container(inputs[0].type), "only tensors can be cast");
  return {{type, inputs[0].shape}};
}

void Cast::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  if (is_small_float(type)) return encode_small_floats(inputs[0], rounding, outputs[0]);
  outputs[0].assign(inputs[0]);
}

std::optional<Dimension> Cast::on_sizes(const Dimensions& elements, ElementType) const {
  return type == ElementType::boolean ? 1 - equals(elements[0], 0) : elements[0];
}

std::vector<Fact> BitCast::infer(const Facts& inputs) const {
  require(
      !is_object(type) && !is_object(inputs[0].type) && bits_of(type) == bits_of(inputs[0].type),
      "{} is not as wide", name_of(type));
  return {{type, inputs[0].shape}};
}

void BitCast::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  // A bool must hold 0 or 1, and the spare bits of a small type must be as its own.
  Tensor bytes = Tensor::view(ElementType::u8, {inputs[0].byte_count()}, inputs[0].data());
  if (type == ElementType::boolean || (is_integer(type) && bits_of(type) < 8))
    return outputs[0].assign(bytes);
  const int mask = bits_of(type) < 8 ? (1 << bits_of(type)) - 1 : 0xFF;
  std::ranges::transform(bytes.values<uint8_t>(), outputs[0].data(),
                         [&](uint8_t byte) { return static_cast<std::byte>(byte & mask); });
}

const Catalogue::Entry elementwise_entry([](Catalogue& catalogue) {
  catalogue.add(Select());
  catalogue.add(Cast(ElementType::f32));
  catalogue.add(BitCast(ElementType::f32));
});

}  // namespace tamis::ops
