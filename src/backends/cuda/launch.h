#pragma once

#include <cuda_runtime_api.h>

#include "backends/gpu/driver/driver.h"

namespace tamis::cuda {

cudaError_t launch(const gpu::Launch& kernel, cudaStream_t stream);

}  // namespace tamis::cuda
