#include "runtime/device.h"

#include <cstring>

namespace tamis {

Memory::Memory(uint64_t size, std::shared_ptr<const Device> device)
    : device_(std::move(device)), size_(size) {
  if (device_) {
    auto bytes = device_->allocate(size);
    data_ = bytes.get();
    owner_ = std::move(bytes);
  } else {
    auto buffer = std::make_shared<const Buffer>(size);
    data_ = buffer->data();
    owner_ = std::move(buffer);
  }
}

void Memory::copy(void* target, const void* source) const {
  if (device_) return device_->copy(target, source, size_);
  std::memcpy(target, source, size_);
}

}  // namespace tamis
