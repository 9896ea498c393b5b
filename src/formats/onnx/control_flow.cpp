#include "formats/onnx/control_flow.h"

#include <algorithm>

#include "formats/onnx/transformers/heads.h"
#include "ops/sequence.h"

namespace tamis::onnx {
namespace {

/// Imports the graph in an attribute into the graph around it.
Wires import_in_place(const ControlNode& node, std::string_view attribute, const Wires& inputs) {
  Values values;
  for (const std::string_view each : node.view.message().captures)
    values[each] = node.values.at(each);
  return node.importer.import_body(node.view.builder(), node.view, attribute, values, inputs);
}

Wires translate_if(const ControlNode& node) {
  Builder& builder = node.view.builder();
  const auto known = builder.known_elements(node.view[0]);
  if (known && known->size() == 1 && known->front().constant()) {
    return import_in_place(node, known->front() != 0 ? "then_branch" : "else_branch", {});
  }

  const NamedCaptures captures(node.view.message().captures, node.values);
  return build_choice(node.view[0], captures, [&](bool is_true, Builder& inner, const Wires& own) {
    return node.importer.import_body(inner, node.view, is_true ? "then_branch" : "else_branch",
                                     captures.by_name(own), {});
  });
}

/// Imports a node's body with those inputs.
using ImportBody = FunctionRef<Wires(const Wires& inputs)>;

/// A turn's `captured` start with the `fixed` values.
Wires loop_over_body(const ControlNode& node, const LoopStart& start, const Wires& fixed,
                     FunctionRef<Wires(const Turn& turn, ImportBody body)> build) {
  const NamedCaptures captures(node.view.message().captures, node.values, fixed);
  return build_loop(node.view.builder(), start, captures, [&](const Turn& turn) {
    return build(turn, [&](const Wires& inputs) {
      return node.importer.import_body(turn.number.builder(), node.view, "body",
                                       captures.by_name(turn.captured), inputs);
    });
  });
}

Wires translate_loop(const ControlNode& node) {
  const Wires& inputs = node.view.inputs();
  const auto turn = [body = node.view.attribute("body").graph](const Turn& each,
                                                               ImportBody import) {
    Wires counters = {each.number, each.condition};
    for (size_t index = 0; body && index < std::min(counters.size(), body->inputs.size());
         ++index) {
      const auto& declared = body->inputs[index].type.shape;
      if (declared && declared->size() == 1) counters[index] = reshape(counters[index], {1});
    }
    return import(joined(counters, each.carried));
  };
  const Wires carried(inputs.begin() + std::min<int64_t>(std::ssize(inputs), 2), inputs.end());
  return loop_over_body(node, {node.view.optional(0), node.view.optional(1), carried}, {}, turn);
}

int64_t setting_for(const NodeView& node, std::string_view name, size_t index) {
  const Shape settings = node.integers(name);
  return index < settings.size() ? settings[index] : 0;
}

Wires scan_one(const ControlNode& node, const Wires& states, Wires sequences) {
  const NodeView& view = node.view;
  for (size_t index = 0; index < sequences.size(); ++index) {
    sequences[index] = move_axis(sequences[index], setting_for(view, "scan_input_axes", index), 0);
    if (setting_for(view, view.opset() < 9 ? "directions" : "scan_input_directions", index) != 0)
      sequences[index] = reverse(sequences[index], 0);
    Dimensions sizes = sequences[index].shape();
    sizes[0] = sequences[0].size(0);
    sequences[index] = reshape(sequences[index], sizes);  // They must be equally long.
  }
  const Dimension length = sequences[0].size(0);
  const auto turn = [&](const Turn& each, ImportBody import) {
    Wires inputs = each.carried;
    for (const Wire& sequence : std::span(each.captured).first(sequences.size()))
      inputs.push_back(gather(sequence, each.number));
    return joined(each.condition, import(inputs));
  };
  Wires outputs =
      loop_over_body(node, {scalar_of(view.builder(), length), {}, states}, sequences, turn);
  for (size_t index = 0; Wire & stack : std::span(outputs).subspan(states.size())) {
    if (!stack.fact().is_known) throw NeedsShapes();
    Dimensions sizes = stack.shape();
    sizes[0] = length;
    stack = reshape(stack, sizes);
    if (setting_for(view, "scan_output_directions", index) != 0) stack = reverse(stack, 0);
    stack = move_axis(stack, 0, setting_for(view, "scan_output_axes", index++));
  }
  return outputs;
}

Wires translate_scan(const ControlNode& node) {
  const bool has_batch = node.view.opset() < 9;  // In front of every input and output.
  require(!has_batch || !node.view.optional(0), "sequence_lens is not supported");
  const int64_t scanned = node.view.integer("num_scan_inputs");
  require(scanned >= 1 && scanned <= std::ssize(node.view.inputs()) - (has_batch ? 1 : 0),
          "it has no {} inputs to scan", scanned);
  const Wires inputs(node.view.inputs().begin() + (has_batch ? 1 : 0), node.view.inputs().end());
  const auto scan = [&](const Wires& given) {
    return scan_one(node, Wires(given.begin(), given.end() - scanned),
                    Wires(given.end() - scanned, given.end()));
  };
  if (!has_batch) return scan(inputs);

  const int64_t batch = inputs.back().fixed_size(0);
  require(batch <= 1024, "its form of opset 8 is supported up to a batch of 1024");
  std::vector<Wires> parts;
  for (int64_t item = 0; item < batch; ++item) {
    Wires own;
    for (const Wire& input : inputs)
      own.push_back(gather(input, scalar_of(node.view.builder(), item)));
    const Wires outputs = scan(own);
    parts.resize(outputs.size());
    for (size_t index = 0; index < outputs.size(); ++index)
      parts[index].push_back(unsqueeze(outputs[index], {0}));
  }
  Wires outputs;
  for (const Wires& each : parts) outputs.push_back(concat(each, 0));
  return outputs;
}

Wires translate_sequence_map(const ControlNode& node) {
  Builder& builder = node.view.builder();
  const auto turn = [&](const Turn& each, ImportBody import) {
    Builder& inner = each.number.builder();
    Wires inputs;
    for (const Wire& given : std::span(each.captured).first(node.view.inputs().size())) {
      inputs.push_back(given.type() == ElementType::sequence
                           ? inner.add(TakePart(given.fact()), {given, each.number})
                           : given);
    }
    const Wires results = import(inputs);
    require(results.size() == each.carried.size(), "its body has {} outputs", results.size());
    Wires outputs = each.condition;
    for (size_t index = 0; const Wire& result : results)
      outputs.push_back(inner.add(EditSequence(), {each.carried[index++], {}, result}));
    return outputs;
  };
  const Wires empty(node.view.output_count(), builder.add(Collect(ElementType::sequence), {}));
  return loop_over_body(node, {builder.add(CountParts(), node.view[0]), {}, empty},
                        node.view.inputs(), turn);
}

Wires translate_flexible_attention(const ControlNode& node) {
  return flexible_attention(node.view, [&](std::string_view attribute, Wire input) {
    const Wires results = import_in_place(node, attribute, input);
    require(results.size() == 1, "its {} must have one output", attribute);
    return results[0];
  });
}

}  // namespace

const std::map<std::string, Wires (*)(const ControlNode&)>& control_translators() {
  static const std::map<std::string, Wires (*)(const ControlNode&)> translators = {
      {"ai.onnx.preview.FlexAttention", translate_flexible_attention},
      {"If", translate_if},
      {"Loop", translate_loop},
      {"Scan", translate_scan},
      {"SequenceMap", translate_sequence_map}};
  return translators;
}

}  // namespace tamis::onnx
