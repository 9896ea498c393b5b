#include "ops/attention.h"

#include <algorithm>
#include <numeric>

#include "ops/support.h"

namespace tamis::ops {
namespace {

class AttentionReference {
 public:
  AttentionReference(const Attention& attention, const Inputs& inputs, const Tensor& result)
      : output(result.count()),
        attention_(attention),
        size_(result.dimension(-1)),
        queries_(widened(inputs[Attention::queries])),
        keys_(widened(inputs[Attention::keys])),
        values_(widened(inputs[Attention::values])) {
    if (const Tensor* sinks = inputs.optional(Attention::sinks)) sinks_ = widened(*sinks);
  }

  /// Where one head of one query, its keys and its result lie.
  struct Row {
    int64_t head;
    int64_t query;
    int64_t first_key;
    int64_t key_stride;
    int64_t result;
  };

  /// There is a bias for each key.
  void attend(const Row& row, std::span<const float> biases) {
    const double* query = &queries_[row.query];
    std::vector<double> weights;
    for (int64_t key = row.first_key; const float bias : biases) {
      const double product =
          attention_.scale * std::inner_product(query, query + size_, &keys_[key], 0.0);
      // The sum is rounded, because a mask's low bias is meant to swallow the product.
      weights.push_back(bias == 0 ? product : static_cast<float>(product + bias));
      key += row.key_stride;
    }
    if (!sinks_.empty()) weights.push_back(sinks_[row.head]);
    const bool is_empty = std::ranges::count(weights, -INFINITY) == std::ssize(weights);
    if (biases.empty() || (is_empty && attention_.zeroes_empty_rows)) return;
    softmax_in_place(weights);
    for (int64_t key = 0; key < std::ssize(biases); ++key) {
      const double* value = &values_[row.first_key + key * row.key_stride];
      for (int64_t index = 0; index < size_; ++index)
        output[row.result + index] += weights[key] * value[index];
    }
  }

  std::vector<double> output;

