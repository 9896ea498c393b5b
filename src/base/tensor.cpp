#include "base/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "base/buffer.h"

namespace tamis {
namespace {

template <typename Object>
Tensor of_objects(ElementType type, Shape shape, std::vector<Object> objects) {
  auto owner = std::make_shared<std::vector<Object>>(std::move(objects));
  const Object* data = owner->data();
  return Tensor::view(type, std::move(shape), data, std::move(owner));
}

}  // namespace

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  bool is_empty = false;
  for (const int64_t dimension : shape) {
    if (dimension < 0) fail("the shape {} has a negative dimension", to_string(shape));
    is_empty = is_empty || dimension == 0;
    count = checked_multiply(count, std::max<int64_t>(dimension, 1));
  }
  if (!is_empty) return count;
  // An empty tensor takes no memory, so only this keeps its strides in range, even as bytes.
  if (count > INT64_MAX / int64_t{sizeof(std::string)})
    fail("the shape {} is too large", to_string(shape));
  return 0;
}

std::string to_string(std::span<const int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

Tensor Tensor::uninitialized(ElementType type, Shape shape) {
  const int64_t count = element_count(shape);
  const int64_t bytes = checked_multiply(count, size_of(type));
  if (is_object(type)) require_memory(bytes);
  if (type == ElementType::string)
    return of_strings(std::move(shape), std::vector<std::string>(count));
  if (is_container(type)) return of_objects(type, std::move(shape), std::vector<Parts>(count));
  auto buffer = std::make_shared<Buffer>(bytes);
  const std::byte* data = buffer->data();
  return view(type, std::move(shape), data, std::move(buffer));
}

Tensor Tensor::zeros(ElementType type, Shape shape) {
  Tensor tensor = uninitialized(type, std::move(shape));
  if (!is_object(type)) std::memset(tensor.data(), 0, tensor.byte_count());
  return tensor;
}

Tensor Tensor::of_strings(Shape shape, std::vector<std::string> strings) {
  const int64_t count = std::ssize(strings);
  return of_objects(ElementType::string, {count}, std::move(strings)).reshaped(std::move(shape));
}

Tensor Tensor::view(ElementType type, Shape shape, const void* data,
                    std::shared_ptr<const void> owner) {
  Tensor tensor;
  tensor.type_ = type;
  tensor.count_ = element_count(shape);
  tensor.shape_ = std::move(shape);
  tensor.data_ = static_cast<std::byte*>(const_cast<void*>(data));
  tensor.owner_ = std::move(owner);
  return tensor;
}

void Tensor::point_to(ElementType type, std::span<const int64_t> shape, const void* data) {
  type_ = type;
  count_ = element_count(shape);
  shape_.assign(shape.begin(), shape.end());
  data_ = static_cast<std::byte*>(const_cast<void*>(data));
  owner_.reset();
  is_deferred_ = false;
}

int64_t Tensor::row_bytes() const {
  require(rank() > 0, "a scalar has no rows");
  return element_count(std::span(shape_).subspan(1)) * size_of(type_);
}

Tensor Tensor::reshaped(Shape shape) const {
  if (element_count(shape) != count_) {
    fail("cannot reshape {} to {}", to_string(shape_), to_string(shape));
  }
  Tensor result = view(type_, std::move(shape), data_, owner_);
  result.is_deferred_ = is_deferred_;
  return result;
}

Tensor Tensor::rows(int64_t first, int64_t count) const {
  const int64_t stride = row_bytes();
  if (first < 0 || count < 0 || first + count > shape_[0]) {
    fail("rows {} to {} lie outside {}", first, first + count, to_string(shape_));
  }
  Shape shape = shape_;
  shape[0] = count;
  if (is_deferred_) return deferred_rows(std::move(shape), first * stride);
  return view(type_, std::move(shape), data_ + first * stride, owner_);
}

std::span<const std::string> Tensor::strings() const {
  return const_cast<Tensor*>(this)->strings();
}

std::span<std::string> Tensor::strings() {
  expect(ElementType::string);
  return {reinterpret_cast<std::string*>(data_), static_cast<size_t>(count_)};
}

Tensor Tensor::clone() const {
  Tensor copy = uninitialized(type_, shape_);
  copy.copy_from(*this, 0, 0, count_);
  return copy;
}

void Tensor::copy_from(const Tensor& source, int64_t from, int64_t to, int64_t count) {
  const auto copy = [&]<typename Element>(const Element*, int64_t size) {
    std::copy_n(reinterpret_cast<const Element*>(source.unaligned_data()) + from * size,
                count * size, reinterpret_cast<Element*>(data()) + to * size);
  };
  expect(source.type_);
  if (!is_object(type_)) return copy(data_, size_of(type_));
  if (type_ == ElementType::string) return copy(static_cast<std::string*>(nullptr), 1);
  copy(static_cast<Parts*>(nullptr), 1);
}

void Tensor::assign(const Tensor& source) {
  require(source.count_ == count_, "expected {} elements, found {}", count_, source.count_);
  source.convert_into(*this, 0, count_);
}

Tensor Tensor::converted(ElementType type) const {
  if (type == type_) return *this;
  Tensor result = uninitialized(type, shape_);
  result.assign(*this);
  return result;
}

void Tensor::expect(ElementType type) const {
  if (type != type_) fail("expected {} elements, found {}", name_of(type), name_of(type_));
}

}  // namespace tamis
