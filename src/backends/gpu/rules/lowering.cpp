#include "backends/gpu/rules/lowering.h"

#include "base/arithmetic.h"
#include "ops/matmul.h"
#include "ops/strides.h"

namespace tamis::gpu {

bool Site::is_packable(size_t input) const {
  return is_constant(input) && fact(input).constant->count() > 0 &&
         Numbers::can_be(fact(input).type);
}

bool Site::has_constant_codes(size_t codes, size_t scales) const {
  return is_constant(codes) && fact(codes).constant->count() > 0 && is_constant(scales) &&
         is_constant(scales + 1);
}

Lowering::Lowering(const Site& site, Residence& residence)
    : Site(site), residence_(residence), types_(node.inputs.size()) {
  for (size_t input = 0; input < types_.size(); ++input) {
    if (is_constant(input)) types_[input] = fact(input).type;
  }
}

void Lowering::widen(std::initializer_list<size_t> inputs) {
  for (const size_t input : inputs) {
    if (is_constant(input)) types_[input] = ElementType::f32;
  }
}

Memory Lowering::upload(size_t input, ElementType type) const {
  Tensor tensor = fact(input).constant->transient();
  if (tensor.type() != type) tensor = tensor.converted(type);
  Memory memory(tensor.byte_count(), device());
  memory.copy_from(tensor.unaligned_data());
  return memory;
}

Memory Lowering::take(size_t input, ElementType type) {
  types_[input].reset();
  return upload(input, type);
}

std::vector<Memory> Lowering::upload_constants() {
  std::vector<Memory> constants(types_.size());
  for (size_t input = 0; input < types_.size(); ++input) {
    if (!types_[input]) continue;
    Memory& resident = residence_.constants[{node.inputs[input], *types_[input]}];
    if (resident.data() == nullptr) resident = upload(input, *types_[input]);
    constants[input] = resident;
  }
  return constants;
}

bool Lowering::has_large_constants() const {
  return std::ranges::any_of(graph.facts(node.inputs), [](const Fact* input) {
    return input != nullptr && input->constant && input->constant->byte_count() > 8 << 20;
  });
}

PackedWeights Lowering::pack(Arithmetic arithmetic, Numbers source, const Shape& shape,
                             bool transposed) {
  Shape sizes = shape;
  Shape steps = ops::strides_of(shape);
  for (Shape* axes : {&sizes, &steps}) {
    if (!transposed) std::swap(axes->back(), axes->rbegin()[1]);
  }
  const int64_t depth = sizes.back();
  const int64_t columns = element_count(shape) / depth;
  const Form form = arithmetic == Arithmetic::split_f16 ? Form::twice : Form::plain;
  const int64_t stride = round_up(depth, operand_padding) * (form == Form::twice ? 2 : 1);
  PackedWeights packed = {arithmetic, {},    Memory(columns * sizeof(float), device()),
                          columns,    depth, stride};
  sizes.back() = 1;
  const auto pack_as = [&]<typename Element>(Element) {
    packed.values = Memory(columns * stride * sizeof(Element), device());
    residence_.queue.launch(PackRows<Element>{.source = source,
                                              .starts = strides_in(sizes, steps),
                                              .step = steps.back(),
                                              .rows = columns,
                                              .depth = depth,
                                              .form = form,
                                              .target = values_of<Element>(packed.values),
                                              .scales = values_of<float>(packed.scales)});
  };
  arithmetic == Arithmetic::f32 ? pack_as(float{}) : pack_as(Float16{});
  residence_.queue.finish();
  return packed;
}

PackedWeights Lowering::pack(Arithmetic arithmetic, size_t weights, bool transposed) {
  const Tensor& tensor = *fact(weights).constant;
  const Memory stored = take(weights, tensor.type());
  return pack(arithmetic, {stored.data(), tensor.type()}, tensor.shape(), transposed);
}

PackedWeights Lowering::pack(Arithmetic arithmetic, size_t codes, size_t scales,
                             const ops::Coding& coding, int64_t depth) {
  const Tensor& tensor = *fact(codes).constant;
  const Memory parts[] = {take(codes, tensor.type()), take(scales, ElementType::f32),
                          take(scales + 1, ElementType::f32)};
  const int64_t columns = tensor.count() / tensor.dimension(-1);
  const Memory decoded(columns * depth * sizeof(float), device());
  residence_.queue.launch(DecodeWeights{.codes = values_of<uint8_t>(parts[0]),
                                        .column_bytes = tensor.dimension(-1),
                                        .bits = coding.bits,
                                        .are_signed = tensor.type() == ElementType::i8,
                                        .group = coding.block,
                                        .scales = values_of<float>(parts[1]),
                                        .zeros = values_of<float>(parts[2]),
                                        .has_one_zero = fact(scales + 1).rank() == 0,
                                        .depth = depth,
                                        .target = values_of<float>(decoded),
                                        .count = columns * depth});
  return pack(arithmetic, {decoded.data(), ElementType::f32}, {columns, depth}, true);
}

Memory Lowering::transposed(size_t input, const Shape& order) {
  const Memory stored = take(input, ElementType::f32);
  Memory result(stored.size(), device());
  residence_.queue.launch(
      transposition(stored.data(), *fact(input).constant, order, result.data(), sizeof(float)));
  residence_.queue.finish();
  return result;
}

Strides strides_in(const Shape& shape, const Shape& steps) {
  Strides strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (strides.rank == 0 || strides.steps[strides.rank - 1] != steps[axis] * shape[axis]) {
      require(strides.rank < Strides::most_axes, "it has too many axes for the GPU");
      strides.sizes[strides.rank++] = 1;
    }
    strides.sizes[strides.rank - 1] *= shape[axis];
    strides.steps[strides.rank - 1] = steps[axis];
  }
  return strides;
}

Strides broadcast_to(const Shape& shape, const Tensor& tensor) {
  return strides_in(shape, ops::broadcast_strides(tensor.shape(), std::ssize(shape)));
}

CopyStrided dense_copy(const void* source, const Shape& shape, const Shape& steps, void* target,
                       int64_t element_bytes) {
  const int64_t count = element_count(shape);
  return {source, strides_in(shape, steps), target, strides_in({count}, {1}), element_bytes, count};
}

CopyStrided transposition(const void* source, const Tensor& like, const Shape& order, void* target,
                          int64_t element_bytes) {
  const Shape own = ops::strides_of(like.shape());
  Shape shape;
  Shape steps;
  for (const int64_t axis : order) {
    shape.push_back(like.dimension(axis));
    steps.push_back(own[axis]);
  }
  return dense_copy(source, shape, steps, target, element_bytes);
}

void finish_sums(const Pass& pass, const ops::Activation& activation, const float* row_scales,
                 const float* column_scales) {
  const float* bias = pass.input(ops::MatMul::bias);
  const float* residual = pass.input(ops::MatMul::residual);
  if (row_scales == nullptr && bias == nullptr && residual == nullptr &&
      activation == ops::Activation())
    return;
  const auto curve = activation.function();
  pass.queue.launch(FinishSums{.sums = pass.output(),
                               .count = pass.result().count(),
                               .columns = pass.result().dimension(-1),
                               .row_scales = row_scales,
                               .column_scales = column_scales,
                               .bias = bias,
                               .residual = residual,
                               .least = activation.least,
                               .most = activation.most,
                               .curve = curve ? *function_of(ops::Unary(*curve)) : Function::copy});
}

}  // namespace tamis::gpu
