// Products that pair their steps, against the reference evaluation.

#include "ops/matmul.h"
#include "support/cpu_runs.h"
#include "support/errors.h"

namespace tamis::cpu {
namespace {

using kernels::Arithmetic;
using test::Draws;

class PairedProducts : public testing::Test {
 protected:
  // Those of the plain arithmetics.
  static constexpr double f32_error = 3e-6;
  static constexpr double int16_error = 1e-3;

  void SetUp() override {
    if (!table.has(Arithmetic::paired_f32)) GTEST_SKIP() << "this CPU lacks the instructions";
  }

  Tensor drawn(const Shape& shape) { return test::random_tensor(random, shape, 1); }

  /// What it finds, and what is expected.
  std::pair<Tensor, Tensor> multiply(const Tensor& rows, const Tensor& weights, bool transposed,
                                     Arithmetic arithmetic = Arithmetic::paired_f32) const {
    Draws example;
    example.output(ops::MatMul({transposed}),
                   {example.input(rows), example.graph.add_constant(weights)});
    kernels::Coefficients costs(table, {{kernels::traffic_name, {}}}, {});
    costs.tiles[static_cast<int>(arithmetic)][0] =
        costs.quantizing[static_cast<int>(arithmetic)] = {};
    const auto precision =
        arithmetic == Arithmetic::paired_f32 ? Precision::exact : Precision::balanced;
    return {run_on(table, example, precision, &costs), example.expected()[0]};
  }

  template <typename... Arguments>
  double error_of(const Arguments&... arguments) const {
    const auto [found, expected] = multiply(arguments...);
    return test::row_error(found, expected);
  }

  const kernels::Kernels& table = kernels::best_kernels();
  std::mt19937 random;
};

TEST_F(PairedProducts, ErrAsLittleAsPlainOnesAtEverySize) {
  using Sizes = std::tuple<int64_t, int64_t, int64_t>;
  for (bool transposed = false; const auto& [rows, depth, columns] : {Sizes{1, 1, 9},
                                                                      {2, 7, 17},
                                                                      {3, 384, 64},
                                                                      {4, 385, 15},
                                                                      {5, 779, 65},
                                                                      {24, 45, 130},
                                                                      {6, 3300, 20}}) {
    transposed = !transposed;
    const Tensor left = drawn({rows, depth});
    const Tensor weights = drawn(transposed ? Shape{columns, depth} : Shape{depth, columns});
    EXPECT_LE(error_of(left, weights, transposed), f32_error) << depth;
    const double coarse = error_of(left, weights, transposed, Arithmetic::paired_int16);
    EXPECT_LE(coarse, int16_error) << depth;
    EXPECT_GT(coarse, depth > 1 ? f32_error : -1);
  }
}

TEST_F(PairedProducts, TakeOperandsOfAnySizeAndSign) {
  constexpr int64_t depth = 400;
  for (const float size : {1e-25F, 1.0F, 1e25F}) {
    Tensor rows = drawn({3, depth});
    Tensor weights = drawn({16, depth});
    for (float& value : rows.values<float>()) value = std::fabs(value) * size;
    for (float& value : weights.values<float>()) value /= size;
    // The largest values of both meet in one sum.
    rows.values<float>()[0] = 1000 * size;
    weights.values<float>()[2] = 20 / size;
    EXPECT_LE(error_of(rows, weights, true), f32_error) << size;
    EXPECT_LE(error_of(rows, weights, true, Arithmetic::paired_int16), int16_error) << size;
  }
}

TEST_F(PairedProducts, InputsMayHaveUnitsOfTheirOwn) {
  constexpr int64_t depth = 600;
  for (const bool transposed : {false, true}) {
    Tensor rows = drawn({2, depth});
    Tensor weights = drawn(transposed ? Shape{20, depth} : Shape{depth, 20});
    const auto unit = [](int64_t input) { return std::pow(10.0F, input % 7 - 3); };
    for (int64_t index = 0; float& value : rows.values<float>()) value *= unit(index++ % depth);
    for (int64_t index = 0; float& value : weights.values<float>()) {
      value /= unit(transposed ? index % depth : index / 20);
      ++index;
    }
    EXPECT_LE(error_of(rows, weights, transposed), f32_error);
  }
}

TEST_F(PairedProducts, AFilterBankKeepsQuietBandsBesideLoudOnes) {
  constexpr int64_t bands = 100;
  Tensor powers = drawn({7, 4 * bands});
  for (float& value : powers.values<float>()) value = std::exp(-30 * std::fabs(value));
  Tensor filters = Tensor::zeros(ElementType::f32, {bands, 4 * bands});
  for (int64_t bin = 0; bin < 4 * bands; ++bin)
    filters.values<float>()[bin / 4 * 4 * bands + bin] = 0.3F;
  const auto [found, expected] = multiply(powers, filters, true);
  for (size_t index = 0; const float truth : expected.values<float>())
    ASSERT_NEAR(found.values<float>()[index++], truth, f32_error * truth + 1e-37);
}

TEST_F(PairedProducts, ZerosGiveZerosAndNanStaysInItsRow) {
  for (const auto arithmetic : {Arithmetic::paired_f32, Arithmetic::paired_int16}) {
    Tensor rows = drawn({4, 50});
    Tensor weights = drawn({2, 50});
    std::fill_n(rows.values<float>().begin(), 100, 0.0F);
    rows.values<float>()[50] = NAN;
    rows.values<float>()[103] = INFINITY;
    std::fill_n(weights.values<float>().begin(), 50, 0.0F);
    const auto [found, expected] = multiply(rows, weights, true, arithmetic);
    const auto nan = testing::IsNan();
    const auto infinite = arithmetic == Arithmetic::paired_f32
                              ? testing::Matcher<float>(expected.values<float>()[5])
                              : testing::Matcher<float>(nan);
    EXPECT_THAT(test::listed(found),
                testing::ElementsAre(0, 0, nan, nan, nan, infinite, 0,
                                     testing::FloatNear(expected.values<float>()[7], 1e-2F)));
  }
}

}  // namespace
}  // namespace tamis::cpu
