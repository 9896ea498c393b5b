// The split, the transfers, replays and the probe, on a GPU in host memory.

#include "backends/gpu/gpu_backend.h"

#include "backends/cpu/cpu_backend.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/host/host_driver.h"
#include "backends/gpu/split.h"
#include "engine/checking/probe.h"
#include "kernels/instruction_sets.h"
#include "ops/attention.h"
#include "ops/experts.h"
#include "ops/layout.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/sizes.h"
#include "passes/passes.h"
#include "support/errors.h"
#include "support/images.h"
#include "support/sessions.h"

namespace tamis::gpu {
namespace {

using test::Draws;
using testing::ElementsAre;

class HostGpu : public testing::Test {
 protected:
  Session start(const Draws& example, Precision precision = Precision::exact) const {
    return {std::make_shared<Plan>(split(passes::insert_delays(example.graph)),
                                   GpuBackend(device_of(driver), host, precision)),
            pool};
  }

  void probe(const Draws& example) const {
    Session tested = start(example);
    Session trusted(std::make_shared<Plan>(tested.plan().graph, host), pool);
    probe_device(std::move(tested), std::move(trusted), 1e-4, 0);
  }

  static ValueId product(Draws& example, ValueId rows) {
    return example.add(ops::MatMul({}),
                       {rows, example.weights({8, 8}, 0.3F), example.weights({8})});
  }

  /// Of any number of rows, or of sequences.
  static Draws layers(Dimension rows) {
    Draws example;
    ValueId value = example.graph.add_input("rows", {ElementType::f32, {std::move(rows), 8}});
    for (int layer = 0; layer < 5; ++layer) value = product(example, value);
    example.graph.add_output("output", value);
    return example;
  }

  static Draws attending(Reach band, int64_t tokens) {
    Draws example = {{{tokens}}};
    const ValueId heads =
        example.add(ops::Reshape({2, 4}, 1), {product(example, example.tokens({8}))});
    ops::Attention attention(band, 0.5F);
    attention.keeps_keys = band.after == 0;
    example.output(attention, {heads, heads, heads});
    return example;
  }