 private:
  const Attention& attention_;
  int64_t size_;
  std::vector<double> queries_;
  std::vector<double> keys_;
  std::vector<double> values_;
  std::vector<double> sinks_;
};

void attend_ragged(const Attention& attention, const Inputs& inputs,
                   AttentionReference& reference) {
  const RaggedTensor& queries = inputs[Attention::queries];
  const RaggedTensor& keys = inputs[Attention::keys];
  const int64_t heads = queries.dimension(1);
  const int64_t size = queries.dimension(2);
  const int64_t key_stride = keys.dimension(1) * size;
  for (size_t sequence = 0; sequence < queries.segments.size(); ++sequence) {
    const Segment& asking = queries.segments[sequence];
    const Segment& known = keys.segments[sequence];
    for (int64_t index = 0; index < asking.count; ++index) {
      const int64_t own_key = asking.position + index - known.position;
      const int64_t first = std::max<int64_t>(own_key - attention.band.before, 0);
      const int64_t end = std::min(own_key + attention.band.after + 1, known.count);
      const std::vector<float> biases(std::max<int64_t>(end - first, 0));
      for (int64_t head = 0; head < heads; ++head) {
        const int64_t query = ((asking.row + index) * heads + head) * size;
        const int64_t key =
            (known.row + first) * key_stride + head / (heads / keys.dimension(1)) * size;
        reference.attend({head, query, key, key_stride, query}, biases);
      }
    }
  }
}

void attend_padded(const Attention& attention, const Inputs& inputs, const Shape& shape,
                   AttentionReference& reference) {
  const PaddedAttention layout(attention, inputs);
  const Tensor* bias = inputs.optional(Attention::bias);
  std::vector<float> biases(layout.key_count);
  for (int64_t row = 0; row < shape[0] * shape[1] * shape[2]; ++row) {
    const int64_t head = row % shape[2];
    const int64_t query = row / shape[2] % shape[1];
    const int64_t sequence = row / shape[2] / shape[1];
    for (int64_t key = 0; key < layout.key_count; ++key) {
      const int64_t distance = key - query - layout.offset;
      const int64_t place = layout.bias.at(sequence, head, query) + key * layout.bias_key;
      biases[key] = bias != nullptr ? bias->values<float>()[place] : 0;
      if (distance < -attention.band.before || distance > attention.band.after)
        biases[key] = attention.outside;
    }
    const int64_t key_head = head / (shape[2] / layout.key_heads);
    reference.attend({head, layout.queries.at(sequence, head, query),
                      layout.keys.at(sequence, key_head, 0), layout.keys.token, row * shape[3]},
                     biases);
  }
}

}  // namespace

AttributeList Attention::describe() const {
  return {{"before", &band.before},
          {"after", &band.after},
          {"scale", &scale},
          {"keeps_keys", &keeps_keys},
          {"rounds_keys", &rounds_keys},
          {"offset", &offset},
          {"outside", &outside},
          {"heads_first", &heads_first},
          {"zeroes_empty_rows", &zeroes_empty_rows},
          attribute_of(sensitivity)};
}

std::vector<Fact> Attention::infer(const Facts& inputs) const {
  const bool is_ragged = inputs[queries].timeline().has_value();
  for (const Input input : {queries, keys, values}) {
    const Fact& fact = inputs[input];
    require(fact.type == ElementType::f32 && fact.rank() == (is_ragged ? 3 : 4) &&
                fact.timeline().has_value() == is_ragged,
            "expected f32 [tokens, heads, head size] or [batch, length, heads, head size]");
  }
  require(std::min(band.before, band.after) >= 0 && std::max(band.before, band.after) <= unbounded,
          "the band is negative or too wide");
  require(outside <= highest_outside, "the bias outside the band is too high");
  require(!is_ragged || (inputs.optional(bias) == nullptr && offset == 0 && !heads_first),
          "a ragged batch takes no bias, offset or cache");
  require(!keeps_keys || (is_ragged && band.after == 0 && inputs.optional(sinks) == nullptr),
          "only causal attention in a ragged batch, without sinks, keeps its keys");

  Dimensions shape = inputs[queries].shape;
  Dimensions key_shape =
      inputs.unify(inputs[keys].shape, inputs[values].shape, "keys and values differ in shape");
  if (heads_first) std::swap(key_shape[1], key_shape[2]);
  const Dimension heads = shape.rbegin()[1];
  const Dimension& key_heads = key_shape.rbegin()[1];
  inputs.unify(shape.back(), key_shape.back(), "queries and keys differ in head size");
  inputs.unify(quotient(heads, maximum(key_heads, 1)) * key_heads, heads,
               "the key heads do not divide the heads");
  expect_parameters(inputs, sinks, {heads}, "sinks");
  if (is_ragged) return {{ElementType::f32, shape}};

  shape[0] = inputs.broadcast({shape[0]}, {key_shape[0]})[0];
  if (const Fact* added = inputs.optional(bias)) {
    require(added->type == ElementType::f32 && added->rank() == 4,
            "the bias must be f32 of rank 4");
    shape[0] = inputs.broadcast({shape[0]}, {added->shape[0]})[0];
    const Dimensions logits = {shape[0], heads, shape[1], key_shape[1]};
    for (size_t axis = 1; axis < logits.size(); ++axis) {
      inputs.expect(either(equals(added->shape[axis], logits[axis]), equals(added->shape[axis], 1)),
                    "the mask does not fit the queries and keys");
    }
  }
  return {{ElementType::f32, shape}};
}

void Attention::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  AttentionReference reference(*this, inputs, outputs[0]);
  outputs[0].rank() == 3 ? attend_ragged(*this, inputs, reference)
                         : attend_padded(*this, inputs, outputs[0].shape(), reference);
  store(reference.output, outputs[0]);
}

std::optional<Reach> Attention::reach(size_t input, const Fact&) const {
  if (input >= sinks) return std::nullopt;
  return input == queries || keeps_keys ? Reach{} : band;
}

Dimension Attention::cost(const Operands<Fact>& inputs, const Fact& output) const {
  const Dimension& known = inputs[keys].shape[output.rank() - (heads_first ? 2 : 3)];
  return 2 * product_of(output.shape) * minimum(known, band.before + band.after + 1);
}

PaddedAttention::PaddedAttention(const Attention& attention, const Inputs& inputs)
    : key_count(inputs[Attention::keys].dimension(attention.heads_first ? 2 : 1)),
      key_heads(inputs[Attention::keys].dimension(attention.heads_first ? 1 : 2)),
      offset(inputs.value_of(attention.offset)) {
  constexpr int64_t farthest = Attention::unbounded / 2;
  require(offset > -farthest && offset < farthest, "the queries lie too far from the keys");
  const auto strides = [&](Attention::Input input, bool heads_first) {
    const Shape& shape = inputs[input].shape();
    const auto stride = [&](int64_t axis) {
      return shape[axis] == 1 ? 0 : element_count(std::span(shape).subspan(axis + 1));
    };
    return Strides{stride(0), stride(heads_first ? 1 : 2), stride(heads_first ? 2 : 1)};
  };
  queries = strides(Attention::queries, false);
  keys = strides(Attention::keys, attention.heads_first);
  if (inputs.optional(Attention::bias) == nullptr) return;
  bias = strides(Attention::bias, true);
  bias_key = inputs[Attention::bias].dimension(3) == 1 ? 0 : 1;
}

const Catalogue::Entry attention_entry([](Catalogue& catalogue) {
  catalogue.add(Attention({}, 1));
});

}  // namespace tamis::ops
