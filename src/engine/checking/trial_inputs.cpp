#include "engine/checking/trial_inputs.h"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "ops/numerical/audio.h"
#include "ops/support.h"

namespace tamis {
namespace {

Tensor random_values(ElementType type, const Shape& shape, std::pair<double, double> range,
                     std::mt19937& random) {
  Tensor values = Tensor::uninitialized(ElementType::f64, shape);
  const bool is_whole = !is_float(type) && !is_small_float(type);
  for (double& value : values.values<double>()) {
    value = range.first + (range.second - range.first) * std::ldexp(random(), -32);
    if (is_whole) value = std::floor(value);
  }
  return values.converted(type);
}

std::set<ValueId> sounds_in(const Graph& graph) {
  std::set<ValueId> sounds;
  for (const Node& node : graph.nodes()) {
    if (node.as<ops::DecodeWav>() != nullptr) sounds.insert(node.inputs[0]);
  }
  return sounds;
}

/// A WAV file: one second of one channel, in 16 bits.
Tensor random_sound(std::mt19937& random) {
  constexpr uint32_t rate = 16'000;
  std::string file;
  const auto append = [&](std::string_view tag, std::initializer_list<uint32_t> words) {
    file += tag;
    file.append(reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(uint32_t));
  };
  append("RIFF", {36 + 2 * rate});
  append("WAVEfmt ", {16, 1 | 1 << 16, rate, 2 * rate, 2 | 16 << 16});
  append("data", {2 * rate});
  for (uint32_t pair = 0; pair < rate / 2; ++pair) append("", {static_cast<uint32_t>(random())});
  return Tensor::of_strings({}, {file});
}

std::map<Symbol, int64_t> symbols_in_bundle(const Graph& graph, const npz::Bundle& bundle) {
  std::map<Symbol, int64_t> values;
  for (const auto& [name, value] : graph.inputs()) {
    const Fact& fact = graph.fact(value);
    if (!bundle.contains(name) || bundle.at(name).rank() != fact.rank()) continue;
    for (int64_t axis = 0; axis < fact.rank(); ++axis) {
      if (const Symbol* symbol = fact.shape[axis].symbol())
        values.emplace(*symbol, bundle.at(name).dimension(axis));
    }
  }
  return values;
}

}  // namespace

std::vector<Tensor> make_inputs(const Graph& graph, const InputSources& sources) {
  std::set<std::string_view> ports;
  for (const Port& port : graph.inputs()) ports.insert(port.name);
  for (const auto& [name, range] : sources.random_ranges)
    require(ports.contains(name), "the model has no input '{}' to give a range", name);
  for (const Port& port : graph.outputs()) ports.insert(port.name);
  for (const auto& [name, array] : sources.bundle) {
    if (ports.contains(name)) continue;
    sources.on_guess(fmt::format(
        "the array '{0}' is not used; if it is an input with a default, add -i {0}:FACT", name));
  }
  std::map<Symbol, int64_t> symbols = symbols_in_bundle(graph, sources.bundle);
  symbols.insert(sources.sizes.begin(), sources.sizes.end());
  const auto value_of = [&](const Symbol& symbol) {
    const auto [known, is_new] = symbols.emplace(symbol, std::max<int64_t>(symbol.range.least, 1));
    if (is_new && symbol.serial == 0)
      sources.on_guess(fmt::format("{} is taken as {}", symbol.name, known->second));
    return known->second;
  };
  const std::set<ValueId> sounds = sounds_in(graph);
  std::mt19937 random(1);
  std::vector<Tensor> inputs;
  for (const auto& [name, value] : graph.inputs()) {
    const Fact& fact = graph.fact(value);
    if (const auto given = sources.bundle.find(name); given != sources.bundle.end()) {
      const bool casts =
          sources.allows_float_casts && is_float(fact.type) && is_float(given->second.type());
      inputs.push_back(casts ? given->second.converted(fact.type) : given->second);
      continue;
    }
    require(sources.allows_random, "the bundle has no array '{}'", name);
    require(fact.is_known && !is_container(fact.type), "cannot make up the input '{}', which is {}",
            name, fact.to_string());
    if (fact.type == ElementType::string && sounds.contains(value)) {
      inputs.push_back(random_sound(random));
      sources.on_guess(fmt::format("'{}' is a second of noise", name));
      continue;
    }
    Shape shape;
    for (const Dimension& size : fact.shape) shape.push_back(size.evaluate(value_of));
    const auto range = sources.random_ranges.find(name);
    const std::pair usual = is_float(fact.type) ? std::pair(-1.0, 1.0) : std::pair(0.0, 2.0);
    inputs.push_back(random_values(
        fact.type, shape, range != sources.random_ranges.end() ? range->second : usual, random));
    sources.on_guess(fmt::format("'{}' is a random {}", name, Fact::of(inputs.back()).to_string()));
  }
  return inputs;
}

}  // namespace tamis
