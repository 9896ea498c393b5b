// The kernels of quantised models on every instruction set. They must give the reference's bits, so
// scales are powers of two: nothing is rounded but the codes, whose ties are then frequent.

#include "kernels/byte_kernels.h"
#include "ops/integer/wires.h"
#include "ops/spatial/pool.h"
#include "passes/passes.h"
#include "support/cpu_runs.h"
#include "tile_model.h"

namespace tamis::cpu {
namespace {

using ops::IntegerProduct;

struct ByteDraws : test::Draws {
  /// The extremes are frequent, and now and then there is nothing else.
  Tensor bytes(const Shape& shape, ElementType type = ElementType::u8) {
    Tensor tensor = Tensor::zeros(type, shape);
    const int64_t extremes = one_of({1, 1, 8});
    for (std::byte& code : std::span(tensor.data(), tensor.count()))
      code =
          std::byte(from(1, 8) <= extremes ? one_of({255, 255, 128, 128, 127, 0}) : from(0, 255));
    return tensor;
  }

  /// One number, or one for each column, at run time or constant.
  template <typename Element>
  ValueId parameter(int64_t columns, const std::function<double()>& draw) {
    const Shape shape = from(0, 2) == 0 ? Shape() : Shape{columns};
    std::vector<Element> values(element_count(shape));
    std::ranges::generate(values, draw);
    const Tensor tensor = Tensor::of(shape, values);
    return from(0, 1) == 0 ? input(tensor) : graph.add_constant(tensor);
  }

  ops::ByteCoding coding(int exponent) {
    return {std::ldexp(1.0F, exponent), from(0, 255), one_of({0, 40}), one_of({255, 200})};
  }

  /// Adds the product, with any zero points and epilogue.
  template <typename Class>
  void finish(Class product, ValueId left, ValueId right) {
    using enum IntegerProduct::Result;
    std::vector<ValueId> operands(IntegerProduct::shifts + 1, absent);
    operands[IntegerProduct::left] = left;
    operands[IntegerProduct::weights] = right;
    const Shape shape = *graph.fact(add(product, operands)).fixed_shape();
    const int64_t columns = shape.back();
    if (from(0, 3) > 0) operands[IntegerProduct::left_zero] = input(bytes({}));
    if (has_symmetric_weights) {
      if (graph.fact(right).type == ElementType::u8)
        operands[IntegerProduct::weight_zeros] = graph.add_constant(Tensor::of<uint8_t>({}, {128}));
    } else if (from(0, 2) > 0) {
      operands[IntegerProduct::weight_zeros] = graph.add_constant(
          bytes(from(0, 1) == 0 ? Shape() : Shape{columns}, graph.fact(right).type));
    }
    IntegerProduct::Finish& how = product.finish;
    how.result = one_of({sums, floats, codes, fixed_point});
    if (how.result == sums || how.result == fixed_point) {
      operands[IntegerProduct::bias] =
          parameter<int32_t>(columns, [&] { return from(-9999, 9999); });
    } else {
      operands[IntegerProduct::scales] =
          parameter<float>(columns, [&] { return std::ldexp(1, from(-8, -6)); });
      operands[IntegerProduct::bias] = parameter<float>(columns, [&] { return from(-99, 99); });
    }
    if (how.result == fixed_point) {
      how.output = coding(0);
      how.rounds_twice = from(0, 1) == 0;
      operands[IntegerProduct::scales] = parameter<int32_t>(
          columns, [&] { return one_of<int64_t>({1 << 30, from(1 << 30, INT32_MAX)}); });
      operands[IntegerProduct::shifts] =
          parameter<int32_t>(columns, [&] { return one_of({-31, -10, -9, -8, -7, -1, 0, 1}); });
    } else if (how.result == floats && from(0, 1) == 0) {
      product.activation = {-50, 300};
      if (from(0, 1) == 0) {
        product.activation.curve = ops::Activation::Curve::hard_swish;
        tolerance = 1e-6;
      }
      operands[IntegerProduct::residual] = input(bytes(shape).converted(ElementType::f32));
    } else if (how.result == codes) {
      how.output = coding(from(0, 3));
      if (from(0, 1) == 0) how.rounding = coding(from(0, 3));
      if (from(0, 2) == 0)
        operands[IntegerProduct::shifts] = parameter<float>(columns, [&] { return from(-9, 9); });
      if (from(0, 1) == 0) {
        how.addend = {std::ldexp(1.0F, from(-1, 2)), from(0, 255)};
        operands[IntegerProduct::residual] = input(bytes(shape));
      }
    }
    output(product, operands);
  }

