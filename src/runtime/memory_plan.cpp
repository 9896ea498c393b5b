#include "runtime/memory_plan.h"

#include <cmath>
#include <map>
#include <numeric>

#include "runtime/transfer.h"

namespace tamis {
namespace {

/// Good enough to pair values of like size.
double typical_bytes(const Fact& fact) {
  auto bytes = static_cast<double>(size_of(fact.type));
  for (const Dimension& size : fact.shape) {
    const bool is_plain = size.terms().size() == 1 && size.terms()[0].coefficient > 0;
    const double symbolic =
        is_plain ? size.terms()[0].coefficient * std::pow(256, size.terms()[0].factors.size())
                 : 256;
    bytes *= size.constant() ? static_cast<double>(size.offset()) : symbolic;
  }
  return bytes;
}

std::vector<bool> nodes_of_sizes_alone(const Graph& graph, const std::vector<ValueId>& owners) {
  // What is made of larger constants is weights, which are not to be held twice.
  constexpr int64_t largest_constant_bytes = 64 << 10;
  std::vector<bool> is_output(owners.size());
  for (const Port& output : graph.outputs()) is_output[owners[output.value]] = true;
  std::vector<bool> is_of_sizes(owners.size());
  const auto is_steady = [&](ValueId input) {
    if (input == absent || is_of_sizes[input]) return true;
    const auto& constant = graph.fact(input).constant;
    return constant && constant->byte_count() <= largest_constant_bytes;
  };
  const auto can_stay = [&](ValueId output) {
    return !is_output[owners[output]] && !is_object(graph.fact(output).type);
  };
  std::set<Symbol> measured;
  const auto is_measured = [&](const Symbol& symbol) { return measured.contains(symbol); };

  std::vector<bool> found;
  for (const Node& node : graph.nodes()) {
    measured.insert(node.binds.begin(), node.binds.end());
    found.push_back(std::ranges::all_of(node.inputs, is_steady) && !node.sizes_itself() &&
                    node.operation->is_pure() && !node.operation->keeps_state() &&
                    std::ranges::all_of(node.outputs, can_stay) &&
                    std::ranges::none_of(node.symbols_read(), is_measured));
    for (const ValueId output : node.outputs) is_of_sizes[output] = found.back();
  }
  return found;
}

class SlotPool {
 public:
  /// The smallest free slot that fits, or else the largest, which grows.
  size_t take(double bytes, bool on_device) {
    auto& free = free_[on_device];
    if (free.empty()) return add(bytes);
    auto best = free.lower_bound(bytes);
    if (best == free.end()) --best;
    const size_t slot = free.extract(best).mapped();
    sizes_[slot] = std::max(sizes_[slot], bytes);
    return slot;
  }

  size_t add(double bytes) {
    sizes_.push_back(bytes);
    return sizes_.size() - 1;
  }

  void give_back(size_t slot, bool on_device) { free_[on_device].emplace(sizes_[slot], slot); }
  size_t count() const { return sizes_.size(); }

 private:
  std::vector<double> sizes_;
  std::multimap<double, size_t> free_[2];
};

}  // namespace

MemoryPlan::MemoryPlan(const Graph& graph, bool has_device)
    : owners(graph.value_count()),
      is_on_device(has_device ? values_on_device(graph) : std::vector<bool>(owners.size())),
      slots(owners.size()) {
  std::iota(owners.begin(), owners.end(), 0);
  std::vector<const Node*> last_users(owners.size());
  for (const Node& node : graph.nodes()) {
    if (node.operation->is_view()) owners[node.outputs[0]] = owners[node.inputs[0]];
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const ValueId value : *values) {
        if (value != absent) last_users[owners[value]] = &node;
      }
    }
  }
  for (const Port& output : graph.outputs()) last_users[owners[output.value]] = nullptr;

  follows_from_sizes = nodes_of_sizes_alone(graph, owners);
  std::vector<bool> is_skipped(owners.size());
  std::vector<bool> stays(owners.size());
  for (size_t index = 0; const Node& node : graph.nodes()) {
    const bool may_be_skipped = follows_from_sizes[index++];
    for (const ValueId output : node.outputs) is_skipped[output] = may_be_skipped;
    for (const ValueId input : node.inputs) {
      if (input == absent || may_be_skipped || !is_skipped[input]) continue;
      stays[owners[input]] = true;
      last_users[owners[input]] = nullptr;
    }
  }

  SlotPool pool;
  for (const Node& node : graph.nodes()) {
    for (const ValueId output : node.outputs) {
      const Fact& fact = graph.fact(output);
      if (owners[output] != output || node.sizes_itself() || is_object(fact.type)) continue;
      slots[output] =
          stays[output] ? pool.add(0) : pool.take(typical_bytes(fact), is_on_device[output]);
    }
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const ValueId value : *values) {
        if (value == absent || last_users[owners[value]] != &node) continue;
        last_users[owners[value]] = nullptr;  // A node may use a value twice.
        if (const auto slot = slots[owners[value]]) pool.give_back(*slot, is_on_device[value]);
      }
    }
  }
  slot_count = pool.count();
}

}  // namespace tamis
