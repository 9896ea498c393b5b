#include <cmath>
#include <cstring>

#include "base/real_number.h"
#include "formats/nnef/invocation/writer.h"

namespace tamis::nnef {
namespace {

/// NNEF tells a real by its point.
std::string with_point(std::string digits) {
  if (digits.find('.') != digits.npos) return digits;
  return digits.insert(std::min(digits.find('e'), digits.size()), ".0");
}

void add_symbols(const Fact& fact, std::set<Symbol>& symbols) {
  for (const Dimension& size : fact.shape) symbols.merge(size.symbols());
}

}  // namespace

std::string real_text(double number) {
  if (std::isnan(number)) return "(0.0 / 0.0)";
  return std::isinf(number) ? fmt::to_string(number) : with_point(fmt::to_string(number));
}

std::string real_text(float number) {
  // It is read as a double first, so it is rounded twice.
  const double read = read_real(fmt::to_string(number)).value_or(0);
  return real_text(static_cast<float>(read) == number ? read : double{number});
}

std::string FileWriter::identifier(std::string_view wish) {
  constexpr size_t longest = 60;
  std::string stem;
  for (const char byte : wish.substr(wish.size() - std::min(wish.size(), longest))) {
    const bool is_fit = std::isalnum(static_cast<uint8_t>(byte)) != 0 || byte == '_';
    if (is_fit || (!stem.empty() && stem.back() != '_')) stem += is_fit ? byte : '_';
  }
  if (stem.empty() || std::isdigit(stem[0]) != 0 || is_keyword(stem)) stem.insert(0, "v_");
  std::string name = stem;
  while (!identifiers_.try_emplace(name).second)
    name = fmt::format("{}_{}", stem, ++identifiers_[stem]);
  return name;
}

const std::string& FileWriter::name_of(const Symbol& symbol) {
  const auto [entry, is_new] = symbols_.try_emplace(symbol);
  if (is_new) {
    require(!symbol.timeline || Dimension(symbol) == Dimension::tokens(),
            "a graph cannot be saved once its delays are in");
    entry->second = identifier(symbol.serial == 0 ? symbol.name : "size");
    symbols_in_order_.push_back(symbol);
  }
  return entry->second;
}

std::string FileWriter::label_of(const Tensor& tensor) {
  // Weights that two nodes share are stored once.
  size_t place = tensors_.size();
  if (!is_object(tensor.type())) {
    place =
        places_of_tensors_.try_emplace({tensor.identity(), tensor.type(), tensor.shape()}, place)
            .first->second;
  }
  if (place == tensors_.size()) tensors_.emplace_back(fmt::format("tensor_{:05}", place), tensor);
  return tensors_[place].first;
}

std::string FileWriter::in_file_symbols(const Dimension& size) const {
  return size
      .substituted([&](const Symbol& symbol) {
        const auto found = symbols_.find(symbol);
        return Dimension(Symbol{found != symbols_.end() ? found->second : symbol.name});
      })
      .to_string();
}

std::string FileWriter::extensions() const {
  std::string text;
  const auto add = [&](const std::string& line) { text += "extension " + line + ";\n"; };
  if (!fragments_.empty()) add("KHR_enable_fragment_definitions");
  if (!fragments_.empty() || !registries_.empty()) add("KHR_enable_operator_expressions");
  for (const std::string& name : registries_) add("tract_registry " + name);
  std::set<std::string> assertions;
  for (const Symbol& symbol : symbols_in_order_) {
    const std::string& name = symbols_.at(symbol);
    const auto [least, most] = symbol.range;
    if (symbol.timeline) {
      add("tamis_ragged_symbol " + name);
    } else if (!input_symbols_.contains(symbol)) {
      add(fmt::format("tamis_symbol {} {} {}", name, least, most));
    } else {
      add("tract_symbol " + name);
      if (least > any_size.least) assertions.insert(fmt::format("{}>={}", name, least));
      if (most < any_size.most) assertions.insert(fmt::format("{}<={}", name, most));
      for (const Dimension& side : symbol.assertions ? *symbol.assertions : Dimensions()) {
        if (std::ranges::includes(input_symbols_, side.symbols()))
          assertions.insert(in_file_symbols(side) + ">=0");
      }
    }
  }
  for (const std::string& assertion : assertions) add("tract_assert " + assertion);
  return text;
}

std::string FileWriter::write(const Graph& graph) {
  for (const Port& input : graph.inputs()) add_symbols(graph.fact(input.value), input_symbols_);
  // Users set symbols by name, so those have the first choice.
  for (const Symbol& symbol : input_symbols_) name_of(symbol);
  const std::string text = GraphWriter(*this, graph, false).write();
  return fmt::format("version 1.0;\n\n{}{}\ngraph network{}", extensions(), fragments_, text);
}

}  // namespace tamis::nnef
