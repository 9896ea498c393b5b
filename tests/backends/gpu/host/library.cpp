// Stands in for CUDA's library, so that tests can run the program with `--device cuda`.

#include "backends/gpu/host/host_driver.h"
#include "base/environment.h"

tamis::gpu::Driver* tamis_open_driver() {
  return new tamis::test::HostDriver(
      {.is_faulty = tamis::environment_variable("TAMIS_TEST_FAULTY_GPU").has_value(),
       .loss_file = tamis::environment_variable("TAMIS_TEST_LOSS_FILE").value_or("")});
}
