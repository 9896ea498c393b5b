#include "api/boundary.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "base/cancellation.h"

#ifndef TAMIS_REDUCED
#include "privacy/workshop.h"
#include "text/chat/chat_template.h"
#endif

namespace tamis::api {
namespace {

// Of a fixed size, so that a lack of memory can be reported too.
thread_local std::array<char, 4096> last_error;

tamis_status report(tamis_status status, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = 0;
  return status;
}

}  // namespace

tamis_status guarded(tamis_status usual, FunctionRef<void()> body) noexcept {
  try {
    body();
    return TAMIS_OK;
  } catch (const Failure& failure) {
    return report(failure.status(), failure.what());
  } catch (const Cancelled& cancelled) {
    return report(TAMIS_CANCELLED, cancelled.what());
#ifndef TAMIS_REDUCED
  } catch (const InputError& error) {
    return report(TAMIS_INPUT_ERROR, error.what());
  } catch (const PromptError& error) {
    return report(TAMIS_INPUT_ERROR, error.what());
#endif
  } catch (const SystemError& error) {
    return report(TAMIS_FILE_ERROR, error.what());
  } catch (const Error& error) {
    return report(usual, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return report(TAMIS_FILE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return report(TAMIS_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(TAMIS_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(TAMIS_INTERNAL_ERROR, "a callback threw an exception");
  }
}

extern "C" TAMIS_API const char* tamis_last_error() { return last_error.data(); }

extern "C" TAMIS_API const char* tamis_version() { return TAMIS_VERSION; }

}  // namespace tamis::api
