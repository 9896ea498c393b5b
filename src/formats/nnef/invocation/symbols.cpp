// The symbols that a file declares, and what binds them.

#include <charconv>

#include "formats/nnef/invocation/evaluator.h"

namespace tamis::nnef {
namespace {

constexpr std::string_view known_registries[] = {
    "tract_core",         "tract_onnx",  "tract_pulse",    "pulse",
    "tract_transformers", "tract_extra", "tract_resource", "tamis"};

/// Takes an integer and the white space before it off the text.
bool take_number(std::string_view& text, int64_t& number) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(end - text.begin());
  return error == std::errc();
}

}  // namespace

void Evaluator::declare_symbols() {
  for (const Extension& extension : source_.document.extensions)
    at_place(extension.place, [&] { declare_symbol(extension); });
}

void Evaluator::declare_symbol(const Extension& extension) {
  const std::string text(extension.text);
  if (extension.name == "tract_registry") {
    require(std::ranges::count(known_registries, text) > 0, "the registry {:?} is unknown", text);
    loading_.is_pulsed |= text.ends_with("pulse");
  } else if (extension.name == "tract_symbol") {
    loading_.sizes.try_emplace(text, loading_.symbols.named(text));
  } else if (extension.name == "tract_pulse_streaming_symbol") {
    loading_.sizes.try_emplace("S", loading_.symbols.named("S"));
  } else if (extension.name == "tract_assert" && text.find(':') == text.npos) {
    loading_.symbols.parse(text);  // Its symbols count as used.
  } else if (extension.name == "tamis_ragged_symbol") {
    loading_.sizes[text] = Dimension::tokens();
  } else if (extension.name == "tamis_symbol") {
    const std::string name = text.substr(0, text.find_first_of(" \t"));
    std::string_view rest = std::string_view(text).substr(name.size());
    Interval range;
    require(take_number(rest, range.least) && take_number(rest, range.most) &&
                range.least <= range.most,
            "expected a name, and its least and greatest values");
    const Symbol symbol = Symbol::fresh(range);
    loading_.sizes[name] = Dimension(symbol);
    loading_.unbound.insert(symbol);
  }
}

void Evaluator::mark_bound(const Fact& fact) {
  for (const Dimension& size : fact.shape) {
    for (const Symbol& symbol : size.symbols()) loading_.unbound.erase(symbol);
  }
}

Symbol Evaluator::claim_symbol(const Dimension& size) {
  require(size.symbol() != nullptr && loading_.unbound.erase(*size.symbol()) > 0,
          "expected a tamis_symbol that nothing else binds");
  return *size.symbol();
}

void Evaluator::define_symbol(const Argument& declared, const Dimension& meaning) {
  const auto* name = declared.value().get<std::string>();
  const auto* size = name != nullptr && loading_.sizes.contains(*name)
                         ? &loading_.sizes.at(*name)
                         : declared.value().get<Dimension>();
  const Symbol* symbol = size != nullptr ? size->symbol() : nullptr;
  if (symbol == nullptr || symbol->serial != 0 || !is_main_) return;
  for (const Port& input : builder_.graph().inputs()) {
    for (const Dimension& given : builder_.graph().fact(input.value).shape) {
      if (given.symbols().contains(*symbol)) return;
    }
  }
  loading_.sizes[std::string(symbol->name)] = meaning;
}

}  // namespace tamis::nnef
