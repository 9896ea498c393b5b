#pragma once

#include <optional>
#include <span>

#include "base/function_ref.h"
#include "base/tensor.h"
#include "kernels/cost_model.h"

namespace tamis::kernels {

struct BlockKernels;

/// The weights of a product, as a model stores them.
struct MatrixSource {
  Tensor weights;  ///< Of any float type: [depth, columns], or [columns, depth] if `transposed`.
  Tensor biases;   ///< [columns], or empty.
  bool transposed = false;
  /// Of a gated matrix: each gate column lies beside its partner, not in the first half.
  bool interleaved = false;
  /// Its input is a normalised residual stream, in which a few channels dwarf the rest.
  bool meets_outliers = false;
  /// The depth is stored as [channels, taps], and the rows come as [taps, channels].
  int64_t taps = 1;
  /// If the layout has a `Coding`, the weights are bytes [columns, any], whose codes lie low bits
  /// first, and these are [columns, blocks]. The zeros may be one number.
  Tensor scales;
  Tensor zeros;
};

/// Of weights that are stored as `(code - zero) * scale`. For others, `bits` is 0.
struct Coding {
  int64_t bits = 0;
  int64_t block = 0;
};

/// How the weights of one product are cut into panels for one instruction set and arithmetic.
class MatrixLayout {
 public:
  /// If `gated`, the source has twice `outputs` columns, of which the first half gates the second.
  MatrixLayout(const Kernels& kernels, Arithmetic arithmetic, int64_t depth, int64_t outputs,
               bool gated = false, Coding coding = {});

  /// For integer products on the codes themselves, if the kernels take that coding. `zero` is the
  /// zero point, if all blocks have the same.
  static std::optional<MatrixLayout> of_blocks(const Kernels& kernels, int64_t depth,
                                               int64_t outputs, bool gated, Coding coding,
                                               std::optional<float> zero);

  const ProductKernels& kernels() const { return *kernels_; }
  Arithmetic arithmetic() const { return arithmetic_; }
  int64_t depth() const { return depth_; }
  int64_t outputs() const { return outputs_; }
  int64_t panel_outputs() const { return gated_ ? panel_width_ / 2 : panel_width_; }
  int64_t panel_count() const;
  int64_t panel_bytes() const;
  int64_t bytes() const { return gain_bytes() + panel_count() * panel_bytes(); }

  /// For integer arithmetic, the packed bytes start with a factor for each value of a row, by which
  /// the weights that it meets were divided.
  static const float* gains(const std::byte* packed) {
    return reinterpret_cast<const float*>(packed);
  }
  const std::byte* panel(const std::byte* packed, int64_t index) const {
    return packed + gain_bytes() + index * panel_bytes();
  }

  /// The fastest kernel for so many rows and columns.
  const TileKernel& tile_for(int64_t rows, int64_t columns) const {
    return *costs_.pick(arithmetic_, {rows, depth_, columns}).tile;
  }

  /// Whether rows that were prepared for the other suit this one too.
  bool takes_rows_of(const MatrixLayout& other) const {
    return kernels_->quantize_row == other.kernels_->quantize_row && gain_bytes() == 0;
  }

  /// Says everything about the packed bytes that does not come from the source.
  const std::string& description() const { return description_; }

  void pack(const MatrixSource& source, std::span<std::byte> packed) const;

  /// In f32 arithmetic codes stay codes, and a product decodes one panel at a time into its
  /// scratch.
  int64_t product_scratch_bytes() const {
    return keeps_codes() ? kernels_->panel_bytes(depth_) : 0;
  }
  void multiply(const Product& product, std::byte* scratch) const;

 private:
  int64_t gain_bytes() const;
  bool keeps_codes() const { return coding_.bits > 0 && kernels_->quantize_row == nullptr; }
  /// Visits each place in a panel that a column of the source has, with that column's bias.
  void for_each_column(
      const MatrixSource& source,
      FunctionRef<void(int64_t panel, int64_t place, int64_t column, float bias)> visit) const;
  void pack_floats(const MatrixSource& source, std::span<std::byte> packed) const;
  /// For plain f32 on both sides, which needs no more than copies.
  void copy_floats(const MatrixSource& source, std::span<std::byte> packed) const;
  void pack_codes(const MatrixSource& source, std::span<std::byte> packed) const;
  void pack_blocks(const MatrixSource& source, std::span<std::byte> packed) const;

  const ProductKernels* kernels_;
  const BlockKernels* blocks_ = nullptr;
  const ArrayKernels* arrays_;
  bool keeps_floats_;
  int64_t panel_width_;
  Arithmetic arithmetic_;
  CostModel costs_;
  int64_t depth_;
  int64_t outputs_;
  bool gated_;
  Coding coding_;
  decltype(Kernels::decode_panel) decode_panel_;
  std::string description_;
};

}  // namespace tamis::kernels