  ElementType byte_type() { return one_of({ElementType::u8, ElementType::i8}); }

  bool has_symmetric_weights = false;
  /// A curve is rounded otherwise than in the reference.
  double tolerance = 0;
};

void check_bits(int count, const std::function<void(ByteDraws&)>& build) {
  for (int seed = 0; seed < count; ++seed) {
    ByteDraws example;
    example.random.seed(seed);
    build(example);
    const Tensor expected = example.expected()[0];
    for (const auto& [table, supported] : kernels::instruction_sets()) {
      if (!supported) continue;
      ASSERT_LE(test::largest_error(run_on(*table, example), expected), example.tolerance)
          << table->name << ", seed " << seed;
    }
    if (const kernels::Kernels* amx = test::amx_or_its_model()) {
      ASSERT_LE(test::largest_error(run_on(*amx, example), expected), example.tolerance)
          << "AMX, seed " << seed;
    }
  }
}

TEST(ByteKernels, Products) {
  check_bits(120, [](ByteDraws& draws) {
    const bool transposed = draws.from(0, 1) == 0;
    const int64_t rows = draws.one_of({1, 2, 3, 4, 5, 13, 37, 200});
    const int64_t depth = draws.one_of({0, 1, 3, 16, 64, 67, 130, rows > 99 ? 70 : 701});
    Shape shape = {depth, rows > 99 ? 17 : draws.one_of({1, 8, 16, 24, 47, 64, 97})};
    if (transposed) std::swap(shape[0], shape[1]);
    const int64_t batch = draws.from(0, 3) == 0 ? 2 : 1;
    if (batch > 1) shape.insert(shape.begin(), draws.from(1, 2));
    const ValueId left = draws.input(draws.bytes({batch, rows, depth}));
    const Tensor weights = draws.bytes(shape, draws.byte_type());
    draws.finish(ops::IntegerMatMul(transposed), left,
                 draws.from(0, 2) == 0 ? draws.input(weights) : draws.graph.add_constant(weights));
  });
}

TEST(ByteKernels, TheLargestTermsDoNotSaturate) {
  for (const int weight : {-128, 127}) {
    check_bits(1, [&](ByteDraws& draws) {
      const Tensor left = Tensor::of<uint8_t>({33, 256}, std::vector<uint8_t>(33 * 256, 255));
      const Tensor right = Tensor::of<int8_t>({256, 33}, std::vector<int8_t>(33 * 256, weight));
      draws.output(ops::IntegerMatMul(false), {draws.input(left), draws.graph.add_constant(right)});
      ASSERT_EQ(draws.expected()[0].values<int32_t>()[0], 256 * 255 * weight);
    });
  }
}

/// As `image_and_window`, of bytes.
std::pair<ValueId, ops::Window> coded_image(ByteDraws& draws, int64_t channels) {
  test::Draws floats;
  floats.random.seed(draws.random());
  const ops::Window window = floats.image_and_window(channels).second;
  return {draws.input(draws.bytes(floats.inputs[0].shape())), window};
}

void convolve_codes(ByteDraws& draws, int64_t groups, int64_t channels, int64_t outputs) {
  const auto [image, window] = coded_image(draws, groups * channels);
  Shape shape = window.kernel;
  shape.insert(shape.begin(), {groups * outputs, channels});
  draws.finish(ops::IntegerConvolution(window, groups), image,
               draws.graph.add_constant(draws.bytes(shape, draws.byte_type())));
}

TEST(ByteKernels, Convolutions) {
  check_bits(60, [](ByteDraws& draws) {
    const int64_t channels = draws.one_of({1, 3, 3, 8, 23, 128, 129});
    convolve_codes(draws, draws.one_of({1, 1, 2}), channels,
                   channels > 99 ? 3 : draws.one_of({2, 16, 35}));
  });
}

ops::Window three_by_three(ByteDraws& draws, int64_t height, int64_t width) {
  return {.kernel = {3, 3},
          .strides = {1, 1},
          .dilations = {1, 1},
          .before = {draws.from(0, 1), draws.from(1, 2)},
          .sizes = {height, width}};
}

/// Demands the bits of a direct convolution: the reference would take too long.
void check_winograd(const ByteDraws& example) {
  static std::atomic<int> calls;
  static decltype(kernels::ByteKernels::convolve_tiles) convolve;
  kernels::Kernels direct = *kernels::instruction_sets()[0].kernels;
  kernels::ByteKernels without_tiles = *direct.bytes;
  without_tiles.convolve_tiles = nullptr;
  direct.bytes = &without_tiles;
  const Tensor expected = run_on(direct, example);
  for (const auto& [table, supported] : kernels::instruction_sets()) {
    convolve = table->bytes->convolve_tiles;
    if (!supported || convolve == nullptr) continue;
    kernels::ByteKernels bytes = *table->bytes;
    bytes.int16_slowness = -99;
    bytes.convolve_tiles = [](const kernels::ByteTiles& tiles, const kernels::SumFinish& finish) {
      ++calls;
      convolve(tiles, finish);
    };
    kernels::Kernels eager = *table;
    eager.bytes = &bytes;
    calls = 0;
    ASSERT_EQ(test::largest_error(run_on(eager, example), expected), 0) << table->name;
    ASSERT_GT(calls, 0);
  }
}

TEST(ByteKernels, WinogradGivesTheSameSums) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    ByteDraws draws;
    draws.random.seed(seed);
    draws.has_symmetric_weights = true;
    const int64_t channels = draws.one_of({1, 16, 33});
    const int64_t height = draws.from(1, 9);
    const int64_t width = draws.one_of({1, 2, 7, 8, 42});
    const ValueId image = draws.input(draws.bytes({draws.from(1, 2), height, width, channels}));
    const Tensor filters =
        draws.bytes({draws.one_of({3, 40, 70}), channels, 3, 3}, draws.byte_type());
    draws.finish(ops::IntegerConvolution(three_by_three(draws, height, width), 1), image,
                 draws.graph.add_constant(filters));
    check_winograd(draws);
  }
}

