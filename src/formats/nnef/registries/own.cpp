// Tamis's own registry: each operator under its name, with the attributes that it describes.
// Saved models hold those names. An attribute that is added later must have, in the sample here,
// the value that means what the operator did before.

#include "formats/nnef/invocation/attributes.h"
#include "formats/nnef/registries/registries.h"
#include "ops/attention.h"
#include "ops/control_flow.h"
#include "ops/delay.h"
#include "ops/experts.h"
#include "ops/indexing/indexing.h"
#include "ops/indexing/search.h"
#include "ops/integer/bytes.h"
#include "ops/integer/integer_products.h"
#include "ops/integer/quantization.h"
#include "ops/language/chosen_rows.h"
#include "ops/language/linear_attention.h"
#include "ops/language/packing.h"
#include "ops/language/products.h"
#include "ops/language/projections.h"
#include "ops/normalization.h"
#include "ops/numerical/audio.h"
#include "ops/numerical/determinant.h"
#include "ops/numerical/fourier.h"
#include "ops/numerical/inverse.h"
#include "ops/numerical/random.h"
#include "ops/numerical/recurrent.h"
#include "ops/rotary.h"
#include "ops/selection.h"
#include "ops/sequence.h"
#include "ops/sizes.h"
#include "ops/spatial/pool.h"
#include "ops/spatial/regions.h"
#include "ops/spatial/resize.h"
#include "ops/spatial/sample.h"
#include "ops/strings/strings.h"
#include "ops/tabular/coupling.h"
#include "ops/tabular/forest.h"
#include "ops/tabular/lookup.h"
#include "ops/tabular/maps.h"

