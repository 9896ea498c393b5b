#include "ops/sequence.h"

#include "ops/layout.h"
#include "ops/strides.h"

namespace tamis::ops {
namespace {

void expect_container(const Fact& fact) {
  require(fact.type == ElementType::sequence || fact.type == ElementType::optional,
          "expected a sequence or an optional");
}

void expect_position(const Facts& inputs, size_t input) {
  expect_indices(inputs[input]);
  inputs.unify(product_of(inputs[input].shape), 1, "the position must be one number");
}

}  // namespace

std::vector<Fact> Collect::infer(const Facts& inputs) const {
  require(type == ElementType::sequence || (type == ElementType::optional && inputs.size() <= 1),
          "an optional holds one value");
  std::optional<Fact> part;
  for (size_t index = 0; index < inputs.size(); ++index)
    part = part ? common_fact(*part, inputs[index]) : inputs[index];
  return {Fact::container(type, part)};
}

void Collect::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::vector<Tensor> parts(inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) parts[index] = inputs[index];
  outputs[0] = Tensor::container(type, parts);
}

std::vector<Fact> EditSequence::infer(const Facts& inputs) const {
  require(inputs[sequence].type == ElementType::sequence, "expected a sequence");
  if (inputs.optional(position) != nullptr) expect_position(inputs, position);
  if (inputs.optional(part) == nullptr) return {inputs[sequence]};
  return {common_fact(inputs[sequence], Fact::container(ElementType::sequence, inputs[part]))};
}

void EditSequence::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t size = inputs[sequence].part_count();
  const bool inserts = inputs.optional(part) != nullptr;
  const int64_t end = inserts ? size : -1;
  const int64_t index =
      inputs.optional(position) != nullptr ? widened<int64_t>(inputs[position])[0] : end;
  const int64_t place = inserts && index == size ? size : place_on_axis(index, size);
  outputs[0] = inserts ? inputs[sequence].with_part(place, inputs[part])
                       : inputs[sequence].without_part(place);
}

std::vector<Fact> CountParts::infer(const Facts& inputs) const {
  expect_container(inputs[0]);
  return {{ElementType::i64}};
}

void CountParts::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  outputs[0].values<int64_t>()[0] = inputs[0].part_count();
}

TakePart::TakePart(const Fact& container) {
  results.add(container.part ? *container.part : Fact::unknown());
}

std::vector<Fact> TakePart::infer(const Facts& inputs) const {
  expect_container(inputs[sequence]);
  expect_position(inputs, position);
  return results.facts;
}

void TakePart::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const int64_t size = inputs[sequence].part_count();
  require(size > 0, "the {} is empty", name_of(inputs[sequence].type()));
  outputs[0] = inputs[sequence].part(place_on_axis(widened<int64_t>(inputs[position])[0], size));
}

std::vector<Fact> SplitToSequence::infer(const Facts& inputs) const {
  expect_axis(inputs[data], axis);
  expect_indices(inputs[lengths]);
  Fact part = inputs[data];
  part.shape[axis] = Fact::varying;
  if (drops_axis) part.shape.erase(part.shape.begin() + axis);
  return {Fact::container(ElementType::sequence, part)};
}

void SplitToSequence::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const Shape given = widened<int64_t>(inputs[lengths]);
  const bool repeats = inputs[lengths].rank() == 0;
  const int64_t size = inputs[data].dimension(axis);
  const Shape strides = strides_of(inputs[data].shape());
  std::vector<Tensor> parts;
  int64_t start = 0;
  while (repeats ? start < size : parts.size() < given.size()) {
    Shape shape = inputs[data].shape();
    shape[axis] = repeats ? std::min(given[0], size - start) : given[parts.size()];
    require(shape[axis] >= (repeats ? 1 : 0) && shape[axis] <= size - start,
            "the lengths do not fit an axis of {}", size);
    Tensor part = Tensor::uninitialized(inputs[data].type(), shape);
    copy_block(shape, inputs[data], {start * strides[axis], strides}, part, {0, strides_of(shape)});
    start += shape[axis];
    if (drops_axis) shape.erase(shape.begin() + axis);
    parts.push_back(part.reshaped(shape));
  }
  require(start == size, "the lengths do not fit an axis of {}", size);
  outputs[0] = Tensor::container(ElementType::sequence, parts);
}

JoinSequence::JoinSequence(const Fact& sequence, int64_t along, bool is_new)
    : axis(along), adds_axis(is_new) {
  Fact joined = sequence.part ? *sequence.part : Fact::unknown();
  if (joined.is_known) {
    const int64_t place = place_on_axis(axis, joined.rank() + (adds_axis ? 1 : 0));
    if (adds_axis) joined.shape.emplace(joined.shape.begin() + place);
    joined.shape[place] = Fact::varying;
  }
  results.add(joined);
}

std::vector<Fact> JoinSequence::infer(const Facts& inputs) const {
  expect_container(inputs[0]);
  return results.facts;
}

void JoinSequence::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  std::vector<Tensor> parts = inputs[0].parts();
  int64_t place = 0;
  for (Tensor& part : parts) {
    Shape shape = part.shape();
    place = place_on_axis(axis, part.rank() + (adds_axis ? 1 : 0));
    if (adds_axis) shape.insert(shape.begin() + place, 1);
    part = part.reshaped(shape);
  }
  outputs[0] = Concat::join(parts, place);
}

const Catalogue::Entry sequence_entry([](Catalogue& catalogue) {
  const Fact sequence = Fact::container(ElementType::sequence, std::nullopt);
  catalogue.add(Collect(ElementType::sequence));
  catalogue.add(EditSequence());
  catalogue.add(CountParts());
  catalogue.add(TakePart(sequence), with_one_result<TakePart>);
  catalogue.add(SplitToSequence(0, false));
  catalogue.add(JoinSequence(sequence, 0, false), with_one_result<JoinSequence>);
});

}  // namespace tamis::ops