  std::shared_ptr<test::HostDriver> driver =
      std::make_shared<test::HostDriver>(test::HostDriver::Options{});
  std::shared_ptr<ThreadPool> pool = std::make_shared<ThreadPool>(1);
  cpu::CpuBackend host = {{&kernels::best_kernels()}, *pool};
};

TEST_F(HostGpu, AnOperatorThatItLacksRunsOnTheCpuBetweenTransfers) {
  Draws example;
  const ValueId rows = example.input({3, 8});
  const ValueId flat = example.add(ops::Reshape({24}), {product(example, rows)});
  const ValueId running = example.add(ops::Cumulate(ops::Reduce::Function::sum, 0), {flat});
  const ValueId second = product(example, example.add(ops::Reshape({3, 8}), {running}));
  example.output(ops::Binary(ops::Binary::Function::add), {second, rows});
  example.graph.add_output("flat", flat);
  example.graph.add_output("given", rows);

  Session session = start(example);
  EXPECT_THAT(test::operators_of(session.plan().graph),
              ElementsAre("Upload", "MatMul", "Reshape", "Download", "Cumulate", "Reshape",
                          "Upload", "MatMul", "Add", "Download"));
  session.run(example.inputs);
  for (size_t index = 0; const Tensor& expected : example.expected())
    EXPECT_LE(test::largest_error(session.output(index++), expected), 1e-6);
}

TEST_F(HostGpu, WorkWithoutProductsStaysOnTheCpu) {
  Draws example;
  const ValueId bent = example.add(ops::Unary(ops::Unary::Function::tanh), {example.input({3, 8})});
  example.output(ops::Cumulate(ops::Reduce::Function::sum, 0), {bent});
  EXPECT_THAT(test::operators_of(split(example.graph)), ElementsAre("Tanh", "Cumulate"));
}

TEST_F(HostGpu, ASizeThatItComputesComesBackFirst) {
  Draws example;
  const ValueId sizes =
      example.add(ops::MatMul({}), {example.input(Tensor::of<float>({1}, {2})),
                                    example.graph.add_constant(Tensor::of<float>({1, 1}, {3}))});
  const Symbol count = Symbol::fresh();
  example.graph.add_node("measure", std::make_shared<ops::Measure>(std::vector{count}),
                         {example.add(ops::Cast(ElementType::i64), {sizes})});
  example.output(ops::Expand({Dimension(count)}), {sizes});
  Session session = start(example);
  session.run(example.inputs);
  EXPECT_EQ(test::listed(session.output(0)), std::vector<float>(6, 6));
}

TEST_F(HostGpu, ARepeatedPassIsReplayedOnNewInputsAndMovesNoWeights) {
  Draws example = layers(Dimension(Symbol{"rows"}));
  Session session = start(example);
  const auto run = [&](int64_t rows) {
    example.inputs = {test::random_tensor(example.random, {rows, 8})};
    session.run(example.inputs);
    EXPECT_LE(test::largest_error(session.output(0), example.expected()[0]), 1e-6);
  };
  for (const int64_t rows : {9, 8, 3, 8, 3}) run(rows);
  EXPECT_EQ(driver->counts.captures, 2);

  const auto before = driver->counts;
  for (const int64_t rows : {8, 3, 8}) run(rows);
  EXPECT_EQ(driver->counts.replays, before.replays + 3);
  EXPECT_EQ(driver->counts.runs, before.runs);
  EXPECT_EQ(driver->counts.bytes_held, before.bytes_held);
  EXPECT_EQ(driver->counts.bytes_uploaded - before.bytes_uploaded, 3 * Driver::alignment);
  EXPECT_EQ(driver->counts.bytes_downloaded - before.bytes_downloaded, 19 * 8 * sizeof(float));
  // Its values move to larger slots, and what was captured must not serve again.
  for (const int64_t rows : {500, 8, 8, 8}) run(rows);
}

TEST_F(HostGpu, SensitiveProductsKeepMoreBitsThanOneHalfHas) {
  constexpr auto high = ops::Sensitivity::high;
  Draws example = {{{3}}};
  const auto weights = [&](const Shape& shape) {
    return example.weights(shape, 0.2F, ElementType::bf16);
  };
  const ValueId rows =
      example.add(ops::MatMul({.sensitivity = high}), {example.tokens({70}), weights({70, 20})});
  example.output(
      ops::Experts({.slope = 1, .limit = 7, .sensitivity = high}),
      {rows, example.tokens(Tensor::of<int64_t>({3, 1}, {0, 1, 1})), example.tokens({1}),
       weights({2, 20, 140}), weights({2, 140}), weights({2, 70, 20}), weights({2, 20})});
  const auto error_at = [&](Precision precision) {
    Session session = start(example, precision);
    return test::row_error(test::run_sequences(session, example.inputs, {3}),
                           example.expected()[0]);
  };
  EXPECT_LT(error_at(Precision::balanced), 2e-6);
  EXPECT_GT(error_at(Precision::fast), 5e-5);
}

TEST_F(HostGpu, AForkGoesOnByItselfAndItsMemoryIsGivenBack) {
  for (const Reach band : {Reach{6, 6}, Reach{100, 0}}) {
    Draws example = attending(band, 30);
    Session session = start(example);
    const Tensor expected = example.expected()[0];
    const auto push = [&](StreamState& state, const Tensor& rows, bool last) {
      session.run({&rows, 1}, std::array{Chunk{&state, rows.dimension(0), last}});
    };
    StreamState whole;
    push(whole, example.inputs[0], true);
    const size_t held = driver->counts.bytes_held;

    StreamState state;
    push(state, example.inputs[0].rows(0, 20), false);
    StreamState fork = state;
    push(fork, test::random_tensor(example.random, {5, 8}), false);
    push(state, example.inputs[0].rows(20, 10), true);
    EXPECT_LE(
        test::largest_error(session.output(0), expected.rows(20 - band.after, 10 + band.after)),
        1e-6);
    fork = {};
    EXPECT_EQ(driver->counts.bytes_held, held);
  }
}

TEST_F(HostGpu, ADroppedPassLeavesNothingBehind) {
  const Draws example = attending({6, 6}, 30);
  Session session = start(example);
  test::run_sequences(session, example.inputs, {30});
  {
    StreamState state;
    const std::array chunks = {Chunk{&state, 30, false}};
    session.begin(example.inputs, chunks);
    for (size_t step = 0; step + 1 < session.plan().steps.size(); ++step) session.step();
  }
  EXPECT_LE(test::largest_error(test::run_sequences(session, example.inputs, {30}),
                                example.expected()[0]),
            1e-6);
}

TEST_F(HostGpu, APassThatRunsOutOfMemoryFailsAlone) {
  Draws example = layers(Dimension(Symbol{"rows"}));
  Session session = start(example);
  const std::vector large = {Tensor::zeros(ElementType::f32, {40'000, 8})};
  example.inputs = {test::random_tensor(example.random, {3, 8})};
  for (const size_t room : {1 << 20, 4 << 20, 6 << 20}) {
    driver->options.capacity = driver->counts.bytes_held + room;
    EXPECT_ERROR(session.sibling().run(large), "cannot allocate");
  }
  driver->options.capacity = driver->counts.bytes_held + (4 << 20);
  EXPECT_ERROR(session.run(large), "cannot allocate");
  driver->options.capacity = SIZE_MAX;
  session.run(example.inputs);
  EXPECT_LE(test::largest_error(session.output(0), example.expected()[0]), 1e-6);
}

TEST_F(HostGpu, TheProbePassesASoundDeviceAndNamesTheNodeOfAFaultyOne) {
  for (const Draws& example : {layers(Dimension(Symbol{"rows"})), layers(Dimension::tokens()),
                               attending({6, 6}, 1), attending({100, 0}, 1)}) {
    driver->options.is_faulty = false;
    probe(example);
    driver->options.is_faulty = true;
    EXPECT_ERROR(probe(example),
                 "the GPU disagrees with the CPU, and is not used: node 'node' (MatMul)");
  }
  EXPECT_GT(driver->counts.replays, 0);
}

TEST_F(HostGpu, TheProbeRefusesAReplayThatKeepsItsFirstResults) {
  driver->options.has_stale_replays = true;
  for (const Dimension& rows : {Dimension(Symbol{"rows"}), Dimension::tokens()})
    EXPECT_ERROR(probe(layers(rows)), "is not used: a replayed pass");
}

TEST_F(HostGpu, OneHugeValueHidesNoFaultFromTheProbe) {
  Draws example;
  Tensor residual = Tensor::zeros(ElementType::f32, {5, 8});
  residual.values<float>()[0] = 1e9;
  example.output(ops::MatMul({}), {example.input({5, 8}), example.weights({8, 8}), absent,
                                   example.graph.add_constant(residual)});
  probe(example);
  driver->options.is_faulty = true;
  EXPECT_ERROR(probe(example), "disagrees");
}

TEST_F(HostGpu, APassThatCannotBeCapturedRunsAsItIs) {
  driver->options.cannot_capture = true;
  probe(layers(Dimension(Symbol{"rows"})));
  EXPECT_EQ(driver->counts.captures, 1);
}

TEST_F(HostGpu, AttentionInHalvesRefusesWhatTheyCannotHold) {
  Draws example = attending({6, 6}, 3);
  example.inputs[0].values<float>()[0] = 1e7;
  Session session = start(example, Precision::fast);
  EXPECT_ERROR(test::run_sequences(session, example.inputs, {3}),
               "node 'last' (Attention): a value is too large for f16");
}

TEST_F(HostGpu, TheProbeSeesWhatFollowsFromSizesAlone) {
  Draws example = layers(Dimension(Symbol{"rows"}));
  ValueId table = example.add(ops::Cast(ElementType::f32), {example.add(ops::Positions(8), {})});
  for (int step = 0; step < 3; ++step)
    table = example.add(ops::Unary(ops::Unary::Function::cos), {table});
  example.output(ops::Binary(ops::Binary::Function::add),
                 {example.graph.outputs()[0].value, table});
  probe(example);
  EXPECT_GT(driver->counts.replays, 0);
}

TEST_F(HostGpu, TheProbeFindsSizesThatMustAddUp) {
  Draws example;
  const auto input = [&](const std::string& name) {
    return example.graph.add_input(name, {ElementType::f32, {Dimension(Symbol{name}), 8}});
  };
  const ValueId both = example.add(ops::Concat(0), {input("past"), input("new")});
  example.output(ops::MatMul({}), {both, example.weights({8, 8}), absent, input("total")});
  probe(example);
  example.graph.add_condition({at_least(Dimension(Symbol{"new"}), 1000), "it is too short"});
  EXPECT_ERROR(probe(example),
               "cannot make up inputs to check the GPU with; give their sizes: it is too short");
}

}  // namespace
}  // namespace tamis::gpu
