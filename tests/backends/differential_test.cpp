// Every back end against the reference evaluation, on the operators that they all have kernels for.

#include "backends/machines.h"
#include "ops/attention.h"
#include "ops/experts.h"
#include "ops/fused/variance.h"
#include "ops/language/products.h"
#include "ops/layout.h"
#include "ops/matmul.h"
#include "ops/normalization.h"
#include "ops/rotary.h"
#include "ops/selection.h"
#include "ops/spatial/pool.h"
#include "passes/passes.h"
#include "support/errors.h"
#include "support/images.h"
#include "support/sessions.h"

namespace tamis {
namespace {

using test::Draws;
using Unary = ops::Unary::Function;
using Binary = ops::Binary::Function;

// A few times the rounding of f32 sums, and of operands of 11 bits.
constexpr double f32_error = 2e-5;
constexpr double narrow_error = 4e-3;

class Backends : public testing::TestWithParam<test::Machine> {
 protected:
  void SetUp() override {
    if (!GetParam().start({}, Precision::exact)) GTEST_SKIP() << "that processor is not here";
  }

  /// The CPU's `fast` has errors of its own, and tests of its own.
  static void check(const Draws& example, bool has_products = false) {
    const Graph graph = passes::insert_delays(passes::fuse_chains(example.graph));
    const std::vector<Tensor> expected = example.expected();
    for (const Precision precision : {Precision::exact, Precision::balanced}) {
      if (precision != Precision::exact && !has_products) continue;
      SCOPED_TRACE(name_of(precision));
      Session session = *GetParam().start(graph, precision);
      if (example.lengths.empty()) session.run(example.inputs);
      for (size_t index = 0; index < expected.size(); ++index) {
        const Tensor found = example.lengths.empty() ? Tensor(session.output(index))
                                                     : in_any_chunks(session, example, index);
        EXPECT_LE(test::largest_error(found, expected[index]),
                  precision == Precision::exact ? f32_error : narrow_error)
            << "output " << index;
      }
    }
  }

  static Tensor in_any_chunks(Session& session, const Draws& example, size_t output) {
    Tensor whole = test::run_sequences(session, example.inputs, example.lengths, {}, output);
    EXPECT_TRUE(test::same_bits(
        whole, test::run_sequences(session, example.inputs, example.lengths, 70, output)));
    return whole;
  }

  static Draws seeded(unsigned seed, test::Lengths lengths = {}) {
    return {{.lengths = std::move(lengths), .random = std::mt19937(seed)}};
  }
};

ValueId random_integers(Draws& example, const Shape& shape, int64_t least, int64_t most,
                        ElementType type, bool is_constant) {
  Tensor values = Tensor::zeros(ElementType::i64, shape);
  for (int64_t& value : values.values<int64_t>()) value = example.from(least, most);
  return is_constant ? example.graph.add_constant(values.converted(type))
                     : example.input(values.converted(type));
}

ops::Activation some_activation(Draws& example) {
  return {.least = example.one_of({-INFINITY, 0.0F}),
          .most = example.one_of({INFINITY, 6.0F}),
          .curve = static_cast<ops::Activation::Curve>(example.from(0, 5))};
}

TEST_P(Backends, MultiplyByConstantWeights) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Draws example = seeded(seed, {3, 0, 9 * seed});
    const int64_t depth = example.one_of({1, 7, 64, 130});
    const int64_t columns = example.one_of({1, 33, 70});
    const auto type = example.one_of({ElementType::f32, ElementType::f16, ElementType::bf16});
    ops::MatMul product(
        {seed % 2 == 0, seed < 6 ? ops::Sensitivity::low : ops::Sensitivity::usual});
    if (seed % 3 == 0) product.activation = some_activation(example);
    example.output(
        product,
        {example.tokens({depth}),
         example.weights(seed % 2 == 0 ? Shape{columns, depth} : Shape{depth, columns}, 0.2F, type),
         seed % 4 < 2 ? example.weights({columns}, 1, type) : absent,
         seed % 5 < 2 ? example.tokens({columns}) : absent});
    check(example, true);
  }
}

TEST_P(Backends, MultiplyRowsOutsideTheRangeOfHalves) {
  for (const float size : {1e-12F, 1e12F}) {
    Draws example = seeded(1);
    example.output(ops::MatMul({}),
                   {example.input(test::random_tensor(example.random, {5, 40}, size)),
                    example.weights({40, 9}, 1 / size)});
    check(example, true);
  }
}

