#include "backends/gpu/host/host_driver.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include "backends/gpu/host/host_block.h"
#include "base/arithmetic.h"
#include "runtime/device.h"

namespace tamis::test {
namespace {

using Matrix = gpu::Multiply::Matrix;

const size_t page_size = sysconf(_SC_PAGESIZE);

/// To hide and show a real model's weights for each command would take minutes.
bool is_hidden(gpu::Driver::Place place, size_t bytes) {
  return place == gpu::Driver::Place::device && bytes <= 256 << 10;
}

size_t bytes_of(const Matrix& matrix, int64_t batch) {
  return size_of(matrix.type) * ((batch - 1) * matrix.batch_stride +
                                 (matrix.columns - 1) * matrix.column_stride + matrix.rows);
}

/// One matrix of the batch, 64 rows of its result at a time.
template <typename Element>
void multiply(const gpu::Multiply& product, int64_t which, int64_t depth) {
  constexpr int strip = 64;
  const auto& [left, transposes_left, right, result, batch, is_steady] = product;
  const auto* weights = static_cast<const Element*>(left.data) + which * left.batch_stride;
  const auto* columns = static_cast<const Element*>(right.data) + which * right.batch_stride;
  auto* sums = static_cast<float*>(const_cast<void*>(result.data)) + which * result.batch_stride;
  std::vector<float> packed(depth * strip);
  for (int64_t first = 0; first < result.rows; first += strip) {
    const int64_t count = std::min<int64_t>(strip, result.rows - first);
    for (int64_t row = first; row < first + count; ++row) {
      for (int64_t step = 0; step < depth; ++step) {
        packed[step * strip + row - first] =
            widened(weights[transposes_left ? row * left.column_stride + step
                                            : step * left.column_stride + row]);
      }
    }
    for (int64_t column = 0; column < result.columns; ++column) {
      float own[strip] = {};
      add_row_product<strip>(columns + column * right.column_stride, depth, packed.data(), own);
      std::copy_n(own, count, sums + column * result.column_stride + first);
    }
  }
}

/// As TF32, by the coarser of the ways to get there.
float with_11_bits(float value) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(value) & ~0x1FFFU);
}

}  // namespace

class HostDriver::HostReplay final : public Replay {
 public:
  HostReplay(HostDriver& driver, std::span<const gpu::Command> commands)
      : driver_(driver), commands_(commands.begin(), commands.end()) {}

  void run() override {
    driver_.perform_all(commands_, driver_.counts.replays);
    if (driver_.options.has_stale_replays) commands_.clear();
  }

 private:
  HostDriver& driver_;
  std::vector<gpu::Command> commands_;
};

