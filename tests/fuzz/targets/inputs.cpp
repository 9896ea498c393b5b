#include "fuzz/targets/inputs.h"

#include <sys/mman.h>
#include <unistd.h>

#include <random>
#include <span>

#include "base/error.h"
#include "base/file.h"

namespace tamis::fuzz {

void check_property(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error(fmt::format("it is not so that {}", property));
}

void keeping_secrets(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    check_property(message.find(marker) == message.npos, fmt::format("{:?} is discreet", message));
    throw;
  }
}

std::map<std::string, std::string_view> files_of(std::string_view input, const std::string& first) {
  constexpr std::string_view divider = "\n=== ";
  std::map<std::string, std::string_view> files;
  for (std::string name = first;;) {
    const size_t end = input.find(divider);
    files[name] = input.substr(0, end);
    if (end == input.npos) return files;
    input.remove_prefix(end + divider.size());
    name = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(name.size() + 1, input.size()));
  }
}

unsigned seed_of(std::string_view input) {
  return 1 + std::hash<std::string_view>()(input) % 1'000'000;
}

void cut_at_random(std::string_view input, FunctionRef<void(std::string_view)> take) {
  for (std::minstd_rand random(seed_of(input)); !input.empty();) {
    // In memory of its own, so that a read past its end is seen.
    const std::string_view part = input.substr(0, 1 + random() % 9);
    const std::vector piece(part.begin(), part.end());
    take({piece.data(), piece.size()});
    input.remove_prefix(piece.size());
  }
}

MemoryFile::MemoryFile(std::string_view content) : descriptor_(memfd_create("input", MFD_CLOEXEC)) {
  check_property(descriptor_ >= 0, "a file can be made in memory");
  File::open_to_write(path()).write(std::as_bytes(std::span(content)));
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::filesystem::path MemoryFile::path() const {
  return fmt::format("/proc/self/fd/{}", descriptor_);
}

}  // namespace tamis::fuzz
