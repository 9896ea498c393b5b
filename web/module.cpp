// The module is the C API as it is. Its files lie in memory, where a cache would only take room.

#include <cstdlib>

namespace {

[[maybe_unused]] const int has_no_cache_folder = unsetenv("HOME");

}  // namespace
