#pragma once

// The block that backends/gpu/driver/kernels/block.h describes, as loops on one thread.

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "backends/gpu/driver/kernels/block.h"
#include "base/error.h"

namespace tamis::test {

inline float widened(float value) { return value; }
inline float widened(Float16 half) { return static_cast<float>(std::bit_cast<_Float16>(half)); }

/// sums [Columns] += row [depth] x weights [depth, Columns], in order of depth.
template <int Columns, typename Element>
void add_row_product(const Element* row, int64_t depth, const float* weights, float* sums) {
  std::array<float, Columns> own;
  std::copy_n(sums, Columns, own.begin());
  for (int64_t step = 0; step < depth; ++step) {
    const float factor = widened(row[step]);
    for (int column = 0; column < Columns; ++column)
      own[column] += factor * weights[step * Columns + column];
  }
  std::ranges::copy(own, sums);
}

class HostBlock {
 public:
  template <typename Element, int Rows, int Columns>
  class Tile {
   public:
    template <int Depth>
    void add(const gpu::Panel<Element, Rows, Depth>& left,
             const gpu::Panel<Element, Columns, Depth>& right, int used_rows) {
      float weights[Depth][Columns];
      for (int column = 0; column < Columns; ++column) {
        for (int step = 0; step < Depth; ++step)
          weights[step][column] = widened(right.at[column][step]);
      }
      for (int row = 0; row < used_rows; ++row)
        add_row_product<Columns>(left.at[row], Depth, &weights[0][0], sums_[row]);
      used_rows_ = used_rows;
    }

    void store(gpu::Panel<float, Rows, Columns>& target) const {
      std::memset(&target, 0xFF, sizeof(target));
      for (int row = 0; row < used_rows_; ++row) std::ranges::copy(sums_[row], target.at[row]);
    }

   private:
    float sums_[Rows][Columns] = {};
    int used_rows_ = 0;
  };

  /// If one item of a call depends on another, the two orders give different results.
  explicit HostBlock(bool is_backwards) : is_backwards_(is_backwards) {}

  /// What it does not write reads as NaN.
  void begin(int64_t number, size_t shared_bytes) {
    index = number;
    std::memset(memory_, 0xFF, shared_bytes);
  }

  template <typename Shared>
  Shared& shared() {
    return *reinterpret_cast<Shared*>(memory_);
  }

  template <typename Count, typename Body>
  void each(Count count, const Body& body) const {
    for (Count item = 0; item < count; ++item) body(is_backwards_ ? count - 1 - item : item);
  }

  template <typename Term, typename Combine>
  float fold(int64_t count, const Term& term, const Combine& combine, float identity) const {
    std::array<float, 32> parts;
    parts.fill(identity);
    for (int64_t item = 0; item < count; ++item) {
      float& part = parts[item % parts.size()];
      part = combine(part, term(item));
    }
    for (const float part : parts) identity = combine(identity, part);
    return identity;
  }

  /// Until the copy is awaited, its target reads as NaN.
  void fetch(void* target, const void* source) {
    require(
        (std::bit_cast<uintptr_t>(target) | std::bit_cast<uintptr_t>(source)) % gpu::fetch_bytes ==
            0,
        "a fetch is not aligned");
    std::memset(target, 0xFF, gpu::fetch_bytes);
    fetches_.emplace_back(target, source);
  }
  void await() {
    for (const auto& [target, source] : fetches_) std::memcpy(target, source, gpu::fetch_bytes);
    fetches_.clear();
  }

  static int32_t increment(int32_t* counter) { return (*counter)++; }
  static Float16 to_half(float value) {
    return std::bit_cast<Float16>(static_cast<_Float16>(value));
  }
  static float to_float(Float16 half) { return widened(half); }

  int64_t index = 0;

 private:
  bool is_backwards_;
  alignas(128) std::byte memory_[gpu::most_shared_bytes];
  std::vector<std::pair<void*, const void*>> fetches_;
};

}  // namespace tamis::test
