// libFuzzer's entry. `TAMIS_FUZZ_TARGET` names the target.

#include <cstdint>

#include "base/environment.h"
#include "fuzz/targets/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tamis::fuzz::Target target =
      tamis::fuzz::targets().at(tamis::environment_variable("TAMIS_FUZZ_TARGET").value());
  tamis::fuzz::refusal_of(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