TEST_P(Backends, MultiplyVariables) {
  for (const auto& [rows, weights] : std::vector<std::pair<Shape, Shape>>{
           {{2, 3, 5, 7}, {2, 3, 7, 66}}, {{2, 3, 4}, {4, 5}}, {{4}, {4, 3}}, {{3, 0}, {0, 2}}}) {
    for (const bool transposed : {false, true}) {
      Draws example = seeded(1);
      Shape stored = weights;
      if (transposed) std::swap(stored.back(), stored.rbegin()[1]);
      example.output(ops::MatMul({transposed}), {example.input(rows), example.input(stored),
                                                 example.weights({weights.back()})});
      check(example);
    }
  }
}

/// Codes, scales and zero points.
std::array<ValueId, 3> coded_weights(Draws& example, ops::Coding coding, Shape columns,
                                     int64_t depth) {
  const bool is_signed = coding.bits == 8;
  columns.push_back((depth * coding.bits + 7) / 8);
  const ValueId codes = random_integers(example, columns, 0, 255,
                                        is_signed ? ElementType::i8 : ElementType::u8, true);
  columns.back() = (depth + coding.block - 1) / coding.block;
  return {codes,
          example.weights(columns, 0.3F / static_cast<float>(1 << coding.bits), ElementType::f16),
          random_integers(example, is_signed ? Shape{} : columns, 0, 7, ElementType::u8, true)};
}

TEST_P(Backends, MultiplyByQuantizedWeights) {
  for (const ops::Coding coding : {ops::Coding{4, 32}, {5, 16}, {6, 32}, {8, 32}}) {
    Draws example = seeded(1, {6});
    const auto [codes, scales, zeros] = coded_weights(example, coding, {19}, 80);
    example.output(
        ops::QuantizedMatMul(coding),
        {example.tokens({80}), codes, example.weights({19}), example.tokens({19}), scales, zeros});
    check(example, true);
  }
}

Draws mixture(int64_t rows, int64_t width, int64_t hidden, bool interleaved,
              ops::Coding coding = {}) {
  constexpr int64_t experts = 5;
  Draws example = {{{rows}}};
  // The first expert is crowded, and the last is never chosen.
  std::vector<int64_t> choices;
  for (int64_t row = 0; row < rows; ++row) choices.insert(choices.end(), {0, example.from(0, 3)});
  std::vector<ValueId> inputs = {
      example.tokens({width}), example.tokens(Tensor::of({rows, 2}, choices)), example.tokens({2})};
  std::vector<ValueId> scales;
  for (const auto& [depth, columns] : {std::pair(width, 2 * hidden), {hidden, width}}) {
    if (coding.bits == 0) {
      inputs.push_back(example.weights({experts, depth, columns}, 0.2F, ElementType::bf16));
    } else {
      const auto parts = coded_weights(example, coding, {experts, columns}, depth);
      inputs.push_back(parts[0]);
      scales.insert(scales.end(), parts.begin() + 1, parts.end());
    }
    inputs.push_back(example.weights({experts, columns}, 1, ElementType::bf16));
  }
  inputs.push_back(interleaved ? absent : example.tokens({width}));
  inputs.insert(inputs.end(), scales.begin(), scales.end());
  example.output(
      ops::Experts({.slope = 1.702F,
                    .limit = 3,
                    .offset = 1,
                    .interleaved = interleaved,
                    .sensitivity = rows > 1 ? ops::Sensitivity::high : ops::Sensitivity::low,
                    .coding = coding}),
      inputs);
  return example;
}

TEST_P(Backends, MixExperts) {
  check(mixture(1, 33, 45, false), true);
  check(mixture(1, 70, 130, true), true);
  check(mixture(4, 130, 70, true), true);
  check(mixture(140, 10, 6, false), true);
  check(mixture(3, 64, 32, true, {4, 32}), true);
}

TEST_P(Backends, RefuseAStrayIndexAndGoOn) {
  Draws example = mixture(2, 16, 16, true);
  Session session = *GetParam().start(example.graph, Precision::exact);
  const int64_t choice = std::exchange(example.inputs[1].values<int64_t>()[0], 5);
  EXPECT_ERROR(test::run_sequences(session, example.inputs, {2}),
               "a choice lies outside the 5 experts");
  example.inputs[1].values<int64_t>()[0] = choice;
  EXPECT_LE(
      test::largest_error(test::run_sequences(session, example.inputs, {2}), example.expected()[0]),
      f32_error);

  Draws lookup;
  lookup.output(ops::Gather(),
                {lookup.weights({4, 3}), lookup.input(Tensor::of<int32_t>({2}, {1, -5}))});
  EXPECT_ERROR(GetParam().start(lookup.graph, Precision::exact)->run(lookup.inputs),
               "an index lies outside");
}

