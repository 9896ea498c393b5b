#include "models/privacy_filter/privacy_filter.h"

#include <cmath>

#include "formats/common/confinement.h"
#include "models/privacy_filter/parameters.h"
#include "ops/attention.h"
#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/matmul.h"
#include "ops/normalization.h"
#include "ops/selection.h"

namespace tamis::privacy_filter {
namespace {

using ops::Binary;
using ops::Reshape;
using ops::Sensitivity;

/// An error can tip a near-tie in any later router, and the other expert then unsettles the token's
/// neighbours and their routers. Measured on the released weights, the first layer is the source of
/// 70% of the logits' squared error, the second of 20%, and the last four together of 3%.
Sensitivity sensitivity_of(int layer) {
  if (layer == 0) return Sensitivity::highest;
  if (layer == 1) return Sensitivity::high;
  return layer < 4 ? Sensitivity::usual : Sensitivity::low;
}

class Builder {
 public:
  explicit Builder(const Config& config)
      : config_(config), rotary_(config.yarn.rotary(config.head_size)) {}

  Graph build(const Parameters& parameters) && {
    const ValueId ids = graph_.add_input("ids", {ElementType::i32, {Dimension::tokens()}});
    ValueId stream = add("lookup", ops::Gather(), {constant(parameters.embedding), ids});
    stream = add("embedding", ops::Cast(ElementType::f32), {stream});
    for (int number = 0; const LayerParameters& layer : parameters.layers) {
      sensitivity_ = sensitivity_of(number);
      scope_ = fmt::format("layer.{}.", number++);
      stream = sum("attended", stream, attention(stream, layer, parameters.sink_unit));
      stream = sum("output", stream, experts(stream, layer));
    }
    scope_.clear();
    stream = norm("norm", stream, parameters.norm);
    graph_.add_output("logits", dense("logits", stream, parameters.head, Sensitivity::exact));
    return std::move(graph_);
  }

 private:
  ValueId attention(ValueId stream, const LayerParameters& layer, float sink_unit) {
    const ValueId normed = norm("attention_norm", stream, layer.attention_norm);
    const auto heads = [&](const std::string& name, const Affine& affine) {
      const int64_t count = affine.weights.dimension(0) / config_.head_size;
      return add(name + ".heads", Reshape({count, config_.head_size}, 1),
                 {dense(name, normed, affine)});
    };
    const ValueId queries = add("query.turned", rotary_, {heads("query", layer.query)});
    const ValueId keys = add("key.turned", rotary_, {heads("key", layer.key)});
    const ValueId values = heads("value", layer.value);
    const ValueId sinks =
        add("sinks", Binary(Binary::Function::multiply),
            {floats("stored_sinks", layer.sinks), constant(Tensor::of<float>({}, {sink_unit}))});

    const float scale = 1 / std::sqrt(static_cast<float>(config_.head_size));
    const ValueId mixed = add("attention", ops::Attention(config_.band, scale, sensitivity_),
                              {queries, keys, values, sinks});
    const ValueId joined =
        add("joined_heads", Reshape({layer.query.weights.dimension(0)}, 1), {mixed});
    return dense("attention_output", joined, layer.attention_output);
  }

  ValueId experts(ValueId stream, const LayerParameters& layer) {
    const ValueId normed = norm("experts_norm", stream, layer.experts_norm);
    // A near-tie in the router picks another expert, so it is never narrowed.
    const ValueId scores = dense("router", normed, layer.router, Sensitivity::exact);
    const Node& best = graph_.add_node(
        scope_ + "choice", std::make_shared<ops::TopK>(config_.experts_per_token), {scores});
    const ValueId shares = add("shares", ops::Softmax(), {best.outputs[0]});
    ops::Experts::Attributes attributes = config_.gate;
    attributes.sensitivity = sensitivity_;
    return add(
        "experts", ops::Experts(attributes),
        {normed, best.outputs[1], shares, constant(layer.up.weights), constant(*layer.up.biases),
         constant(layer.down.weights), constant(*layer.down.biases)});
  }

  ValueId dense(const std::string& name, ValueId rows, const Affine& affine,
                std::optional<Sensitivity> sensitivity = {}) {
    const ops::MatMul::Attributes attributes = {true, sensitivity.value_or(sensitivity_)};
    const ValueId product = add(affine.biases ? name + ".product" : name, ops::MatMul(attributes),
                                {rows, constant(affine.weights)});
    return affine.biases ? sum(name, product, floats(name + ".bias", *affine.biases)) : product;
  }

  ValueId norm(const std::string& name, ValueId rows, const Tensor& weights) {
    return add(name, ops::RmsNorm(config_.norm_epsilon),
               {rows, floats(name + ".weights", weights)});
  }

  ValueId sum(const std::string& name, ValueId left, ValueId right) {
    return add(name, Binary(Binary::Function::add), {left, right});
  }

  ValueId floats(const std::string& name, const Tensor& tensor) {
    return add(name, ops::Cast(ElementType::f32), {constant(tensor)});
  }

  ValueId constant(const Tensor& tensor) { return graph_.add_constant(tensor); }

  template <typename Class>
  ValueId add(const std::string& name, Class operation, std::vector<ValueId> inputs) {
    return graph_.add(scope_ + name, std::move(operation), std::move(inputs));
  }

  const Config& config_;
  ops::Rotary rotary_;
  Graph graph_;
  std::string scope_;
  Sensitivity sensitivity_ = Sensitivity::usual;
};

Model build_model(const Config& config, Safetensors opened) {
  const auto tensors = std::make_shared<const Safetensors>(std::move(opened));
  const Parameters parameters(config, *tensors);
  return {
      .graph = with_context(tensors->source().native(),
                            [&] { return Builder(config).build(parameters); }),
      .weight_files = WeightFiles::of(tensors->mappings()),
      .class_names = config.class_names,
      .vocabulary_size = config.vocabulary,
  };
}

}  // namespace

Model load(const std::filesystem::path& directory) {
  const Config config = read_config(formats::file_in(directory, "config.json"));
  return build_model(config, Safetensors::open_directory(directory));
}

Model load(std::string_view config, std::string_view safetensors) {
  const Config parsed = with_context("the config", [&] { return parse_config(config); });
  return build_model(parsed, Safetensors::from_bytes(safetensors));
}

}  // namespace tamis::privacy_filter
