#pragma once

// The block that backends/gpu/driver/kernels/block.h describes, on CUDA.

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>

#include "backends/gpu/driver/kernels/block.h"

namespace tamis::cuda {

namespace wmma = nvcuda::wmma;
using gpu::block_threads;
using gpu::Panel;

inline constexpr int warp_threads = 32;
inline constexpr int block_warps = block_threads / warp_threads;

template <typename Element, int Rows, int Columns>
class CudaTile;

/// On tensor cores. The warps lie 4 down by 2 across, and each has squares of 16.
template <int Rows, int Columns>
class CudaTile<Float16, Rows, Columns> {
 public:
  __device__ CudaTile() {
    each_square([&](int down, int across) { wmma::fill_fragment(sums_[down][across], 0.0F); });
  }

  template <int Depth>
  __device__ void add(const Panel<Float16, Rows, Depth>& left,
                      const Panel<Float16, Columns, Depth>& right, int used_rows) {
    constexpr int stride = sizeof(left.at[0]) / sizeof(Float16);
    const auto halves = [](const Float16& first) {
      return reinterpret_cast<const __half*>(&first);
    };
    if (row_of(0) < used_rows) {
#pragma unroll
      for (int depth = 0; depth < Depth; depth += side) {
        wmma::fragment<wmma::matrix_a, side, side, side, __half, wmma::row_major> rows[downs];
        wmma::fragment<wmma::matrix_b, side, side, side, __half, wmma::col_major> columns[acrosses];
        each_square([&](int down, int across) {
          if (across == 0)
            wmma::load_matrix_sync(rows[down], halves(left.at[row_of(down)][depth]), stride);
          if (down == 0)
            wmma::load_matrix_sync(columns[across], halves(right.at[column_of(across)][depth]),
                                   stride);
          wmma::mma_sync(sums_[down][across], rows[down], columns[across], sums_[down][across]);
        });
      }
    }
    __syncthreads();
  }

  __device__ void store(Panel<float, Rows, Columns>& target) const {
    each_square([&](int down, int across) {
      wmma::store_matrix_sync(&target.at[row_of(down)][column_of(across)], sums_[down][across],
                              sizeof(target.at[0]) / sizeof(float), wmma::mem_row_major);
    });
    __syncthreads();
  }

 private:
  static constexpr int side = 16;
  static constexpr int downs = Rows / side / (block_warps / 2);
  static constexpr int acrosses = Columns / side / 2;

  __device__ static int row_of(int down) {
    return (threadIdx.x / warp_threads / 2 * downs + down) * side;
  }
  __device__ static int column_of(int across) {
    return (threadIdx.x / warp_threads % 2 * acrosses + across) * side;
  }

  template <typename Body>
  __device__ static void each_square(const Body& body) {
#pragma unroll
    for (int square = 0; square < downs * acrosses; ++square)
      body(square / acrosses, square % acrosses);
  }

  wmma::fragment<wmma::accumulator, side, side, side, float> sums_[downs][acrosses];
};

/// The threads lie 16 by 16, and each has every 16th row and column.
template <int Rows, int Columns>
class CudaTile<float, Rows, Columns> {
 public:
  template <int Depth>
  __device__ void add(const Panel<float, Rows, Depth>& left,
                      const Panel<float, Columns, Depth>& right, int used_rows) {
    const auto four = [](const float& first) { return *reinterpret_cast<const float4*>(&first); };
    for (int depth = 0; depth < Depth; depth += 4) {
      float4 columns[acrosses];
#pragma unroll
      for (int across = 0; across < acrosses; ++across)
        columns[across] = four(right.at[column_of(across)][depth]);
#pragma unroll
      for (int down = 0; down < downs; ++down) {
        if (row_of(down) >= used_rows) continue;
        const float4 row = four(left.at[row_of(down)][depth]);
#pragma unroll
        for (int across = 0; across < acrosses; ++across) {
          const float4& column = columns[across];
          float& sum = sums_[down][across];
          sum = fmaf(row.w, column.w,
                     fmaf(row.z, column.z, fmaf(row.y, column.y, fmaf(row.x, column.x, sum))));
        }
      }
    }
    __syncthreads();
  }

  __device__ void store(Panel<float, Rows, Columns>& target) const {
#pragma unroll
    for (int sum = 0; sum < downs * acrosses; ++sum)
      target.at[row_of(sum / acrosses)][column_of(sum % acrosses)] =
          sums_[sum / acrosses][sum % acrosses];
    __syncthreads();
  }

 private:
  static constexpr int side = 16;
  static_assert(side * side == block_threads);
  static constexpr int downs = Rows / side;
  static constexpr int acrosses = Columns / side;

  __device__ static int row_of(int down) { return down * side + threadIdx.x / side; }
  __device__ static int column_of(int across) { return across * side + threadIdx.x % side; }

  float sums_[downs][acrosses] = {};
};

struct CudaBlock {
  template <typename Element, int Rows, int Columns>
  using Tile = CudaTile<Element, Rows, Columns>;

  template <typename Shared>
  __device__ Shared& shared() const {
    return *reinterpret_cast<Shared*>(memory);
  }

  template <typename Count, typename Body>
  __device__ void each(Count count, const Body& body) const {
    for (auto item = static_cast<Count>(threadIdx.x); item < count; item += block_threads)
      body(item);
    __syncthreads();
  }

  template <typename Term, typename Combine>
  __device__ float fold(int64_t count, const Term& term, const Combine& combine,
                        float identity) const {
    __shared__ float of_warps[block_warps];
    float own = identity;
    for (int64_t item = threadIdx.x; item < count; item += block_threads)
      own = combine(own, term(item));
    for (int distance = warp_threads / 2; distance > 0; distance /= 2)
      own = combine(own, __shfl_xor_sync(~0U, own, distance));
    if (threadIdx.x % warp_threads == 0) of_warps[threadIdx.x / warp_threads] = own;
    __syncthreads();
    float all = identity;
    for (const float part : of_warps) all = combine(all, part);
    __syncthreads();
    return all;
  }

  __device__ static void fetch(void* target, const void* source) {
    __pipeline_memcpy_async(target, source, gpu::fetch_bytes);
  }
  __device__ static void await() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
  }

  __device__ static int32_t increment(int32_t* counter) { return atomicAdd(counter, 1); }

  __device__ static Float16 to_half(float value) {
    Float16 half;
    half.bits = __half_as_ushort(__float2half_rn(value));
    return half;
  }
  __device__ static float to_float(Float16 half) {
    return __half2float(__ushort_as_half(half.bits));
  }

  int64_t index;
  std::byte* memory;
};

}  // namespace tamis::cuda
