#include "cli/graph_listing.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/terminal.h"
#include "runtime/transfer.h"

namespace tamis::cli {
namespace {

using nlohmann::ordered_json;

std::string json_text(const ordered_json& value) {
  return value.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

Dimension cost_of(const Graph& graph, const Node& node) {
  return node.outputs.empty() ? 0
                              : node.operation->cost(Operands<Fact>(graph.facts(node.inputs)),
                                                     graph.fact(node.outputs[0]));
}

std::string with_prefix(const Dimension& count) {
  auto number = static_cast<double>(count.constant().value_or(0));
  if (number < 1000) return count.to_string();
  const char* prefix = "kMGTPE";
  for (number /= 1000; number >= 1000; number /= 1000) ++prefix;
  return fmt::format("{:.3g}{}", number, *prefix);
}

/// For each node, `cpu` or `cuda`. Empty if nothing is uploaded.
std::vector<std::string_view> devices_of(const Graph& graph) {
  const std::vector<bool> is_on_device = values_on_device(graph);
  std::vector<std::string_view> devices;
  if (std::ranges::count(is_on_device, true) == 0) return devices;
  for (const Node& node : graph.nodes()) {
    const bool is_there =
        node.as<Transfer>() != nullptr || (!node.outputs.empty() && is_on_device[node.outputs[0]]);
    devices.push_back(
        device_names[static_cast<size_t>(is_there ? DeviceKind::cuda : DeviceKind::cpu)]);
  }
  return devices;
}

/// Numbers the values that are not constants, in the order in which they are made.
class ValueNames {
 public:
  explicit ValueNames(const Graph& graph) : graph_(graph), numbers_(graph.value_count()) {
    int64_t next = 0;
    for (const Port& input : graph.inputs()) numbers_[input.value] = next++;
    for (const Node& node : graph.nodes()) {
      for (const ValueId output : node.outputs) numbers_[output] = next++;
    }
  }

  std::string operator()(ValueId value) const {
    if (value == absent) return "-";
    const auto& constant = graph_.fact(value).constant;
    if (!constant) return fmt::format("%{}", numbers_[value]);
    return constant->count() <= 4 ? summary_of(*constant) : graph_.fact(value).to_string();
  }

  std::string declared(ValueId value) const {
    return graph_.fact(value).constant
               ? (*this)(value)
               : fmt::format("{} {}", (*this)(value), graph_.fact(value).to_string());
  }

 private:
  const Graph& graph_;
  std::vector<int64_t> numbers_;
};

std::string statement_of(const Node& node, const ValueNames& names) {
  std::vector<std::string> outputs;
  std::vector<std::string> operands;
  outputs.reserve(node.outputs.size());
  operands.reserve(node.inputs.size());
  for (const ValueId output : node.outputs) outputs.push_back(names.declared(output));
  for (const ValueId input : node.inputs) operands.push_back(names(input));
  for (const Attribute& attribute : node.operation->describe()) {
    // The first is shown as the outputs' facts, and the second is nearly always `usual`.
    if (attribute.name == "results" || attribute.to_string() == "usual") continue;
    operands.push_back(fmt::format("{}={}", attribute.name, attribute.to_string()));
  }
  return fmt::format("{}{}{}({})", fmt::join(outputs, ", "), outputs.empty() ? "" : " = ",
                     node.operation->name(), fmt::join(operands, ", "));
}

void list_nodes(const GraphListing& listing, const std::string& indent, std::string& text) {
  const Graph& graph = listing.graph;
  const ValueNames names(graph);
  const std::vector<std::string_view> devices = devices_of(graph);
  const auto add_line = [&](const std::string& line) { text += indent + printable(line) + "\n"; };
  for (const auto& [name, value] : graph.inputs())
    add_line(fmt::format("{} = input '{}'", names.declared(value), name));
  for (size_t index = 0; const Node& node : graph.nodes()) {
    std::string line = statement_of(node, names) + "  # " + node.name;
    if (!devices.empty()) line += fmt::format(", on {}", devices[index]);
    if (listing.shows_cost && cost_of(graph, node) != 0)
      line += fmt::format(", {} multiply-adds", with_prefix(cost_of(graph, node)));
    if (!listing.times.empty())
      line += fmt::format(", {:.3f} ms", listing.times[index].count() * 1e3);
    ++index;
    add_line(line);
    for (const Attribute& attribute : node.operation->describe()) {
      const auto* body = std::get_if<const Body*>(&attribute.value);
      if (body == nullptr || !**body) continue;
      add_line(fmt::format("  {}:", attribute.name));
      list_nodes({***body, listing.shows_cost}, indent + "    ", text);
    }
  }
  for (const auto& [name, value] : graph.outputs())
    add_line(fmt::format("output '{}' = {}", name, names.declared(value)));
}

struct Total {
  int64_t nodes = 0;
  Dimension cost;
  double seconds = 0;
};

int64_t constant_bytes(const Graph& graph) {
  int64_t bytes = 0;
  for (ValueId value = 0; value < static_cast<ValueId>(graph.value_count()); ++value) {
    if (const auto& constant = graph.fact(value).constant) bytes += constant->byte_count();
  }
  return bytes;
}

ordered_json json_of(const Dimension& size) {
  return size.constant() ? ordered_json(*size.constant()) : ordered_json(size.to_string());
}

ordered_json json_of(const Graph& graph, ValueId value) {
  if (value == absent) return nullptr;
  const Fact& fact = graph.fact(value);
  ordered_json entry = {{"id", value},
                        {"type", fact.is_known ? name_of(fact.type) : "unknown"},
                        {"shape", ordered_json::array()}};
  for (const Dimension& size : fact.shape) entry["shape"].push_back(json_of(size));
  if (fact.constant) entry["constant"] = true;
  return entry;
}

std::string graphviz_label(const std::string& text) {
  std::string label;
  for (const char byte : printable(text, U"\n"))
    label += byte == '\n'                  ? "\\n"
             : byte == '"' || byte == '\\' ? std::string{'\\', byte}
                                           : std::string{byte};
  return '"' + label + '"';
}

}  // namespace

std::string summary_of(const Tensor& tensor) {
  constexpr int64_t most = 12;
  std::vector<std::string> parts;
  if (is_container(tensor.type())) {
    for (const Tensor& part : tensor.parts()) {
      if (std::ssize(parts) <= most)
        parts.push_back(std::ssize(parts) < most ? summary_of(part) : "...");
    }
    return fmt::format("{}({})", name_of(tensor.type()), fmt::join(parts, "; "));
  }
  const Tensor first = tensor.reshaped({tensor.count()})
                           .rows(0, std::min(tensor.count(), most))
                           .converted(ElementType::string);
  return fmt::format("{}{{{}{}}}", Fact::of(tensor).to_string(), fmt::join(first.strings(), ", "),
                     tensor.count() > most ? ", ..." : "");
}

std::string GraphListing::text(bool lists_nodes) const {
  std::string text;
  if (lists_nodes) list_nodes(*this, "", text);
  const std::vector<std::string_view> devices = devices_of(graph);
  std::map<std::string, Total> totals;
  Total all;
  for (size_t index = 0; const Node& node : graph.nodes()) {
    std::string row(node.operation->name());
    if (!devices.empty()) row += fmt::format(" on {}", devices[index]);
    for (Total* total : {&totals[row], &all}) {
      ++total->nodes;
      if (shows_cost) total->cost = total->cost + cost_of(graph, node);
      if (!times.empty()) total->seconds += times[index].count();
    }
    ++index;
  }
  std::vector<std::pair<std::string_view, Total>> rows(totals.begin(), totals.end());
  std::ranges::sort(rows, {}, [](const auto& row) {
    return std::tuple(-row.second.seconds, -row.second.nodes, row.first);
  });
  rows.emplace_back("All", all);
  text +=
      fmt::format("{}{:<24}{:>7}{}{}\n", lists_nodes ? "\n" : "", "Operator", "Nodes",
                  times.empty() ? "" : "          ms  Share", shows_cost ? "  Multiply-adds" : "");
  for (const auto& [name, total] : rows) {
    text += fmt::format("{:<24}{:>7}", name, total.nodes);
    if (!times.empty())
      text +=
          fmt::format("{:>12.3f}{:>6.1f}%", total.seconds * 1e3, total.seconds / all.seconds * 100);
    text += total.cost != 0 ? "  " + printable(with_prefix(total.cost)) + "\n" : "\n";
  }
  return text + fmt::format("Constants take {}B.\n", with_prefix(constant_bytes(graph)));
}

std::string GraphListing::json() const {
  ordered_json root = {{"inputs", ordered_json::array()},
                       {"outputs", ordered_json::array()},
                       {"nodes", ordered_json::array()}};
  for (const auto& [key, ports] :
       {std::pair{"inputs", &graph.inputs()}, {"outputs", &graph.outputs()}}) {
    for (const auto& [name, value] : *ports)
      root[key].emplace_back(json_of(graph, value))["name"] = name;
  }
  const std::vector<std::string_view> devices = devices_of(graph);
  for (size_t index = 0; const Node& node : graph.nodes()) {
    ordered_json entry = {{"name", node.name},
                          {"operator", node.operation->name()},
                          {"attributes", ordered_json::object()},
                          {"inputs", ordered_json::array()},
                          {"outputs", ordered_json::array()}};
    for (const Attribute& attribute : node.operation->describe())
      entry["attributes"][std::string(attribute.name)] = attribute.to_string();
    for (const ValueId input : node.inputs) entry["inputs"].push_back(json_of(graph, input));
    for (const ValueId output : node.outputs) entry["outputs"].push_back(json_of(graph, output));
    if (shows_cost) entry["multiply_adds"] = json_of(cost_of(graph, node));
    if (!devices.empty()) entry["device"] = devices[index];
    if (!times.empty()) entry["seconds"] = times[index].count();
    ++index;
    root["nodes"].push_back(std::move(entry));
  }
  root["constant_bytes"] = constant_bytes(graph);
  return json_text(root);
}

std::string GraphListing::graphviz() const {
  std::string text =
      "digraph model {\n  node [shape=box, fontname=\"sans-serif\"];\n  edge "
      "[fontname=\"sans-serif\", fontsize=10];\n";
  std::vector<std::string> makers(graph.value_count());
  const auto add = [&](const std::string& id, const std::string& label, std::string_view style,
                       std::span<const ValueId> inputs) {
    text += fmt::format("  {} [label={}{}];\n", id, graphviz_label(label), style);
    for (const ValueId input : inputs) {
      if (input == absent || makers[input].empty()) continue;
      text += fmt::format("  {} -> {} [label={}];\n", makers[input], id,
                          graphviz_label(graph.fact(input).to_string()));
    }
  };
  for (const auto& [name, value] : graph.inputs())
    add(makers[value] = fmt::format("input{}", value), name, ", shape=ellipse", {});
  for (size_t index = 0; const Node& node : graph.nodes()) {
    const std::string id = fmt::format("node{}", index);
    const std::string time =
        times.empty() ? "" : fmt::format("\n{:.3f} ms", times[index].count() * 1e3);
    add(id, fmt::format("{}\n{}{}", node.operation->name(), node.name, time), "", node.inputs);
    for (const ValueId output : node.outputs) makers[output] = id;
    ++index;
  }
  for (size_t index = 0; const auto& [name, value] : graph.outputs())
    add(fmt::format("output{}", index++), name, ", shape=ellipse", {&value, 1});
  return text + "}\n";
}

std::string GraphListing::chrome_trace() const {
  ordered_json events = ordered_json::array();
  double start = 0;
  for (size_t index = 0; const Node& node : graph.nodes()) {
    const double microseconds = times[index++].count() * 1e6;
    events.push_back({{"name", node.name},
                      {"cat", node.operation->name()},
                      {"ph", "X"},
                      {"ts", start},
                      {"dur", microseconds},
                      {"pid", 1},
                      {"tid", 1}});
    start += microseconds;
  }
  return json_text({{"traceEvents", events}, {"displayTimeUnit", "ms"}});
}

}  // namespace tamis::cli
