#pragma once

// What the rules share, which turn nodes into commands.

#include <functional>
#include <map>

#include "backends/gpu/driver/command_queue.h"
#include "backends/gpu/rules/arithmetic.h"
#include "ops/activation.h"
#include "ops/coding.h"
#include "runtime/backend.h"

namespace tamis::gpu {

/// A node that may go to the GPU.
struct Site : NodeSite {
  template <typename Class>
  const Class& as() const {
    return *node.as<Class>();
  }
  const Fact& result() const { return graph.fact(node.outputs[0]); }
  /// It is absent, or f32 once it is widened.
  bool is_parameter(size_t input) const {
    return !has(input) || is_constant(input) || is_f32(input);
  }
  /// It is constant, not empty, and of a type that can be packed.
  bool is_packable(size_t input) const;
  bool has_constant_codes(size_t codes, size_t scales) const;
};

/// One node's part in a pass.
struct Pass {
  /// On the device. Null if it is absent.
  template <typename Value = float>
  const Value* input(size_t index) const {
    if (call.inputs.optional(index) == nullptr) return nullptr;
    const std::byte* constant = constants[index].data();
    return reinterpret_cast<const Value*>(constant != nullptr ? constant
                                                              : call.inputs[index].data());
  }
  template <typename Value = float>
  Value* output(size_t index = 0) const {
    return reinterpret_cast<Value*>(call.outputs[index]->data());
  }
  /// For their shapes.
  const RaggedTensor& given(size_t index) const { return call.inputs[index]; }
  const RaggedTensor& result() const { return *call.outputs[0]; }

  const Call& call;
  CommandQueue& queue;
  const std::vector<Memory>& constants;
};

using Work = std::function<void(const Pass& pass)>;

template <typename Value>
Value* values_of(const Memory& memory) {
  return reinterpret_cast<Value*>(memory.data());
}

/// Where one plan's constants go.
struct Residence {
  std::shared_ptr<const Device> device;
  CommandQueue& queue;
  Precision precision;
  /// By value, and by the type that it has there.
  std::map<std::pair<ValueId, ElementType>, Memory> constants;
};

/// Weights as [columns, stride] of f32 or f16, with a scale for each column: see `PackRows`.
struct PackedWeights {
  Form form_of_rows() const {
    return arithmetic == Arithmetic::split_f16 ? Form::split : Form::plain;
  }

  Arithmetic arithmetic;
  Memory values;
  Memory scales;
  int64_t columns;
  int64_t depth;
  int64_t stride;
};

class Lowering : public Site {
 public:
  Lowering(const Site& site, Residence& residence);

  Precision precision() const { return residence_.precision; }
  Arithmetic arithmetic(Workload workload, ops::Sensitivity sensitivity) const {
    return choose_arithmetic(graph, precision(), workload, sensitivity);
  }
  const std::shared_ptr<const Device>& device() const { return residence_.device; }

  /// The kernel reads those inputs as f32, if they are constant.
  void widen(std::initializer_list<size_t> inputs);
  /// Of [..., depth, columns], or with those axes swapped if `transposed`. Leading axes count as
  /// columns.
  PackedWeights pack(Arithmetic arithmetic, size_t weights, bool transposed);
  /// The same of quantised weights. Their zero points follow their scales among the inputs.
  PackedWeights pack(Arithmetic arithmetic, size_t codes, size_t scales, const ops::Coding& coding,
                     int64_t depth);
  /// A constant as f32, with its axes in that order.
  Memory transposed(size_t input, const Shape& order);
  template <typename Value>
  Memory upload(const std::vector<Value>& values) const {
    Memory memory(values.size() * sizeof(Value), device());
    memory.copy_from(values.data());
    return memory;
  }

  /// For each input: it is empty unless that is a constant that the rule has not taken.
  std::vector<Memory> upload_constants();
  bool has_large_constants() const;

  size_t page_bytes = 0;

 private:
  Memory upload(size_t input, ElementType type) const;
  /// The kernel then gets no other copy.
  Memory take(size_t input, ElementType type);
  PackedWeights pack(Arithmetic arithmetic, Numbers source, const Shape& shape, bool transposed);

  Residence& residence_;
  /// For each input that is yet to be uploaded, the type that it is to have.
  std::vector<std::optional<ElementType>> types_;
};

inline bool takes_floats(const Site& site) { return site.is_f32(0); }

struct Rule {
  bool (*takes)(const Site& site);
  Work (*lower)(Lowering& lowering);
};

/// Axes that can be walked as one are merged.
Strides strides_in(const Shape& shape, const Shape& steps);
/// Of a tensor that broadcasts to `shape`.
Strides broadcast_to(const Shape& shape, const Tensor& tensor);
/// Fills `target`, of `shape`, from a source that has those steps.
CopyStrided dense_copy(const void* source, const Shape& shape, const Shape& steps, void* target,
                       int64_t element_bytes);
CopyStrided transposition(const void* source, const Tensor& like, const Shape& order, void* target,
                          int64_t element_bytes);
/// Puts the first input, of f32, into a tensor of `shape`.
void pad_input(const Pass& pass, const Shape& before, const float* filling, const Shape& shape,
               float* target);

std::optional<Function> function_of(const Operator& operation);

/// With the inputs 2 and 3 as bias and residual, as products and convolutions have them.
void finish_sums(const Pass& pass, const ops::Activation& activation,
                 const float* row_scales = nullptr, const float* column_scales = nullptr);

/// Rows of f32 as an operand: the values and their scales, in scratch.
template <typename Element>
std::pair<const Element*, const float*> pack_rows(const Pass& pass, const float* rows,
                                                  int64_t count, const PackedWeights& weights) {
  auto* values = pass.queue.scratch<Element>(count * weights.stride);
  auto* scales = pass.queue.scratch<float>(count);
  pass.queue.launch(PackRows<Element>{.source = {rows, ElementType::f32},
                                      .starts = strides_in({count}, {weights.depth}),
                                      .step = 1,
                                      .rows = count,
                                      .depth = weights.depth,
                                      .form = weights.form_of_rows(),
                                      .target = values,
                                      .scales = scales});
  return {values, scales};
}

}  // namespace tamis::gpu
