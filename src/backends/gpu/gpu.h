#pragma once

#include <memory>

#include "runtime/device.h"

namespace tamis::gpu {

class Driver;

/// Loads the CUDA driver's library. Fails if there is none, or no GPU that it can use.
std::shared_ptr<Driver> open_cuda_driver();

std::shared_ptr<const Device> device_of(std::shared_ptr<Driver> driver);

}  // namespace tamis::gpu
