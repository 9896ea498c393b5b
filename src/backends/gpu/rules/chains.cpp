// Elementwise operators, alone or in a chain.

#include "backends/gpu/rules/rules.h"
#include "ops/fused/chain.h"

namespace tamis::gpu {

std::optional<Function> function_of(const Operator& operation) {
  using enum Function;
  static const std::map<std::string_view, Function> functions = {{"Absolute", absolute},
                                                                 {"Add", add},
                                                                 {"Cast", copy},
                                                                 {"Cos", cos},
                                                                 {"Divide", divide},
                                                                 {"Equal", equal},
                                                                 {"Erf", erf},
                                                                 {"Exp", exp},
                                                                 {"Gelu", gelu},
                                                                 {"GeluTanh", gelu_tanh},
                                                                 {"HardSwish", hard_swish},
                                                                 {"Less", less},
                                                                 {"LessOrEqual", less_or_equal},
                                                                 {"Log", log},
                                                                 {"Maximum", maximum},
                                                                 {"Minimum", minimum},
                                                                 {"Multiply", multiply},
                                                                 {"Negate", negate},
                                                                 {"Power", power},
                                                                 {"Reciprocal", reciprocal},
                                                                 {"Relu", relu},
                                                                 {"Select", select},
                                                                 {"Sigmoid", sigmoid},
                                                                 {"Silu", silu},
                                                                 {"Sin", sin},
                                                                 {"Softplus", softplus},
                                                                 {"SquareRoot", square_root},
                                                                 {"Subtract", subtract},
                                                                 {"Tanh", tanh}};
  const auto found = functions.find(operation.name());
  const bool is_elementwise = dynamic_cast<const ops::Elementwise*>(&operation) != nullptr;
  return is_elementwise && found != functions.end() ? std::optional(found->second) : std::nullopt;
}

namespace {

static_assert(ops::Chain::most_steps <= RunChain::most_steps);

/// Empty unless all of them compute in f32.
std::vector<RunChain::Step> steps_of(const Site& site) {
  std::vector<ElementType> types;
  ops::Chain::Step alone = {site.node.operation};
  for (const Fact* input : site.graph.facts(site.node.inputs)) {
    if (input == nullptr || !Numbers::can_be(input->type)) return {};
    alone.operands.push_back(types.size());
    types.push_back(input->type);
  }
  alone.type = site.result().type;
  const auto* chain = site.node.as<ops::Chain>();
  std::vector<RunChain::Step> steps;
  for (const auto& [operation, operands, type] :
       chain != nullptr ? chain->steps() : std::vector{alone}) {
    const auto function = function_of(*operation);
    if (!function ||
        (function == Function::copy ? type : types[operands.back()]) != ElementType::f32)
      return {};
    steps.push_back({*function, static_cast<int>(operands.size())});
    std::ranges::copy(operands, steps.back().operands);
    types.push_back(type);
  }
  return steps;
}

Work lower_chain(Lowering& lowering) {
  const std::vector<RunChain::Step> steps = steps_of(lowering);
  return
      [program = lowering.upload(steps), count = static_cast<int>(steps.size())](const Pass& pass) {
        std::vector<RunChain::Input> inputs;
        inputs.reserve(pass.call.inputs.size());
        for (size_t index = 0; index < pass.call.inputs.size(); ++index) {
          inputs.push_back({{pass.input<void>(index), pass.given(index).type()},
                            broadcast_to(pass.result().shape(), pass.given(index))});
        }
        pass.queue.launch(RunChain{.inputs = pass.queue.table(inputs),
                                   .input_count = static_cast<int>(inputs.size()),
                                   .steps = values_of<RunChain::Step>(program),
                                   .step_count = count,
                                   .output = pass.output<void>(),
                                   .gives_flags = pass.result().type() == ElementType::boolean,
                                   .count = pass.result().count()});
      };
}

}  // namespace

const Rule chain_rule = {
    [](const Site& site) { return site.node.outputs.size() == 1 && !steps_of(site).empty(); },
    lower_chain};

}  // namespace tamis::gpu
