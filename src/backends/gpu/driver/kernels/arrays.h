#pragma once

// How kernels read arrays of any type and order.

#include "backends/gpu/driver/kernels/block.h"

namespace tamis::gpu {

/// Takes the number of an element in row-major order to its place in another array.
struct Strides {
  static constexpr int most_axes = 6;

  TAMIS_ON_DEVICE int64_t operator()(int64_t index) const {
    int64_t place = 0;
    for (int axis = rank - 1; axis > 0; --axis) {
      place += index % sizes[axis] * steps[axis];
      index /= sizes[axis];
    }
    return place + index * steps[0];
  }
  bool operator==(const Strides&) const = default;

  int rank = 0;
  int64_t sizes[most_axes] = {};
  int64_t steps[most_axes] = {};
};

/// Its own conversion is not compiled for a device.
TAMIS_ON_DEVICE inline float widened(BFloat16 value) {
  const uint32_t bits = uint32_t{value.bits} << 16;
  float wide = 0;
  std::memcpy(&wide, &bits, sizeof(wide));
  return wide;
}

/// Numbers that are read as f32.
struct Numbers {
  static constexpr bool can_be(ElementType type) {
    using enum ElementType;
    return type == f32 || type == f16 || type == bf16 || type == i32 || type == i64 ||
           type == boolean;
  }

  template <typename Block>
  TAMIS_ON_DEVICE float at(const Block& block, int64_t place) const {
    switch (type) {
      case ElementType::f32: return static_cast<const float*>(data)[place];
      case ElementType::f16: return block.to_float(static_cast<const Float16*>(data)[place]);
      case ElementType::bf16: return widened(static_cast<const BFloat16*>(data)[place]);
      case ElementType::i32: return static_cast<float>(static_cast<const int32_t*>(data)[place]);
      case ElementType::i64: return static_cast<float>(static_cast<const int64_t*>(data)[place]);
      default: return static_cast<const uint8_t*>(data)[place];
    }
  }
  bool operator==(const Numbers&) const = default;

  const void* data;
  ElementType type;
};

/// For elements of 1, 2, 4 or 8 bytes.
TAMIS_ON_DEVICE inline void copy_element(int64_t bytes, const void* source, int64_t from,
                                         void* target, int64_t to) {
  const auto copy = [&]<typename Word>(Word) {
    static_cast<Word*>(target)[to] = static_cast<const Word*>(source)[from];
  };
  switch (bytes) {
    case 1: return copy(uint8_t{});
    case 2: return copy(uint16_t{});
    case 4: return copy(uint32_t{});
    default: return copy(uint64_t{});
  }
}

}  // namespace tamis::gpu
