#pragma once

// What the runtime knows of a processor that has memory of its own.

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

#include "base/buffer.h"

namespace tamis {

/// A fault after which no call on the device succeeds until the process is restarted. It is no
/// `Error`, so that it reaches the top as it is.
class DeviceLost : public std::runtime_error {
 public:
  explicit DeviceLost(const std::string& cause)
      : std::runtime_error("the GPU has failed, and the process must be restarted: " + cause) {}
};

/// One session's work for a device. Kernels only add to it.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Returns when all that was added has run.
  virtual void finish() = 0;
  /// Forgets what has not run.
  virtual void discard() = 0;
};

/// Any thread may call it.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  /// The host cannot read or write there.
  virtual std::shared_ptr<std::byte> allocate(size_t bytes) const = 0;
  /// Either side may be the host's.
  virtual void copy(void* target, const void* source, size_t bytes) const = 0;
  virtual std::unique_ptr<Queue> open_queue() const = 0;
};

/// Uninitialised bytes on a device, or without one on the host.
class Memory {
 public:
  Memory() = default;
  explicit Memory(uint64_t size, std::shared_ptr<const Device> device = nullptr);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  /// These copy all its bytes.
  void copy_to(void* target) const { copy(target, data_); }
  void copy_from(const void* source) const { copy(data_, source); }

 private:
  void copy(void* target, const void* source) const;

  std::shared_ptr<const Device> device_;
  std::shared_ptr<const void> owner_;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace tamis
