#include "ops/language/projections.h"

#include "graph/interpreter.h"
#include "ops/elementwise.h"
#include "ops/language/products.h"
#include "ops/layout.h"
#include "ops/matmul.h"
#include "ops/normalization.h"
#include "ops/support.h"

namespace tamis::ops {
namespace {

ValueId gate_halves(Graph& graph, ValueId product) {
  const Fact& fact = graph.fact(product);
  const int64_t columns = fact.shape.back().constant().value();
  require(columns % 2 == 0, "a gated matrix must have an even number of columns");
  const auto half = [&](int64_t start) {
    return graph.add("half", Slice(fact.rank() - 1, start, columns / 2), {product});
  };
  const ValueId opening = graph.add("opening", Unary(Unary::Function::silu), {half(0)});
  return graph.add("gated", Binary(Binary::Function::multiply), {opening, half(columns / 2)});
}

}  // namespace

AttributeList Projections::describe() const {
  return {{"epsilon", &epsilon},
          {"bits", &bits},
          {"blocks", &blocks},
          {"rounds_rows", &rounds_rows},
          {"gated", &gated}};
}

Graph Projections::decomposition(const Operands<Fact>& inputs) const {
  require(!bits.empty() && blocks.size() == bits.size(), "each matrix needs its bits and block");
  Graph graph;
  const auto constant = [&](size_t input) {
    if (inputs.optional(input) == nullptr) return absent;
    require(inputs[input].constant.has_value(), "input {} must be constant", input);
    return graph.add_constant(*inputs[input].constant);
  };
  const ValueId given =
      inputs[rows].constant ? constant(rows) : graph.add_input("rows", inputs[rows]);
  const ValueId normed = graph.add("norm", RmsNorm(epsilon), {given, constant(gains)});
  std::vector<ValueId> products;
  for (size_t matrix = 0; matrix < bits.size(); ++matrix) {
    const auto part = [&](Part which) {
      return constant(first_matrix + matrix * part_count + which);
    };
    QuantizedMatMul coded({bits[matrix], blocks[matrix]});
    coded.rounds_rows = rounds_rows;
    require(inputs[first_matrix + matrix * part_count].rank() == 2, "expected matrices");
    products.push_back(bits[matrix] == 0 ? graph.add("product", MatMul({.transposed = true}),
                                                     {normed, part(weights), part(bias)})
                                         : graph.add("product", coded,
                                                     {normed, part(weights), part(bias), absent,
                                                      part(scales), part(zeros)}));
  }
  for (const ValueId product : products)
    graph.add_output("projection", gated ? gate_halves(graph, product) : product);
  return graph;
}

std::vector<Fact> Projections::infer(const Facts& inputs) const {
  require(inputs[rows].type == ElementType::f32 && inputs[rows].rank() >= 2 &&
              inputs[rows].shape.back().constant() > 0,
          "expected rows of f32, of a fixed width");
  const Graph graph = decomposition(inputs);
  std::vector<Fact> results;
  for (const Port& output : graph.outputs()) results.push_back(graph.fact(output.value));
  return results;
}

void Projections::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::deque<Fact> facts;
  std::vector<const Fact*> given(inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (const Tensor* input = inputs.optional(index))
      given[index] = &facts.emplace_back(Fact::of_constant(*input));
  }
  for (size_t index = 0; const Tensor& result : interpret(decomposition(Operands<Fact>(given)), {}))
    outputs[index++].assign(result);
}

std::optional<Reach> Projections::reach(size_t input, const Fact& fact) const {
  return input == rows ? along_last_axis(fact) : std::nullopt;
}

Dimension Projections::cost(const Operands<Fact>& inputs, const Fact&) const {
  Dimension columns = 0;
  for (size_t matrix = 0; matrix < bits.size(); ++matrix)
    columns = columns + inputs[first_matrix + matrix * part_count].shape[0];
  return product_of(inputs[rows].shape) * columns;
}

const Catalogue::Entry projections_entry([](Catalogue& catalogue) {
  catalogue.add(Projections(0));
});

}  // namespace tamis::ops
