#include "base/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/address_space.h"
#include "base/error.h"

namespace tamis {

void require_memory(uint64_t bytes) {
  static const uint64_t installed = uint64_t{1} * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  addressable(bytes);
  require(bytes <= installed, "out of memory: {} bytes are more than this machine has", bytes);
}

Buffer::Buffer(uint64_t size) : size_(size) {
  require_memory(size);
  const bool large = size >= huge_page;
  void* memory = nullptr;
  const int status =
      posix_memalign(&memory, large ? huge_page : cache_line, std::max(size_, size_t{1}));
  require(status == 0, "out of memory: cannot allocate {} bytes", size);
  memory_.reset(static_cast<std::byte*>(memory));
  if (large) madvise(memory, size, MADV_HUGEPAGE);
}

}  // namespace tamis