TEST_P(Backends, AttendWithinSequences) {
  struct Case {
    test::Lengths lengths;
    int64_t heads;
    int64_t key_heads;
    int64_t size;
    Reach band;
    bool keeps_keys;
  };
  for (const auto& [lengths, heads, key_heads, size, band, keeps_keys] :
       {Case{{1, 0, 17}, 14, 2, 64, {5, 5}}, Case{{200, 3}, 2, 1, 8, {70, 70}},
        Case{{20}, 3, 3, 80, {0, 3}}, Case{{140, 5}, 4, 2, 6, {ops::Attention::unbounded, 0}, true},
        Case{{150}, 1, 1, 16, {9, 0}, true}}) {
    SCOPED_TRACE(size);
    Draws example = seeded(1, lengths);
    ops::Attention attention(band, 0.2F, ops::Sensitivity::low);
    attention.keeps_keys = keeps_keys;
    example.output(
        attention,
        {example.tokens({heads, size}), example.tokens({key_heads, size}),
         example.tokens({key_heads, size}),
         keeps_keys || heads == 3 ? absent : example.weights({heads}, 1, ElementType::bf16)});
    check(example, true);
  }
}

TEST_P(Backends, AttendInPaddedBatches) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Draws example = seeded(seed);
    const int64_t queries = example.one_of({1, 5, 35});
    const int64_t keys = example.one_of({1, 9, 70});
    const int64_t key_heads = example.from(1, 2);
    const int64_t heads = key_heads * example.from(1, 2);
    const auto reach = [&] { return example.one_of<int64_t>({0, 4, ops::Attention::unbounded}); };
    ops::Attention attention({reach(), reach()}, 0.3F, ops::Sensitivity::low);
    attention.offset = example.from(-2, keys);
    attention.outside = example.one_of({-INFINITY, std::numeric_limits<float>::lowest()});
    attention.heads_first = seed % 2 == 0;
    attention.zeroes_empty_rows = seed % 3 == 0;
    const int64_t key_batch = example.from(1, 2);
    const Shape known = attention.heads_first ? Shape{key_batch, key_heads, keys, 5}
                                              : Shape{key_batch, keys, key_heads, 5};
    Tensor bias = test::random_tensor(example.random,
                                      {example.from(1, 2), example.one_of<int64_t>({1, heads}),
                                       example.one_of<int64_t>({1, queries}), keys});
    for (float& value : bias.values<float>()) value = value < 0 ? attention.outside : value;
    example.output(attention,
                   {example.input({example.from(1, 2), queries, heads, 5}), example.input(known),
                    example.input(known), seed % 5 == 0 ? example.weights({heads}) : absent,
                    seed % 4 == 0 ? absent : example.input(bias)});
    check(example, true);
  }
}

TEST_P(Backends, Rotate) {
  for (const bool interleaved : {false, true}) {
    Draws ragged = seeded(1, {90, 4});
    ops::Rotary rotary({1, 0.1, 0.001}, 1.2);
    rotary.interleaved = interleaved;
    ragged.output(rotary, {ragged.tokens({3, 6})});
    check(ragged);
    Draws padded;
    padded.output(ops::Rotate(interleaved),
                  {padded.input({2, 3, 5, 8}), padded.input({5, 8}), padded.weights({5, 8})});
    check(padded);
  }
}

TEST_P(Backends, WorkAlongAxes) {
  for (const int64_t width : {1, 5, 300}) {
    Draws example;
    const ValueId rows = example.input({2, 3, width});
    example.output(ops::RmsNorm(1e-5F), {rows, example.weights({width}, 1, ElementType::bf16)});
    example.output(ops::LayerNorm(1e-5F), {rows, example.input({width}), example.weights({width})});
    example.output(ops::Softmax(), {rows});
    using enum ops::Reduce::Function;
    for (const Shape& axes : {Shape{0}, {1}, {1, 2}}) {
      for (const auto function : {sum, mean, minimum, maximum})
        example.output(ops::Reduce(function, axes), {rows});
      example.output(ops::Variance(axes), {rows, example.add(ops::Reduce(mean, axes), {rows})});
    }
    check(example);
  }
}

