#pragma once

// Statuses and handles of NVIDIA's libraries.

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <memory>
#include <utility>

#include "base/error.h"

namespace tamis::cuda {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  // Otherwise a library would take it for its own, in a later call.
  cudaGetLastError();
  fail("CUDA: {}", cudaGetErrorString(status));
}

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) fail("cuBLASLt: {}", cublasLtGetStatusString(status));
}

inline void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) fail("cuDNN: {}", cudnnGetErrorString(status));
}

/// Owns what `create` puts into its first argument.
template <typename Handle, auto Destroy>
class Owned {
 public:
  template <typename Create, typename... Arguments>
  explicit Owned(Create create, Arguments... arguments) {
    Handle made = nullptr;
    check(create(&made, arguments...));
    handle_.reset(made);
  }

  operator Handle() const { return handle_.get(); }

 private:
  struct Destroyer {
    void operator()(Handle handle) const { Destroy(handle); }
  };

  std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer> handle_;
};

inline int as_int(int64_t size) {
  require(std::in_range<int>(size), "a size of {} is too large for the GPU", size);
  return static_cast<int>(size);
}

/// Where the libraries' calls go, one after another, and the memory that they may use meanwhile.
struct Lane {
  static constexpr size_t workspace_bytes = 128 << 20;

  Owned<cudaStream_t, cudaStreamDestroy> stream{cudaStreamCreateWithFlags, cudaStreamNonBlocking};
  Owned<void*, cudaFree> workspace{[](void** made) { return cudaMalloc(made, workspace_bytes); }};
};

}  // namespace tamis::cuda