TEST(ByteKernels, WinogradHoldsTheLargestSums) {
  constexpr int64_t channels = kernels::most_winograd_channels;
  for (const int pixel : {0, 255}) {
    ByteDraws draws;
    std::vector<int8_t> weights(9 * channels, -128);
    weights.resize(2 * weights.size(), 127);
    draws.output(
        ops::IntegerConvolution(three_by_three(draws, 5, 5), 1),
        {draws.input(Tensor::of({1, 6, 6, channels}, std::vector<uint8_t>(36 * channels, pixel))),
         draws.graph.add_constant(Tensor::of({2, channels, 3, 3}, weights))});
    check_winograd(draws);
  }
}

TEST(ByteKernels, DepthwiseConvolutions) {
  check_bits(100, [](ByteDraws& draws) {
    convolve_codes(draws, draws.one_of({1, 3, 8, 19, 32, 64, 70}), 1, 1);
  });
}

// Several tasks and bands, some of which go from one image into the next.
TEST(ByteKernels, ConvolutionsOfManyPositions) {
  check_bits(12, [](ByteDraws& draws) {
    const int64_t width = draws.one_of({5, 72, 4200});
    const int64_t height = width > 999 ? 1 : 700 / width;
    const int64_t groups = draws.one_of({1, 2});
    ops::Window window = three_by_three(draws, height, width);
    window.strides[0] = draws.from(1, 2);
    const ValueId image =
        draws.input(draws.bytes({width > 999 ? 1 : 2, height * window.strides[0], width, 2}));
    const Tensor filters = draws.bytes({2, 2 / groups, 3, 3}, draws.byte_type());
    draws.finish(ops::IntegerConvolution(window, groups), image, draws.graph.add_constant(filters));
  });
}

