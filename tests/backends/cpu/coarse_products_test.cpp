// The arithmetics that only some instruction sets have.

#include "coarse_products.h"

#include "support/sessions.h"
#include "tile_model.h"

namespace tamis::cpu {
namespace {

template <kernels::Arithmetic Kind>
class SetsThatHave : public CoarseProducts {
 protected:
  void SetUp() override {
    for (const auto& [table, supported] : kernels::instruction_sets()) {
      if (supported && table->has(Kind)) tables.push_back(table);
    }
    const kernels::Kernels* amx = test::amx_or_its_model();
    if (amx != nullptr && amx->has(Kind)) tables.push_back(amx);
    if (tables.empty()) GTEST_SKIP() << "this CPU lacks the instructions";
  }

  std::vector<const kernels::Kernels*> tables;
};

using Bf16 = SetsThatHave<kernels::Arithmetic::bf16>;
using SplitBytes = SetsThatHave<kernels::Arithmetic::split_int8>;

TEST_F(Bf16, RoundsNothingButTheOperands) {
  for (int seed = 0; seed < 30; ++seed) {
    const Draws example = float_product(seed, ElementType::bf16);
    const Tensor expected = example.expected()[0];
    for (const kernels::Kernels* table : tables) {
      EXPECT_LE(test::largest_error(run(*table, example, {.bf16 = true}), expected), 1e-5)
          << table->name << ", seed " << seed;
    }
  }
}

TEST_F(Bf16, RoundsToTheNearestEvenAndOnlyOnRequest) {
  Draws example;
  const std::vector<float> given = {257, 259, 258.5, INFINITY};
  example.output(ops::MatMul({}), {example.input(Tensor::of({4, 1}, given)),
                                   example.graph.add_constant(Tensor::of<float>({1, 1}, {257}))});
  for (const kernels::Kernels* table : tables) {
    EXPECT_THAT(test::listed(run(*table, example, {.bf16 = true})),
                testing::ElementsAre(256 * 256, 260 * 256, 258 * 256, INFINITY));
    EXPECT_EQ(test::listed(run(*table, example, {}))[0], 257 * 257);
  }
  const kernels::Kernels& without = kernels::best_kernels("generic");
  EXPECT_EQ(test::listed(run(without, example, {.bf16 = true}))[0], 257 * 257);
}

TEST_F(Bf16, KeepsASequencesBitsInAnyChunks) {
  test::Example example = {{40, 3}};
  example.output(ops::MatMul({}), {example.tokens({150}), example.weights({150, 20})});
  for (const kernels::Kernels* table : tables) {
    Session session = start(*table, example, {.bf16 = true});
    const Tensor whole = test::run_sequences(session, example.inputs, example.lengths);
    EXPECT_THAT(test::row_error(whole, example.expected()[0]),
                testing::AllOf(testing::Gt(1e-3), testing::Lt(6e-3)));
    EXPECT_TRUE(
        test::same_bits(whole, test::run_sequences(session, example.inputs, example.lengths, 3)));
  }
}

TEST_F(SplitBytes, KeepAboutThirteenBits) {
  // A block with one value is the worst case: its low bytes are all alike, so their products add
  // up.
  for (const auto& [depth, most] :
       {std::pair{40, 0x1p-13}, {64, 0x1p-13}, {701, 0x1p-13}, {129, 0x1p-11}}) {
    Draws example;
    example.output(ops::MatMul({}), {example.input({7, depth}), example.weights({depth, 90})});
    const Tensor found = run(*tables[0], example, {.precision = Precision::balanced});
    EXPECT_THAT(test::row_error(found, example.expected()[0]),
                testing::AllOf(testing::Gt(0x1p-16), testing::Lt(most)))
        << depth;
  }
}

TEST_F(SplitBytes, AndWholeOnesGiveTheSameBitsByLaneAndBySquare) {
  for (int seed = 0; seed < 30; ++seed) {
    const Draws example = float_product(seed, ElementType::f32);
    for (const Precision precision : {Precision::balanced, Precision::fast}) {
      EXPECT_TRUE(test::same_bits(run(*tables.front(), example, {.precision = precision}),
                                  run(*tables.back(), example, {.precision = precision})))
          << seed;
    }
  }
}

}  // namespace
}  // namespace tamis::cpu
