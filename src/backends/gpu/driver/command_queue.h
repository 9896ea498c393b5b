#pragma once

#include <list>
#include <string_view>
#include <vector>

#include "backends/gpu/driver/driver.h"
#include "runtime/device.h"

namespace tamis::gpu {

/// It keeps the driver alive.
std::shared_ptr<std::byte> allocate(const std::shared_ptr<Driver>& driver, Driver::Place place,
                                    size_t bytes);

/// Gathers commands, and runs them together. When the same ones come again, as for two texts of one
/// length, the driver captures them, and from then on replays them in one launch. So whatever
/// differs from pass to pass belongs in a `table`, and not in a command.
class CommandQueue final : public Queue {
 public:
  explicit CommandQueue(std::shared_ptr<Driver> driver) : driver_(std::move(driver)) {}

  void add(const Command& command);
  /// For a kernel.
  void launch(const Launch& kernel);

  /// A copy on the device, until the queue is finished.
  template <typename Value>
  Value* table(const std::vector<Value>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return reinterpret_cast<Value*>(stage(bytes.data(), bytes.size()));
  }
  void upload(void* target, const void* source, size_t bytes);
  /// It finishes the queue.
  void download(void* target, const void* source, size_t bytes);

  /// Uninitialised memory, until the next node begins.
  template <typename Value>
  Value* scratch(int64_t count) {
    return reinterpret_cast<Value*>(scratch_.take(count * sizeof(Value)));
  }
  void begin_node() { scratch_.rewind(); }

  /// If a kernel raises it, `finish` fails with the complaint, which must last until then.
  Alarm alarm(std::string_view complaint);
  /// Holds on to memory that queued commands use.
  void keep(Memory memory) { kept_.push_back(std::move(memory)); }

  void finish() override;
  void discard() override;

 private:
  /// It grows by whole pieces, so nothing in it ever moves.
  class Arena {
   public:
    struct Piece {
      std::shared_ptr<std::byte> memory;
      size_t size;
      size_t used;
    };

    Arena(std::shared_ptr<Driver> driver, Driver::Place place)
        : driver_(std::move(driver)), place_(place) {}

    std::byte* take(size_t bytes);
    void rewind();
    const std::vector<Piece>& pieces() const { return pieces_; }

   private:
    std::shared_ptr<Driver> driver_;
    Driver::Place place_;
    std::vector<Piece> pieces_;
  };

  struct Recording {
    std::vector<Command> commands;
    bool has_repeated = false;
    std::unique_ptr<Driver::Replay> replay;
  };

  std::byte* stage(const void* source, size_t bytes);
  const std::byte* land(const void* source, size_t bytes);
  void submit();

  std::shared_ptr<Driver> driver_;
  std::vector<Command> commands_;
  // These two are taken from alike, and one copy a piece takes all tables across.
  Arena staged_{driver_, Driver::Place::pinned};
  Arena tables_{driver_, Driver::Place::device};
  Arena landed_{driver_, Driver::Place::pinned};
  Arena scratch_{driver_, Driver::Place::device};
  std::vector<Memory> kept_;
  int32_t* alarm_word_ = nullptr;
  std::vector<std::string_view> complaints_;
  std::list<Recording> recordings_;  // The latest first.
};

}  // namespace tamis::gpu
