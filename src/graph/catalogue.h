#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "graph/operator.h"

namespace tamis {

/// The operators that a saved model may hold, by name. Loading one copies a sample and writes
/// through its `describe`, so what a file leaves out stays as it is in the sample. An attribute
/// that is added later must therefore have there the value that means what the operator did before.
class Catalogue {
 public:
  /// A constant beside the definition of some operators, which adds their samples.
  class Entry {
   public:
    explicit Entry(void (*add)(Catalogue& catalogue)) noexcept;

   private:
    friend class Catalogue;

    void (*add_)(Catalogue& catalogue);
    const Entry* next_;
  };

  struct Kind {
    std::vector<std::function<std::shared_ptr<Operator>()>> samples;
    /// Null if the filled copy is all that is needed.
    std::function<std::shared_ptr<Operator>(const Operator& filled, size_t inputs)> finish;
  };
  using Kinds = std::map<std::string, Kind, std::less<>>;

  static const Kinds& kinds();

  /// If only some operators of the class describe an attribute, add one of those as a second
  /// sample.
  template <typename Class>
  void add(const Class& sample) {
    kinds_[std::string(sample.name())].samples.emplace_back(
        [sample] { return std::shared_ptr<Operator>(std::make_unique<Class>(sample)); });
  }

  /// For a class that computes something from its attributes, or must check them against the
  /// number of inputs: `finish` gets the copy, and returns the operator.
  template <typename Class, typename Finish>
  void add(const Class& sample, Finish finish) {
    add(sample);
    kinds_[std::string(sample.name())].finish = [finish](const Operator& filled, size_t inputs) {
      return std::make_shared<Class>(finish(static_cast<const Class&>(filled), inputs));
    };
  }

  /// For a class that is named after its function.
  template <typename Class>
  void add_functions(typename Class::Function last) {
    for (int function = 0; function <= static_cast<int>(last); ++function)
      add(Class(static_cast<typename Class::Function>(function)));
  }

 private:
  Kinds kinds_;
};

}  // namespace tamis