TEST(ByteKernels, Pools) {
  check_bits(20, [](ByteDraws& draws) {
    const auto [image, window] = coded_image(draws, draws.one_of({1, 19, 70}));
    draws.output(ops::Pool(ops::Pool::Function::maximum, window), {image});
  });
  check_bits(10, [](ByteDraws& draws) {
    const Shape shape = {2, draws.one_of({0, 3, 300}), 2, draws.one_of({1, 19, 70})};
    draws.output(ops::SumBytes(1, draws.from(2, 3)), {draws.input(draws.bytes(shape))});
  });
}

TEST(ByteKernels, Conversions) {
  check_bits(40, [](ByteDraws& draws) {
    const Shape shape = {draws.one_of({0, 1, 17, 63, 64, 300, 14'001})};
    const ValueId scale = draws.input(Tensor::of<float>({}, {draws.one_of({0.5F, 0.0137F})}));
    const ValueId zero = draws.input(draws.bytes({}));
    Tensor values = test::random_tensor(draws.random, shape, 2);
    switch (draws.from(0, 3)) {
      case 0:
        return draws.output(ops::Dequantize(), {draws.input(draws.bytes(shape)), scale, zero});
      case 1: return draws.output(ops::Recenter(), {draws.input(draws.bytes(shape))});
      case 2: return draws.output(ops::FitQuantization(), {draws.input(values)});
      default: break;
    }
    for (float& value : values.values<float>())
      value = draws.one_of({value, value, 0.25F, 0.75F, -1.25F, 1e30F, -INFINITY, INFINITY, NAN});
    draws.output(ops::Quantize(), {draws.input(values), scale, zero});
  });
}

TEST(ByteKernels, ConversionsInAChain) {
  check_bits(12, [](ByteDraws& draws) {
    const Shape shape = {draws.one_of({1, 3, 90}), draws.one_of({1, 24, 801})};
    const auto number = [&](const Tensor& value) {
      return draws.from(0, 5) == 0 ? draws.input(value) : draws.graph.add_constant(value);
    };
    const auto floats = [&](const Shape& sizes, float scale) {
      return draws.add(ops::Dequantize(),
                       {draws.input(draws.bytes(sizes)), number(Tensor::of<float>({}, {scale})),
                        number(draws.bytes({}))});
    };
    const ValueId first = floats(shape, 0.5F);
    const ValueId second = floats(draws.from(0, 1) == 0 ? shape : Shape{shape[1]}, 0.25F);
    const ValueId sum = draws.add(ops::Binary(ops::Binary::Function::add), {first, second});
    draws.output(ops::Quantize(),
                 {sum, number(Tensor::of<float>({}, {1})), number(draws.bytes({}))});
    draws.graph = passes::fuse_chains(draws.graph);
    EXPECT_THAT(test::operators_of(draws.graph), testing::Contains("Chain"));
  });
}

TEST(ByteKernels, Transposes) {
  check_bits(40, [](ByteDraws& draws) {
    const Shape shape = {draws.one_of({2, 3, 4, 15, 16, 33, 130}), draws.one_of({3, 16, 64, 211})};
    draws.output(ops::Transpose({1, 0}), {draws.input(draws.bytes(shape))});
  });
}

TEST(ByteKernels, Tables) {
  check_bits(8, [](ByteDraws& draws) {
    const ValueId codes = draws.input(draws.bytes({3, draws.one_of({5, 700})}));
    if (draws.from(0, 3) > 0) return draws.output(ops::MapBytes(draws.bytes({256})), {codes});
    draws.output(ops::MapBytes(draws.bytes({256 * 256})),
                 {draws.input(draws.bytes({3, 1})), codes});
  });
}

}  // namespace
}  // namespace tamis::cpu
