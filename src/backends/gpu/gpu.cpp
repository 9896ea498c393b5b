#include "backends/gpu/gpu.h"

#include <dlfcn.h>

#include "backends/gpu/driver/command_queue.h"
#include "base/error.h"

namespace tamis::gpu {
namespace {

class Gpu final : public Device {
 public:
  explicit Gpu(std::shared_ptr<Driver> driver) : driver_(std::move(driver)) {}

  std::string name() const override { return driver_->name(); }
  std::shared_ptr<std::byte> allocate(size_t bytes) const override {
    return gpu::allocate(driver_, Driver::Place::device, bytes);
  }
  void copy(void* target, const void* source, size_t bytes) const override {
    const Command command = Copy{target, source, bytes};
    if (bytes > 0) driver_->run({&command, 1});
  }
  std::unique_ptr<Queue> open_queue() const override {
    return std::make_unique<CommandQueue>(driver_);
  }

 private:
  std::shared_ptr<Driver> driver_;
};

}  // namespace

std::shared_ptr<Driver> open_cuda_driver() {
  // It is never closed, since exceptions and drivers refer to its code.
  void* library = dlopen(TAMIS_CUDA_LIBRARY, RTLD_NOW);
  void* open = library != nullptr ? dlsym(library, "tamis_open_driver") : nullptr;
  if (open == nullptr) fail("the CUDA back end is not installed: {}; see docs/cuda.md", dlerror());
  return std::shared_ptr<Driver>(reinterpret_cast<decltype(&tamis_open_driver)>(open)());
}

std::shared_ptr<const Device> device_of(std::shared_ptr<Driver> driver) {
  return std::make_shared<const Gpu>(std::move(driver));
}

}  // namespace tamis::gpu