TEST_P(Backends, ChooseTheBestWithTiesAndNan) {
  Draws example;
  const ValueId rows =
      example.input(Tensor::of<float>({2, 5}, {1, 3, 3, -2, 1, 0, NAN, -INFINITY, NAN, 7}));
  for (const bool largest : {false, true}) example.output(ops::TopK(4, largest), {rows});
  check(example);
}

TEST_P(Backends, ApplyFunctions) {
  Draws example;
  const ValueId values =
      example.input(Tensor::of<float>({3, 1, 3}, {-9, -2, -0.3F, 0, 0.4F, 1, 2.5F, 8, NAN}));
  const ValueId others = example.input(Tensor::of<float>({2, 1}, {2, 0.4F}));
  for (const Unary function :
       {Unary::absolute, Unary::negate, Unary::relu, Unary::reciprocal, Unary::square_root,
        Unary::exp, Unary::log, Unary::sin, Unary::cos, Unary::tanh, Unary::erf, Unary::sigmoid,
        Unary::softplus, Unary::silu, Unary::hard_swish, Unary::gelu, Unary::gelu_tanh})
    example.output(ops::Unary(function), {values});
  for (const Binary function :
       {Binary::add, Binary::subtract, Binary::multiply, Binary::divide, Binary::power,
        Binary::minimum, Binary::maximum, Binary::equal, Binary::less, Binary::less_or_equal})
    example.output(ops::Binary(function), {values, others});
  for (const auto type : {ElementType::f16, ElementType::bf16, ElementType::i32, ElementType::i64,
                          ElementType::boolean})
    example.output(ops::Cast(ElementType::f32), {example.input({7}, type)});

  const ValueId sum = example.add(ops::Binary(Binary::add), {values, others});
  example.output(ops::Select(),
                 {example.add(ops::Binary(Binary::less), {sum, example.weights({})}),
                  example.add(ops::Unary(Unary::tanh), {sum}), example.weights({3})});
  check(example);
}

TEST_P(Backends, MoveElements) {
  for (const auto type : {ElementType::u8, ElementType::f16, ElementType::f32, ElementType::i64}) {
    Draws example;
    const ValueId block = example.input({2, 1, 5, 3}, type);
    example.output(ops::Transpose({3, 0, 2, 1}), {block});
    example.output(ops::Slice(2, 4, 3, -2), {block});
    example.output(ops::Expand({3, 2, 4, 5, 3}), {block});
    example.output(ops::Concat(2), {block, example.input({2, 1, 0, 3}, type),
                                    example.weights({2, 1, 2, 3}, 9, type)});
    for (const auto index : {ElementType::i32, ElementType::i64})
      example.output(ops::Gather(2),
                     {block, random_integers(example, {2, 3}, -5, 4, index, false)});
    if (type == ElementType::f32)
      example.output(ops::Pad({0, 2, -1, 1}, {1, 0, 2, -2}), {block, example.weights({})});
    check(example);
  }
}

TEST_P(Backends, SlideWindows) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Draws example = seeded(seed);
    const int64_t groups = example.one_of({1, 1, 3});
    const int64_t channels = groups * example.from(1, 4);
    const int64_t outputs = groups * example.from(1, 3);
    auto [image, window] = example.image_and_window(channels);
    if (window.rank() > 2) continue;
    if (seed % 2 == 0) {
      const Dimensions pixels = ops::spatial_axes(example.graph.fact(image).shape);
      window.before.assign(window.rank(), 2);
      window.fit(pixels, window.before);
    }
    ops::Convolution convolution(window, groups);
    convolution.activation = some_activation(example);
    Shape result = {example.inputs[0].dimension(0), outputs};
    for (const Dimension& size : window.sizes) result.insert(result.end() - 1, *size.constant());
    example.output(convolution,
                   {image, example.filters(convolution, channels, outputs),
                    example.weights({outputs}), seed % 3 == 0 ? example.input(result) : absent});
    using enum ops::Pool::Function;
    for (const auto function : {maximum, sum, mean})
      example.output(ops::Pool(function, window), {image});
    example.output(ops::Pool(mean, window, Dimensions(window.rank(), 1)), {image});
    check(example, true);
  }
}

INSTANTIATE_TEST_SUITE_P(All, Backends, testing::ValuesIn(test::all_machines()),
                         [](const auto& chosen) { return chosen.param.name; });

}  // namespace
}  // namespace tamis
