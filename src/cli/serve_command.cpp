#include <csignal>
#include <thread>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "server/service.h"

namespace tamis::cli {
namespace {

using server::Log;

std::atomic<server::Service*> running_service;

/// Makes the first SIGTERM or SIGINT stop the service gently, and a second one end the process.
class StopSignals {
 public:
  explicit StopSignals(server::Service& service) {
    running_service = &service;
    std::signal(SIGPIPE, SIG_IGN);  // The log's reader may go away.
    for (const int number : {SIGTERM, SIGINT}) std::signal(number, on_signal);
  }
  ~StopSignals() { running_service = nullptr; }

 private:
  static void on_signal(int) {
    server::Service* service = running_service.exchange(nullptr);
    if (service == nullptr) std::_Exit(1);
    service->stop();
  }
};

}  // namespace

bool serve(const Arguments& arguments) {
  const auto key =
      arguments.key_file.empty() ? Key::from_environment() : Key::read(arguments.key_file);
  server::Service service(arguments.service, arguments.policy, key);
  const StopSignals signals(service);
  service.announce();

  DetectorOptions detector = arguments.detector;
  if (detector.model.empty() && std::filesystem::is_directory("model")) {
    detector.model = "./model";
    service.log().write(Log::Level::info, "model", {{"message", "using the folder ./model"}});
  }

  std::atomic<bool> is_loading = true;
  std::jthread listening([&] {
    service.run();
    if (!is_loading) return;
    // A download may take long, goes on where it stopped, and nobody is waiting for it.
    service.log().flush();
    std::_Exit(0);
  });
  try {
    service.load(detector, ProgressBar().callback());
    is_loading = false;
  } catch (...) {
    is_loading = false;
    service.stop();
    throw;
  }
  listening.join();
  return service.is_ready();
}

}  // namespace tamis::cli