std::byte* HostDriver::allocate(Place place, size_t bytes) {
  const std::lock_guard lock(mutex_);
  require(bytes > 0 && bytes <= options.capacity - std::min(options.capacity, counts.bytes_held),
          "cannot allocate {} bytes", bytes);
  const size_t size = round_up(bytes, page_size);
  auto* pages = static_cast<std::byte*>(
      mmap(nullptr, size + page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(pages, 0xFF, size);
  mprotect(pages + size, page_size, PROT_NONE);
  if (is_hidden(place, bytes)) mprotect(pages, size, PROT_NONE);
  std::byte* memory = pages + size - round_up(bytes, alignment);
  allocations_[memory] = {place, bytes, {pages, size}};
  counts.bytes_held += bytes;
  return memory;
}

void HostDriver::release(Place, std::byte* memory) noexcept {
  const std::lock_guard lock(mutex_);
  const Allocation freed = allocations_.extract(memory).mapped();
  counts.bytes_held -= freed.bytes;
  // The addresses are not used again, so that a command that still holds one faults.
  mprotect(freed.pages.data(), freed.pages.size(), PROT_NONE);
  madvise(freed.pages.data(), freed.pages.size(), MADV_DONTNEED);
}

void HostDriver::run(std::span<const gpu::Command> commands) { perform_all(commands, counts.runs); }

std::unique_ptr<gpu::Driver::Replay> HostDriver::capture(std::span<const gpu::Command> commands) {
  const std::lock_guard lock(mutex_);
  for (const gpu::Command& command : commands) {
    const auto* copy = std::get_if<gpu::Copy>(&command);
    require(copy == nullptr ||
                (place_of(copy->source, copy->bytes) && place_of(copy->target, copy->bytes)),
            "a captured copy uses memory that is not pinned");
  }
  ++counts.captures;
  if (options.cannot_capture) return nullptr;
  return std::make_unique<HostReplay>(*this, commands);
}

std::optional<gpu::Driver::Place> HostDriver::place_of(const void* first, size_t bytes) const {
  const auto* start = static_cast<const std::byte*>(first);
  const auto found = allocations_.lower_bound(start);
  if (found == allocations_.end() || start >= found->first + found->second.bytes)
    return std::nullopt;
  require(start + bytes <= found->first + found->second.bytes,
          "a command reaches past an allocation");
  return found->second.place;
}

void HostDriver::expect_on_device(const void* first, size_t bytes) const {
  require(
      place_of(first, bytes) == Place::device && std::bit_cast<uintptr_t>(first) % alignment == 0,
      "a library gets memory that is not the device's, or not aligned");
}

void HostDriver::set_access(int protection) const {
  for (const auto& [memory, allocation] : allocations_) {
    if (is_hidden(allocation.place, allocation.bytes))
      mprotect(allocation.pages.data(), allocation.pages.size(), protection);
  }
}

void HostDriver::perform_all(std::span<const gpu::Command> commands, int64_t& count) {
  if (!options.loss_file.empty() && std::filesystem::exists(options.loss_file))
    throw DeviceLost("a test asked for it");
  const std::lock_guard lock(mutex_);
  ++count;
  set_access(PROT_READ | PROT_WRITE);
  for (const gpu::Command& command : commands)
    std::visit([&](const auto& one) { perform(one); }, command);
  set_access(PROT_NONE);
}

void HostDriver::perform(const gpu::Copy& copy) {
  const bool is_from_device = place_of(copy.source, copy.bytes) == Place::device;
  const bool is_to_device = place_of(copy.target, copy.bytes) == Place::device;
  require(is_from_device || is_to_device, "a copy does not involve the device");
  if (!is_from_device) counts.bytes_uploaded += copy.bytes;
  if (!is_to_device) counts.bytes_downloaded += copy.bytes;
  std::memcpy(copy.target, copy.source, copy.bytes);
}

void HostDriver::perform(const gpu::Multiply& product) const {
  const auto& [left, transposes_left, right, result, batch, is_steady] = product;
  for (const Matrix* matrix : {&left, &right, &result}) {
    require(matrix->rows > 0 && matrix->columns > 0 && matrix->column_stride >= matrix->rows &&
                batch > 0,
            "BLAS takes no such matrix");
    expect_on_device(matrix->data, bytes_of(*matrix, batch));
  }
  require(
      (transposes_left ? std::pair(left.columns, left.rows) : std::pair(left.rows, left.columns)) ==
              std::pair(result.rows, right.rows) &&
          right.columns == result.columns && left.type == right.type &&
          result.type == ElementType::f32,
      "the matrices do not fit together");
  for (int64_t which = 0; which < batch; ++which) {
    (left.type == ElementType::f16
         ? multiply<Float16>
         : multiply<float>)(product, which, options.is_faulty ? right.rows / 4 : right.rows);
  }
}

void HostDriver::perform(const gpu::Convolve& task) const {
  const auto& [image, filters, result, batch, channels, outputs, groups, down, across, may_round] =
      task;
  for (const auto& [pixels, positions, taps, stride, dilation, before] : {down, across}) {
    const int64_t room = pixels + 2 * before - (taps - 1) * dilation - 1;
    require(pixels > 0 && before >= 0 && room >= 0 && positions == room / stride + 1,
            "cuDNN takes no such window");
  }
  const int64_t depth = channels / groups;
  const int64_t count = batch * down.positions * across.positions * outputs;
  expect_on_device(image, batch * down.pixels * across.pixels * channels * sizeof(float));
  expect_on_device(filters, outputs * down.taps * across.taps * depth * sizeof(float));
  expect_on_device(result, count * sizeof(float));
  const auto operand = [&](float value) { return task.may_round ? with_11_bits(value) : value; };
  for (int64_t item = 0; item < count; ++item) {
    const int64_t output = item % outputs;
    const int64_t line = item / outputs / across.positions;
    float sum = 0;
    for (int64_t tap = 0; tap < down.taps * across.taps; ++tap) {
      const int64_t y =
          line % down.positions * down.stride + tap / across.taps * down.dilation - down.before;
      const int64_t x = item / outputs % across.positions * across.stride +
                        tap % across.taps * across.dilation - across.before;
      if (y < 0 || y >= down.pixels || x < 0 || x >= across.pixels) continue;
      const float* pixel =
          image + ((line / down.positions * down.pixels + y) * across.pixels + x) * channels +
          output / (outputs / groups) * depth;
      const float* filter = filters + (output * down.taps * across.taps + tap) * depth;
      for (int64_t channel = 0; channel < depth; ++channel)
        sum += operand(pixel[channel]) * operand(filter[channel]);
    }
    result[item] = sum;
  }
}

void HostDriver::perform(const gpu::Launch& kernel) const {
  const auto block = std::make_unique<HostBlock>(options.is_backwards);
  std::visit(
      [&]<typename Kernel>(const Kernel& chosen) {
        block->each(chosen.blocks(), [&](int64_t index) {
          block->begin(index, gpu::shared_bytes_of<Kernel>());
          chosen.run(*block);
        });
      },
      kernel);
}

}  // namespace tamis::test
