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
  using Maker = std::function<std::shared_ptr<Operator>()>;

  struct Operation {
    /// Without them it takes anything.
    std::optional<std::vector<Parameter>> parameters;
    Loader load;
  };

  /// `parameters` are as `parse_parameters` takes them.
  void load(const std::string& name, std::string_view parameters, Loader loader);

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

  /// Our own form, `tamis_name(inputs..., attribute = ...)`. Loading copies `sample` and writes
  /// through its `describe`, so what a file leaves out stays as it is there. If only some operators
  /// of the class describe an attribute, give one of those as a second sample.
  template <typename Class>
  void derive(const Class& sample) {
    add_maker(sample.name(),
              [sample] { return std::shared_ptr<Operator>(std::make_unique<Class>(sample)); });
  }

  /// For a class that computes something from its attributes, or must check them against the
  /// number of inputs: `finish` gets the copy, and returns the operator.
  template <typename Class, typename Finish>
  void derive(const Class& sample, Finish finish) {
    derive(sample);
    finishers_[typeid(Class)] = [finish](const Operator& filled, size_t inputs) {
      return std::make_shared<Class>(finish(static_cast<const Class&>(filled), inputs));
    };
  }

  const Operation* find(std::string_view name) const;
  /// Writes the node that `writer` stands on.
  void save(GraphWriter& writer) const;

 private:
  using Finisher = std::function<std::shared_ptr<Operator>(const Operator&, size_t inputs)>;

  void add_maker(std::string_view name, Maker maker);
  Value load_derived(const Call& call) const;

  std::map<std::string, Operation, std::less<>> operations_;
  std::map<std::string, std::vector<Maker>, std::less<>> makers_;
  std::map<std::type_index, Finisher> finishers_;
  std::map<std::type_index, std::function<void(const Operator&, GraphWriter&)>> dumpers_;
};

/// `tamis_layer_norm` for `LayerNorm`.
std::string derived_name(std::string_view name);

}  // namespace tamis::nnef
