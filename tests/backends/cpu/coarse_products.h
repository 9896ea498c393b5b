#pragma once

#include "ops/matmul.h"
#include "support/cpu_runs.h"

namespace tamis::cpu {

class CoarseProducts : public testing::Test {
 protected:
  using Draws = test::Draws;

  /// With the coarsest arithmetic that is allowed.
  static Session start(const kernels::Kernels& table, const test::Example& example, Options options,
                       int threads = 1) {
    kernels::Coefficients costs(table, {{kernels::traffic_name, {0, 1e9}}}, {});
    using enum kernels::Arithmetic;
    const auto coarsest = static_cast<int>(options.bf16                           ? bf16
                                           : options.precision == Precision::fast ? int8
                                                                                  : split_int8);
    costs.traffic[0] = 0;
    costs.quantizing[coarsest] = {};
    for (int place = 0; place < kernels::most_tile_kernels; ++place)
      costs.tiles[coarsest][place] = {place + 1 == kernels::most_tile_kernels ? 0 : 1e-9};
    options.kernels = &table;
    options.coefficients = &costs;
    const auto pool = std::make_shared<ThreadPool>(threads);
    return {std::make_shared<Plan>(example.graph, CpuBackend(options, *pool)), pool};
  }

  static Tensor run(const kernels::Kernels& table, const Draws& example, const Options& options) {
    Session session = start(table, example, options, 3);
    session.run(example.inputs);
    return session.output(0).clone();
  }

  /// Its operands are exact in that type, and its weights are f32.
  static Draws float_product(int seed, ElementType type) {
    Draws draws;
    draws.random.seed(seed);
    const auto floats = [&](const Shape& shape) {
      return test::random_tensor(draws.random, shape, 1, type).converted(ElementType::f32);
    };
    const int64_t columns = draws.one_of({1, 17, 64, 90});
    if (seed % 3 == 0) {
      const int64_t channels = draws.one_of({3, 32});
      const auto [image, window] = draws.image_and_window(channels);
      draws.inputs[0] = floats(draws.inputs[0].shape());
      Shape shape = window.kernel;
      shape.insert(shape.begin(), {columns, channels});
      draws.output(ops::Convolution(window, 1), {image, draws.graph.add_constant(floats(shape))});
      return draws;
    }
    const int64_t rows = draws.one_of({1, 7, 15, 16, 17, 41});
    const int64_t depth = draws.one_of({1, 31, 32, 64, 129, 701});
    ops::MatMul product({});
    if (draws.from(0, 1) == 0) product.activation = {-1, 5, ops::Activation::Curve::silu};
    draws.output(
        product,
        {draws.input(floats({rows, depth})), draws.graph.add_constant(floats({depth, columns})),
         draws.weights({columns}), draws.from(0, 1) == 0 ? draws.input({rows, columns}) : absent});
    return draws;
  }
};

}  // namespace tamis::cpu
