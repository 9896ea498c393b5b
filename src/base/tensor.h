#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/element_type.h"

namespace tamis {

using Shape = std::vector<int64_t>;

/// Fails on a negative dimension, or if the product of those that are not 0 overflows.
int64_t element_count(std::span<const int64_t> shape);
std::string to_string(std::span<const int64_t> shape);

struct PartTree;
/// The element of a sequence, an optional or a map. Null if that is empty.
using Parts = std::shared_ptr<const PartTree>;

/// A row-major array. Copies share their elements.
class Tensor {
 public:
  Tensor() = default;

  /// Strings and containers are empty.
  static Tensor zeros(ElementType type, Shape shape);
  static Tensor uninitialized(ElementType type, Shape shape);
  static Tensor of_strings(Shape shape, std::vector<std::string> strings);
  /// A sequence, an optional or a map. It copies those parts that do not own their elements.
  static Tensor container(ElementType type, const std::vector<Tensor>& parts);

  /// Elements that lie elsewhere, such as in a mapped file, which `owner` keeps alive.
  static Tensor view(ElementType type, Shape shape, const void* data,
                     std::shared_ptr<const void> owner = nullptr);

  /// Numbers that are made of `sources` when they are first read, so that weights whose packed form
  /// is cached are never made at all. `recipe` says everything else that they depend on.
  static Tensor deferred(ElementType type, Shape shape, std::string recipe,
                         std::vector<Tensor> sources,
                         std::function<Tensor(std::span<const Tensor> sources)> make);
  /// As `view`, at any address. Elements that are not aligned are copied when they are first read.
  static Tensor stored(ElementType type, Shape shape, const void* data,
                       std::shared_ptr<const void> owner);

  template <typename Element>
  static Tensor of(Shape shape, const std::vector<Element>& values) {
    Tensor tensor = zeros(element_type_of<Element>(), {std::ssize(values)});
    std::copy(values.begin(), values.end(), tensor.values<Element>().begin());
    return tensor.reshaped(std::move(shape));
  }

  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  /// A negative axis counts from the end.
  int64_t dimension(int64_t axis) const { return shape_.at(axis < 0 ? axis + rank() : axis); }
  int64_t count() const { return count_; }
  int64_t byte_count() const { return count_ * size_of(type_); }
  /// The bytes in one step along the first axis.
  int64_t row_bytes() const;

  const std::byte* data() const { return is_deferred_ ? made() : data_; }
  std::byte* data() { return is_deferred_ ? made() : data_; }
  /// As `data`, for those who can read at any alignment: it copies nothing.
  const std::byte* unaligned_data() const { return data_ != nullptr ? data_ : data(); }

  bool is_deferred() const { return is_deferred_; }
  /// The same numbers. If they are deferred, they are made for the result alone, and go with it.
  Tensor transient() const;
  /// A hash that differs if the numbers do, also between processes. It reads none that are deferred
  /// or lie in a mapped file.
  uint64_t identity() const;

  template <typename Element>
  std::span<const Element> values() const {
    expect(element_type_of<Element>());
    return {reinterpret_cast<const Element*>(data()), static_cast<size_t>(count_)};
  }

  template <typename Element>
  std::span<Element> values() {
    expect(element_type_of<Element>());
    return {reinterpret_cast<Element*>(data()), static_cast<size_t>(count_)};
  }

  std::span<const std::string> strings() const;
  std::span<std::string> strings();
  /// What a container holds.
  std::vector<Tensor> parts() const;
  int64_t part_count() const;
  /// These three take logarithmic time.
  const Tensor& part(int64_t index) const;
  Tensor with_part(int64_t index, const Tensor& part) const;
  Tensor without_part(int64_t index) const;

  Tensor clone() const;
  /// Itself if it keeps its elements alive, and otherwise a clone.
  Tensor owned() const { return owner_ ? *this : clone(); }
  /// Copies `count` elements of a tensor of the same type. The ranges are not checked.
  void copy_from(const Tensor& source, int64_t from, int64_t to, int64_t count);
  /// Takes all the elements of a tensor of the same count, converted to this one's type.
  void assign(const Tensor& source);

  Tensor reshaped(Shape shape) const;
  /// A view of `count` steps along the first axis.
  Tensor rows(int64_t first, int64_t count) const;
  /// Floats round to nearest. Towards integers, fractions are dropped and the range is clamped;
  /// between integers, high bits are dropped. Strings are written and read as decimal numbers.
  Tensor converted(ElementType type) const;
  /// Converts the elements from `begin` to `end` into the same places of `result`.
  void convert_into(Tensor& result, int64_t begin, int64_t end) const;

  /// Makes this a view of other memory, without allocating if the rank stays.
  void point_to(ElementType type, std::span<const int64_t> shape, const void* data);
  /// The same again, with the type and the shape that it has.
  void point_to(const void* data) { data_ = static_cast<std::byte*>(const_cast<void*>(data)); }

 private:
  struct Deferral;

  void expect(ElementType type) const;
  const Deferral& deferral() const;
  std::byte* made() const;
  Tensor deferred_rows(Shape shape, int64_t offset) const;

  ElementType type_ = ElementType::f32;
  bool is_deferred_ = false;  // Then the owner is a `Deferral`, and the data is null or unaligned.
  Shape shape_ = {0};
  int64_t count_ = 0;
  std::byte* data_ = nullptr;
  std::shared_ptr<const void> owner_;
};

}  // namespace tamis
