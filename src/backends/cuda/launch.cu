#include "backends/cuda/block.cuh"
#include "backends/cuda/launch.h"

namespace tamis::cuda {
namespace {

// Two blocks to a multiprocessor, so that one multiplies while the other waits.
template <typename Kernel>
__global__ void __launch_bounds__(block_threads, 2)
    run_kernel(const __grid_constant__ Kernel kernel) {
  extern __shared__ __align__(128) std::byte memory[];
  CudaBlock block = {blockIdx.x, memory};
  kernel.run(block);
}

template <typename Kernel>
cudaError_t start(Kernel kernel, cudaStream_t stream) {
  constexpr size_t shared_bytes = gpu::shared_bytes_of<Kernel>();
  if constexpr (shared_bytes > 0) {
    // Without asking, a block gets 48 KB.
    static const cudaError_t status = cudaFuncSetAttribute(
        run_kernel<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    if (status != cudaSuccess) return status;
  }
  void* arguments[] = {&kernel};
  return cudaLaunchKernel(run_kernel<Kernel>, kernel.blocks(), block_threads, arguments,
                          shared_bytes, stream);
}

}  // namespace

cudaError_t launch(const gpu::Launch& kernel, cudaStream_t stream) {
  return std::visit([&](const auto& chosen) { return start(chosen, stream); }, kernel);
}

}  // namespace tamis::cuda
