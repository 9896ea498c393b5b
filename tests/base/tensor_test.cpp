#include "base/tensor.h"

#include <cmath>
#include <random>

#include "support/errors.h"

namespace tamis {
namespace {

using testing::ElementsAre;

template <typename Element>
std::vector<Element> listed(const Tensor& tensor) {
  const auto values = tensor.values<Element>();
  return {values.begin(), values.end()};
}

template <typename Narrow>
void expect_nearest_even_rounding() {
  Narrow value{};
  Narrow next{};
  for (value.bits = 0, next.bits = 1; std::isfinite(float(next)); ++value.bits, ++next.bits) {
    const float middle = float(value) + (float(next) - float(value)) / 2;
    ASSERT_EQ(Narrow(float(value)).bits, value.bits);
    ASSERT_EQ(Narrow(-float(value)).bits, value.bits | 0x8000);
    ASSERT_EQ(Narrow(middle).bits, value.bits % 2 == 0 ? value.bits : next.bits);
    ASSERT_EQ(Narrow(std::nextafter(middle, 0.0F)).bits, value.bits);
    ASSERT_EQ(Narrow(std::nextafter(middle, INFINITY)).bits, next.bits);
  }
  EXPECT_EQ(float(Narrow(-INFINITY)), -INFINITY);
  EXPECT_TRUE(std::isnan(float(Narrow(NAN))));
}

TEST(NarrowFloats, RoundEveryValueToNearestEven) {
  expect_nearest_even_rounding<Float16>();
  expect_nearest_even_rounding<BFloat16>();
}

TEST(NarrowFloats, HaveTheStandardBits) {
  EXPECT_EQ(Float16(1.5F).bits, 0x3e00);
  EXPECT_EQ(Float16(65504.0F).bits, 0x7bff);
  EXPECT_EQ(Float16(65520.0F).bits, 0x7c00);
  EXPECT_EQ(Float16(0x1p-24F).bits, 1);
  EXPECT_EQ(BFloat16(1.5F).bits, 0x3fc0);
}

TEST(Tensor, ConvertsToIntegersWithinTheirRange) {
  const Tensor floats = Tensor::of<float>({5}, {-1.9F, 2.9F, 1e20F, -1e20F, NAN});
  EXPECT_THAT(listed<int8_t>(floats.converted(ElementType::i8)), ElementsAre(-1, 2, 127, -128, 0));
}

TEST(Tensor, ConvertsThroughNarrowFloats) {
  const Tensor numbers = Tensor::of<int64_t>({2}, {3, 257});
  const Tensor back = numbers.converted(ElementType::bf16).converted(ElementType::f64);
  EXPECT_THAT(listed<double>(back), ElementsAre(3, 256));
}

TEST(Tensor, ViewsKeepTheirElementsAlive) {
  const Tensor rows = Tensor::of<int32_t>({3, 2}, {1, 2, 3, 4, 5, 6}).rows(1, 2);
  EXPECT_THAT(rows.shape(), ElementsAre(2, 2));
  EXPECT_THAT(listed<int32_t>(rows.reshaped({4})), ElementsAre(3, 4, 5, 6));
}

TEST(Tensor, RefusesMisuse) {
  const Tensor tensor = Tensor::zeros(ElementType::f32, {2, 3});
  EXPECT_ERROR(tensor.values<int32_t>(), "expected i32 elements, found f32");
  EXPECT_ERROR(tensor.reshaped({4}), "cannot reshape [2, 3] to [4]");
  EXPECT_ERROR(tensor.rows(1, 2), "rows 1 to 3 lie outside [2, 3]");
  EXPECT_ERROR(Tensor::zeros(ElementType::f32, {-1}), "negative dimension");
  EXPECT_ERROR(Tensor::zeros(ElementType::f32, {INT64_MAX, 2}), "too large");
}

TEST(Tensor, AZeroDoesNotExcuseTheOtherDimensions) {
  constexpr int64_t large = int64_t{1} << 40;
  EXPECT_EQ(Tensor::zeros(ElementType::f64, {0, large, 1000}).count(), 0);
  for (const Shape& shape :
       {Shape{0, large, large}, {large, 0, large}, {large, large, 0}, {0, INT64_MAX / 4}}) {
    EXPECT_ERROR(Tensor::zeros(ElementType::f64, shape), "too large");
  }
}

TEST(Tensor, EditsOfASequenceLeaveWhatTheyStartedFrom) {
  const auto numbers_in = [](const Tensor& sequence) {
    std::vector<int64_t> numbers;
    for (const Tensor& part : sequence.parts()) numbers.push_back(part.values<int64_t>()[0]);
    return numbers;
  };
  std::minstd_rand random(1);
  std::vector<int64_t> expected;
  Tensor sequence = Tensor::container(ElementType::sequence, {});
  for (int64_t turn = 0; turn < 1200; ++turn) {
    const int64_t size = std::ssize(expected);
    const bool inserts = size == 0 || random() % 4 < (turn < 500 ? 3U : 1U);
    const auto place = static_cast<int64_t>(random() % (inserts ? size + 1 : size));
    const Tensor before = std::exchange(
        sequence, inserts ? sequence.with_part(place, Tensor::view(ElementType::i64, {}, &turn))
                          : sequence.without_part(place));
    ASSERT_EQ(numbers_in(before), expected);
    inserts ? expected.insert(expected.begin() + place, turn)
            : expected.erase(expected.begin() + place);
    ASSERT_EQ(sequence.part_count(), std::ssize(expected));
    if (!inserts) continue;
    ASSERT_EQ(sequence.part(place).values<int64_t>()[0], turn);
  }
  EXPECT_EQ(numbers_in(sequence), expected);
}

}  // namespace
}  // namespace tamis
