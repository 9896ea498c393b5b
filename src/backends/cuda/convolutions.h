#pragma once

#include "backends/cuda/handles.h"
#include "backends/gpu/driver/driver.h"

namespace tamis::cuda {

void convolve(cudnnHandle_t library, const gpu::Convolve& task, const Lane& lane);

}  // namespace tamis::cuda
