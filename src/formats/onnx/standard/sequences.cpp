#include <numeric>

#include "formats/onnx/standard/standard.h"
#include "ops/sequence.h"

namespace tamis::onnx {
namespace {

Wire take_part(Wire container, Wire position) {
  return container.builder().add(TakePart(container.fact()), {container, position});
}

/// Exporters write `split` and `unbind` so. A part at a known place is then a slice, whose shape is
/// known.
std::optional<Wire> part_as_slice(Wire sequence, Wire position) {
  Builder& builder = sequence.builder();
  const Node* producer = builder.graph().producer(sequence.id());
  const auto* cut = producer != nullptr ? producer->as<SplitToSequence>() : nullptr;
  const auto places = builder.known_elements(position);
  if (cut == nullptr || !places || places->size() != 1 ||
      places->front().constant().value_or(-1) < 0)
    return std::nullopt;
  const int64_t place = *places->front().constant();
  const Wire data = builder.wire(producer->inputs[SplitToSequence::data]);
  const Wire given = builder.wire(producer->inputs[SplitToSequence::lengths]);
  // Each part would add up all the lengths.
  if (product_of(given.shape()).constant().value_or(0) > Builder::most_elements)
    return std::nullopt;
  const auto lengths = builder.known_elements(given);
  if (!lengths || (given.rank() > 0 && place >= std::ssize(*lengths))) return std::nullopt;
  if (given.rank() > 0) {
    const auto own = lengths->begin() + place;
    return split(data, cut->axis,
                 {std::accumulate(lengths->begin(), own, Dimension()), *own,
                  std::accumulate(own + 1, lengths->end(), Dimension())})[1];
  }
  const Dimension start = lengths->front() * place;
  if (cut->drops_axis) return squeeze(slice(data, cut->axis, start, 1), {cut->axis});
  return slice(data, cut->axis, start, minimum(lengths->front(), data.size(cut->axis) - start));
}

Wire translate_sequence_at(const NodeView& node) {
  const auto part = part_as_slice(node[0], node[1]);
  return part ? *part : take_part(node[0], node[1]);
}

Wire translate_split_to_sequence(const NodeView& node) {
  const bool drops_axis = !node.optional(1) && !node.flag("keepdims", true);
  return node.builder().add(SplitToSequence(node[0].axis(node.integer("axis", 0)), drops_axis),
                            {node[0], node.optional(1) ? node[1] : scalar_of(node.builder(), 1)});
}

bool is_optional(Wire value) { return value && value.type() == ElementType::optional; }

Wire translate_has_element(const NodeView& node) {
  if (!is_optional(node.optional(0)))
    return node.builder().scalar(node.optional(0) ? 1 : 0, ElementType::boolean);
  return cast(node.builder().add(CountParts(), node[0]), ElementType::boolean);
}

}  // namespace

Translators sequence_translators() {
  using Node = const NodeView&;
  const auto collect = [](Node node) {
    return node.builder().add(Collect(ElementType::sequence), node.inputs());
  };
  return {
      {"SequenceEmpty", collect},
      {"SequenceConstruct", collect},
      {"SequenceInsert",
       [](Node node) {
         return node.builder().add(EditSequence(), {node[0], node.optional(2), node[1]});
       }},
      {"SequenceErase",
       [](Node node) { return node.builder().add(EditSequence(), {node[0], node.optional(1)}); }},
      {"SequenceLength", [](Node node) { return node.builder().add(CountParts(), node[0]); }},
      {"SequenceAt", translate_sequence_at},
      {"SplitToSequence", translate_split_to_sequence},
      {"ConcatFromSequence",
       [](Node node) {
         return node.builder().add(
             JoinSequence(node[0].fact(), node.integer("axis"), node.flag("new_axis")), node[0]);
       }},
      {"Optional",
       [](Node node) {
         return node.builder().add(Collect(ElementType::optional),
                                   node.optional(0) ? Wires(node[0]) : Wires());
       }},
      {"OptionalHasElement", translate_has_element},
      {"OptionalGetElement",
       [](Node node) {
         return is_optional(node[0]) ? take_part(node[0], scalar_of(node.builder(), 0)) : node[0];
       }},
  };
}

}  // namespace tamis::onnx
