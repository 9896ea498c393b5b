#pragma once

// All that the back end asks of a GPU. CUDA's driver is a library of its own, so that one program
// runs with and without it.

#include <memory>
#include <span>
#include <string>
#include <variant>

#include "backends/gpu/driver/kernels/attention.h"
#include "backends/gpu/driver/kernels/elementwise.h"
#include "backends/gpu/driver/kernels/experts.h"
#include "backends/gpu/driver/kernels/layout.h"
#include "backends/gpu/driver/kernels/operands.h"
#include "backends/gpu/driver/kernels/pool.h"
#include "backends/gpu/driver/kernels/rotation.h"
#include "backends/gpu/driver/kernels/rows.h"

namespace tamis::gpu {

/// Either side may be the host's.
struct Copy {
  bool operator==(const Copy&) const = default;

  void* target;
  const void* source;
  size_t bytes;
};

/// `result = left x right` with sums in f32, in the terms of BLAS: a matrix lies column by column.
struct Multiply {
  struct Matrix {
    bool operator==(const Matrix&) const = default;

    const void* data;
    ElementType type;
    int64_t rows;
    int64_t columns;
    int64_t column_stride;
    int64_t batch_stride = 0;
  };
  bool operator==(const Multiply&) const = default;

  Matrix left;
  /// The product takes the transpose of the left matrix.
  bool transposes_left;
  Matrix right;
  Matrix result;
  int64_t batch = 1;
  /// A column's bits must not depend on how many there are.
  bool is_steady = false;
};

/// Of f32 images with their channels last, and filters [outputs, down, across, channels / groups].
/// There is as much padding after the image as before it.
struct Convolve {
  bool operator==(const Convolve&) const = default;

  const float* image;
  const float* filters;
  float* result;
  int64_t batch;
  int64_t channels;
  int64_t outputs;
  int64_t groups;
  WindowAxis down;
  WindowAxis across;
  /// The operands may be rounded to 11 bits.
  bool may_round;
};

/// The table of kernels.
using Launch =
    std::variant<Attend<float>, Attend<Float16>, ChooseBest, CopyStrided, CutLists, DecodeWeights,
                 ExpertLayer<float>, ExpertLayer<Float16>, FinishSums, KeepKeys, ListChoices,
                 NormalizeRows, PackRows<float>, PackRows<Float16>, PadValues, PickRows, PoolPixels,
                 ReduceAxis, RunChain, SumChoices, TakeSoftmax, TurnByPosition, TurnByTables>;

/// Plain data, so that equal commands do the same.
using Command = std::variant<Copy, Multiply, Convolve, Launch>;

template <typename Kernel>
constexpr size_t shared_bytes_of() {
  if constexpr (requires { typename Kernel::Shared; }) {
    static_assert(sizeof(typename Kernel::Shared) <= most_shared_bytes);
    return sizeof(typename Kernel::Shared);
  }
  return 0;
}

/// Any thread may call it. Commands run in order, and have run when a call returns.
class Driver {
 public:
  enum class Place {
    device,
    /// Host memory that a captured command may copy from or to.
    pinned,
  };
  static constexpr size_t alignment = 256;

  /// Commands that are ready to run again as one. It must not outlive its driver.
  class Replay {
   public:
    virtual ~Replay() = default;
    virtual void run() = 0;
  };

  virtual ~Driver() = default;

  virtual std::string name() const = 0;
  virtual std::byte* allocate(Place place, size_t bytes) = 0;
  virtual void release(Place place, std::byte* memory) noexcept = 0;
  virtual void run(std::span<const Command> commands) = 0;
  /// Runs nothing. The same commands must have run before. Null if they cannot be captured.
  virtual std::unique_ptr<Replay> capture(std::span<const Command> commands) = 0;
};

}  // namespace tamis::gpu

/// What a driver's library exports. The caller owns the result.
extern "C" [[gnu::visibility("default")]] tamis::gpu::Driver* tamis_open_driver();
