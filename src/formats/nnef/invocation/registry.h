#pragma once

// How each operation is loaded, and how each operator is saved.

#include <functional>
#include <typeindex>

#include "formats/nnef/invocation/value.h"
#include "formats/nnef/syntax/document.h"

namespace tamis::nnef {

class Evaluator;
class GraphWriter;

/// One invocation, as its loader sees it.
struct Call {
  Argument operator[](std::string_view parameter) const;
  Builder& builder() const;

  Evaluator& evaluator;
  std::string_view name;
  /// The type in angle brackets, if there is one.
  std::string_view generic;
  /// Those without a name, unless the operation declares parameters for them.
  Value::List positional;
  std::vector<std::pair<std::string_view, Value>> named;
};

class Registry {
 public:
  using Loader = std::function<Value(const Call& call)>;

  struct Operation {
    /// Without them it takes anything.
    std::optional<std::vector<Parameter>> parameters;
    Loader load;
  };

  /// `parameters` are as `parse_parameters` takes them.
  void load(const std::string& name, std::string_view parameters, Loader loader);
  void load_any(const std::string& name, Loader loader);

  /// A form that others read too. `dumper` is asked only about nodes whose types and sizes they
  /// know. Unless it gives the node's outputs, the node is saved in the derived form.
  template <typename Class>
  void dump([[maybe_unused]] void (*dumper)(const Class& operation, GraphWriter& writer)) {
#if !defined(TAMIS_WITHOUT_SAVING)  // The linker then drops the dumpers.
    dumpers_[typeid(Class)] = [dumper](const Operator& operation, GraphWriter& writer) {
      dumper(static_cast<const Class&>(operation), writer);
    };
#endif
  }

  const Operation* find(std::string_view name) const;
  /// Writes the node that `writer` stands on.
  void save(GraphWriter& writer) const;

 private:
  std::map<std::string, Operation, std::less<>> operations_;
  std::map<std::type_index, std::function<void(const Operator&, GraphWriter&)>> dumpers_;
};

/// `tamis_layer_norm` for `LayerNorm`.
std::string derived_name(std::string_view name);

}  // namespace tamis::nnef
