#pragma once

#include "backends/cuda/handles.h"
#include "backends/gpu/driver/driver.h"

namespace tamis::cuda {

void multiply(cublasLtHandle_t library, const gpu::Multiply& product, const Lane& lane);

}  // namespace tamis::cuda
