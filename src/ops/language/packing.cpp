#include "ops/language/packing.h"

#include <bit>

#include "base/arithmetic.h"
#include "graph/catalogue.h"

namespace tamis::ops {

// So the bits of a row of u32 words lie as those of a row of bytes do.
static_assert(std::endian::native == std::endian::little);

int64_t Digits::group_bits() const {
  require(radix >= 2 && radix <= 256 && group >= 1,
          "the radix must be from 2 to 256, and a group must have a code");
  int64_t numbers = 1;
  for (int64_t digit = 0; digit < group; ++digit) numbers = checked_multiply(numbers, radix);
  return static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(numbers - 1)));
}

Dimension Digits::words(const Dimension& codes, ElementType word) const {
  require(word == ElementType::u8 || word == ElementType::u32, "the words must be u8 or u32");
  const int64_t bits = group_bits();
  return quotient_up(quotient_up(codes, group) * bits, bits_of(word));
}

std::vector<Fact> Pack::infer(const Facts& inputs) const {
  require(inputs[0].type == ElementType::u8 && inputs[0].rank() >= 1, "expected rows of u8");
  Dimensions shape = inputs[0].shape;
  shape.back() = digits.words(shape.back(), type);
  return {{type, shape}};
}

void Pack::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t count = inputs[0].dimension(-1);
  const int64_t bits = digits.group_bits();
  std::fill_n(outputs[0].data(), outputs[0].byte_count(), std::byte{0});
  for (int64_t row = 0; row < inputs[0].count() / count; ++row) {
    const auto codes = inputs[0].values<uint8_t>().subspan(row * count, count);
    std::byte* bytes = outputs[0].data() + row * outputs[0].dimension(-1) * size_of(type);
    for (int64_t first = 0, bit = 0; first < count; first += digits.group) {
      int64_t number = 0;
      for (int64_t index = std::min(first + digits.group, count); index-- > first;) {
        require(codes[index] < digits.radix, "a code is not below {}", digits.radix);
        number = number * digits.radix + codes[index];
      }
      for (const int64_t end = bit + bits; bit < end; ++bit, number /= 2)
        bytes[bit / 8] |= static_cast<std::byte>((number & 1) << bit % 8);
    }
  }
}

std::vector<Fact> Unpack::infer(const Facts& inputs) const {
  require(inputs[0].rank() >= 1, "expected rows");
  Dimensions shape = inputs[0].shape;
  inputs.expect(at_least(shape.back(), digits.words(count, inputs[0].type)),
                "the rows hold fewer codes than are asked for");
  shape.back() = count;
  return {{ElementType::u8, shape}};
}

void Unpack::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t wanted = outputs[0].dimension(-1);
  const int64_t bits = digits.group_bits();
  for (int64_t row = 0; row < outputs[0].count() / wanted; ++row) {
    const auto codes = outputs[0].values<uint8_t>().subspan(row * wanted, wanted);
    const std::byte* bytes =
        inputs[0].data() + row * inputs[0].dimension(-1) * size_of(inputs[0].type());
    for (int64_t first = 0, start = 0; first < wanted; first += digits.group, start += bits) {
      int64_t number = 0;
      for (int64_t bit = start + bits; bit-- > start;)
        number = 2 * number + (static_cast<int>(bytes[bit / 8]) >> bit % 8 & 1);
      for (int64_t index = first; index < std::min(first + digits.group, wanted); ++index) {
        codes[index] = static_cast<uint8_t>(number % digits.radix);
        number /= digits.radix;
      }
    }
  }
}

const Catalogue::Entry packing_entry([](Catalogue& catalogue) {
  catalogue.add(Pack({2}, ElementType::u8));
  catalogue.add(Unpack({2}, 0));
});

}  // namespace tamis::ops
