#pragma once

// Kernels that only move elements.

#include "backends/gpu/driver/kernels/arrays.h"

namespace tamis::gpu {

struct CopyStrided {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      copy_element(element_bytes, source, from(item), target, to(item));
    });
  }
  bool operator==(const CopyStrided&) const = default;

  const void* source;
  Strides from;
  void* target;
  Strides to;
  int64_t element_bytes;
  int64_t count;
};

/// Picks from a table [outer, size, inner] along its middle axis.
struct PickRows {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      const int64_t row = item / inner;
      const int64_t index = has_wide_indices
                                ? static_cast<const int64_t*>(indices)[row % index_count]
                                : static_cast<const int32_t*>(indices)[row % index_count];
      if (index < -size || index >= size) return outside.raise();
      const int64_t picked = row / index_count * size + (index < 0 ? index + size : index);
      copy_element(element_bytes, table, picked * inner + item % inner, target, item);
    });
  }
  bool operator==(const PickRows&) const = default;

  const void* table;
  int64_t size;
  int64_t inner;
  int64_t element_bytes;
  const void* indices;
  bool has_wide_indices;
  int64_t index_count;
  void* target;
  int64_t count;
  Alarm outside;
};

struct PadValues {
  struct Axis {
    int64_t size;
    int64_t source_size;
    /// Where the source begins, which may be outside.
    int64_t before;
  };

  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      int64_t place = 0;
      int64_t step = 1;
      bool is_inside = true;
      for (int64_t axis = rank - 1, rest = item; axis >= 0 && is_inside; --axis) {
        const auto [size, source_size, before] = axes[axis];
        const int64_t along = rest % size - before;
        is_inside = along >= 0 && along < source_size;
        if (is_inside) place += along * step;
        step *= source_size;
        rest /= size;
      }
      target[item] = is_inside ? source[place] : *filling;
    });
  }
  bool operator==(const PadValues&) const = default;

  const float* source;
  const float* filling;
  const Axis* axes;
  int64_t rank;
  float* target;
  int64_t count;
};

}  // namespace tamis::gpu
