// Products on AMX, or on its model. The tests of bytes and of bf16 cover AMX too.

#include "kernels/amx.h"

#include "coarse_products.h"
#include "ops/experts.h"
#include "ops/matmul.h"
#include "support/sessions.h"
#include "tile_model.h"

#if defined(__x86_64__)

namespace tamis::cpu {
namespace {

using kernels::Arithmetic;
using test::Draws;

class Amx : public CoarseProducts {
 protected:
  void SetUp() override {
    if (amx == nullptr) GTEST_SKIP() << "this CPU lacks the vector instructions that go with AMX";
  }

  void TearDown() override {
    EXPECT_EQ(test::tile_activity().configured_threads, 0);
    if (amx != nullptr && !kernels::request_tile_registers()) {
      EXPECT_GT(test::tile_activity().products, products_before);
    }
  }

  const kernels::Kernels* amx = test::amx_or_its_model();
  const kernels::Kernels& vectors = kernels::best_kernels("avx512_vnni");
  int64_t products_before = test::tile_activity().products;
};

TEST_F(Amx, Bf16RunsOnItsRegisters) {
  const Draws example = float_product(1, ElementType::bf16);
  EXPECT_LE(test::largest_error(run(*amx, example, {.bf16 = true}), example.expected()[0]), 1e-5);
}

TEST_F(Amx, Int8GivesTheBitsOfVectors) {
  for (int seed = 0; seed < 30; ++seed) {
    const Draws example = float_product(seed, ElementType::f32);
    EXPECT_TRUE(test::same_bits(run(*amx, example, {.precision = Precision::fast}),
                                run(vectors, example, {.precision = Precision::fast})))
        << seed;
  }
}

TEST_F(Amx, FastExpertsGiveTheBitsOfVectors) {
  constexpr int64_t rows = 37;
  test::Example example = {{rows}};
  std::vector<int64_t> choices;
  for (int64_t row = 0; row < rows; ++row) choices.insert(choices.end(), {0, row % 9 == 0 ? 1 : 2});
  example.output(
      ops::Experts({1.702, 3, 1, true}),
      {example.tokens({256}), example.tokens(Tensor::of({rows, 2}, choices)), example.tokens({2}),
       example.weights({3, 256, 90}, 0.1F), example.weights({3, 90}), example.weights({3, 45, 256}),
       example.weights({3, 256}), example.tokens({256})});
  const auto run_fast = [&](const kernels::Kernels& table) {
    Session session = start(table, example, {.precision = Precision::fast}, 2);
    return test::run_sequences(session, example.inputs, example.lengths);
  };
  EXPECT_TRUE(test::same_bits(run_fast(*amx), run_fast(vectors)));

  const kernels::Coefficients guessed(*amx, {}, {});
  const kernels::CostModel costs(*amx, &guessed);
  EXPECT_STREQ(costs.pick(Arithmetic::int8, {16, 640, 1280}).tile->name, "amx");
  EXPECT_STREQ(costs.pick(Arithmetic::int8, {1, 640, 1280}).tile->name, "wide");
}

TEST_F(Amx, TheSelfCheckFindsAFaultInAnyProduct) {
  EXPECT_TRUE(kernels::passes_self_check(*amx));
  static const kernels::Kernels& sound = vectors;
  kernels::Kernels faulty = *amx;
  faulty.products[static_cast<int>(Arithmetic::int8)]
      .tiles[kernels::most_tile_kernels - 1]
      .multiply = [](const kernels::Product& product) {
    sound.products[static_cast<int>(Arithmetic::int8)].multiply(product);
    product.output[0] = std::nextafter(product.output[0], INFINITY);
  };
  EXPECT_FALSE(kernels::passes_self_check(faulty));

  faulty = *amx;
  faulty.products[static_cast<int>(Arithmetic::bf16)].tiles[0].multiply =
      [](const kernels::Product& product) {
        kernels::Product shorter = product;
        --shorter.rows;
        sound.products[static_cast<int>(Arithmetic::bf16)].multiply(shorter);
      };
  EXPECT_FALSE(kernels::passes_self_check(faulty));

  faulty = *amx;
  kernels::ByteKernels bytes = *amx->bytes;
  bytes.multiply = [](const kernels::ByteProduct& product, const kernels::SumFinish& finish) {
    kernels::ByteProduct shifted = product;
    shifted.left_zero = 128;
    sound.bytes->multiply(shifted, finish);
  };
  faulty.bytes = &bytes;
  EXPECT_FALSE(kernels::passes_self_check(faulty));
}

}  // namespace
}  // namespace tamis::cpu

#endif