namespace tamis::nnef {
namespace {

template <typename Class>
void derive_functions(Registry& registry, typename Class::Function last) {
  for (int function = 0; function <= static_cast<int>(last); ++function)
    registry.derive(Class(static_cast<typename Class::Function>(function)));
}

/// An activation is described only if it does something.
template <typename Class>
void derive_with_activation(Registry& registry, Class sample) {
  registry.derive(sample);
  sample.activation.curve = Activation::Curve::silu;
  registry.derive(sample);
}

template <typename Class>
Class with_one_result(const Class& filled, size_t) {
  require(filled.results.facts.size() == 1, "it has one result");
  return filled;
}

void expect_ports(const Body& body, size_t inputs, size_t outputs) {
  require(body->inputs().size() == inputs && body->outputs().size() == outputs,
          "its body must have {} inputs and {} outputs", inputs, outputs);
}

If checked_choice(const If& choice, size_t inputs) {
  require(inputs > 0, "it needs a condition");
  for (const Body& body : {choice.if_true, choice.if_false}) {
    if (body) expect_ports(body, inputs - 1, choice.results.facts.size());
  }
  return choice;
}

Loop checked_loop(const Loop& loop, size_t inputs) {
  const size_t results = loop.results.facts.size();
  require(loop.body != nullptr && loop.carried >= 0 && std::cmp_less_equal(loop.carried, results) &&
              std::cmp_less_equal(Loop::first_carried + loop.carried, inputs),
          "it needs a body, and an input and a result for each carried value");
  expect_ports(loop.body, inputs, results + 1);
  return loop;
}

void derive_arrays(Registry& registry) {
  derive_functions<Unary>(registry, Unary::Function::gelu_tanh);
  derive_functions<Binary>(registry, Binary::Function::less_or_equal);
  registry.derive(Select());
  registry.derive(Cast(ElementType::f32));
  registry.derive(BitCast(ElementType::f32));
  registry.derive(Reshape({}));
  registry.derive(Reshape({}, 1));
  registry.derive(Transpose({}));
  registry.derive(Slice(0, 0, 0));
  registry.derive(Expand({}));
  registry.derive(Concat(0));
  registry.derive(Pad({}, {}));
  registry.derive(Reduce(Reduce::Function::sum, {}));
  registry.derive(Cumulate(Reduce::Function::sum, 0));
  registry.derive(Gather());
  registry.derive(TopK(1));
  registry.derive(Pick({}));
  registry.derive(Scatter({}));
  registry.derive(NonZero());
  registry.derive(Unique(true));
  registry.derive(Sizes({}, {}));
  registry.derive(Measure({}));
  registry.derive(Positions(0));
  registry.derive(Determinant());
  registry.derive(Inverse());
  registry.derive(Fourier(0, 1, false, false));
  registry.derive(MelFilters(0, 0, 0, 0));
  registry.derive(DecodeWav(0, 1), [](const DecodeWav& filled, size_t) {
    require(filled.results.facts.size() == 2 && filled.samples >= Fact::varying &&
                filled.channels >= Fact::varying,
            "it has two results, and no count is negative");
    return filled;
  });
  registry.derive(Random(Random::Distribution::uniform, ElementType::f32, {}, 0),
                  [](const Random& filled, size_t) { return filled.restarted(); });
}

void derive_layers(Registry& registry) {
  derive_with_activation(registry, MatMul({}));
  derive_with_activation(registry, Convolution({}));
  registry.derive(RmsNorm(0));
  registry.derive(LayerNorm(0));
  registry.derive(Softmax());
  registry.derive(LogSoftmax());
  registry.derive(Attention({}, 1));
  registry.derive(LinearAttention(false));
  registry.derive(Rotary({}, 1));
  registry.derive(Rotate(false));
  registry.derive(Experts({}));
  registry.derive(Projections(0));
  registry.derive(GroupedMatMul());
  registry.derive(ChosenRows());
  registry.derive(Recurrent());
  registry.derive(Pool(Pool::Function::maximum, {}));
  registry.derive(Resize(0, 0, {}));
  registry.derive(Sample({}, {}));
  registry.derive(PoolRegions({}, {}));
  registry.derive(SuppressOverlaps(), with_one_result<SuppressOverlaps>);
}

void derive_codes(Registry& registry) {
  registry.derive(Quantize());
  registry.derive(Dequantize());
  registry.derive(FitQuantization());
  registry.derive(Requantize({}));
  registry.derive(Recenter());
  registry.derive(MapBytes({}));
  registry.derive(SumBytes(0, 0));
  registry.derive(IntegerMatMul(false));
  registry.derive(IntegerConvolution({}, 1));
  registry.derive(QuantizedMatMul({}));
  registry.derive(DecodeBlocks({}));
  registry.derive(Pack({2}, ElementType::u8));
  registry.derive(Unpack({2}, 0));
}

void derive_control(Registry& registry) {
  const Fact sequence = Fact::container(ElementType::sequence, std::nullopt);
  registry.derive(If(), checked_choice);
  registry.derive(Loop(), checked_loop);
  registry.derive(Recall());
  registry.derive(Remember());
  registry.derive(Collect(ElementType::sequence));
  registry.derive(EditSequence());
  registry.derive(CountParts());
  registry.derive(TakePart(sequence), with_one_result<TakePart>);
  registry.derive(SplitToSequence(0, false));
  registry.derive(JoinSequence(sequence, 0, false), with_one_result<JoinSequence>);
}

void derive_tables(Registry& registry) {
#if !defined(TAMIS_WITHOUT_STRINGS)
  registry.derive(ChangeCase(false));
  registry.derive(SplitText("", -1));
  registry.derive(Match(""), [](const Match& filled, size_t) { return Match(filled.pattern()); });
  registry.derive(Tokenize({}), [](const Tokenize& filled, size_t) {
    Tokenize compiled(filled.attributes());
    compiled.padding = filled.padding;
    compiled.width = filled.width;
    return compiled;
  });
#endif
  registry.derive(Lookup(Tensor()), [](const Lookup& filled, size_t) {
    return Lookup(filled.keys(), filled.must_find());
  });
  registry.derive(CountGrams({}),
                  [](const CountGrams& filled, size_t) { return CountGrams(filled.attributes()); });
  registry.derive(Forest({.leaf_starts = {0}}),
                  [](const Forest& filled, size_t) { return Forest(filled.attributes()); });
  registry.derive(CouplePairs(2));
  registry.derive(ZipMaps());
  registry.derive(UnzipMap(ElementType::i64, ElementType::f32));
}

Value load_size(const Call& call) {
  const Dimensions sizes = call["operands"].sizes();
  const auto kind = static_cast<Atom::Kind>(call["function"].choice(atom_names));
  const bool takes_one = kind >= Atom::Kind::non_negative;
  require(kind != Atom::Kind::symbol && (takes_one ? sizes.size() == 1 : sizes.size() >= 2),
          "that function does not take {} operands", sizes.size());
  return apply_atom(kind, sizes);
}

Value load_container(const Call& call) {
  const ElementType type = call["type"].type();
  std::vector<Tensor> parts;
  for (const Argument& part : call["parts"].items()) parts.push_back(part.constant());
  const bool fits =
      type == ElementType::map
          ? parts.size() == 2 && parts[0].rank() == 1 && parts[0].shape() == parts[1].shape()
          : type == ElementType::sequence || (type == ElementType::optional && parts.size() <= 1);
  const auto nests_too_deep = [&](const Tensor& part) {
    return is_container(part.type()) && (type != ElementType::optional || part.type() == type);
  };
  require(fits && std::ranges::none_of(parts, nests_too_deep), "those parts make no {}",
          name_of(type));
  return call.builder().constant(Tensor::container(type, std::move(parts)));
}

}  // namespace

void add_own(Registry& registry) {
  for (const auto derive :
       {derive_arrays, derive_layers, derive_codes, derive_control, derive_tables})
    derive(registry);
  registry.load("tamis_external", "fact", [](const Call& call) { return call["fact"].value(); });
  registry.load("tamis_size", "function, operands", load_size);
  registry.load("tamis_container", "parts, type", load_container);
}

}  // namespace tamis::nnef
