#pragma once

#include <deque>

#include "server/gate.h"
#include "server/metrics.h"
#include "server/openai/completions.h"
#include "server/options.h"
#include "server/queue.h"
#include "server/routes/call.h"

namespace tamis::server {

/// The HTTP service. It listens from the start, and requests wait in the queue for the model.
class Service : private Handler {
 public:
  Service(const ServiceOptions& options, Policy policy, std::optional<Key> key);

  std::string url() const { return listener_.url(); }
  const Log& log() const { return log_; }
  /// Logs where it listens.
  void announce() const;

  /// Loads the model and warms it, while another thread is in `run`. If that fails, the waiting
  /// requests are answered as having failed.
  void load(DetectorOptions options, const Progress& progress = {});
  bool is_ready() const { return state_ == State::ready; }

  /// Returns after `stop` or the loss of the GPU, once all that was accepted is answered.
  void run();
  /// Safe in a signal handler.
  void stop() { listener_.stop(); }

 private:
  enum class State { loading, ready, failed };

  /// What is known of a request so far, for its line in the log.
  struct Record {
    std::string id;
    std::string_view method;
    std::string_view route = "unmatched";
    bool generates = false;
    int status = 0;
    std::string failure;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  };

  void handle(Exchange& exchange) override;
  Response refuse(const HttpError& error) override;

  std::vector<Route> own_routes();
  std::vector<Route> generating_routes();
  void load_redactor(const DetectorOptions& options, const Progress& progress);
  void load_language_model(const DetectorOptions& options, const Progress& progress);
  const Route& find_route(const Exchange& exchange, Record& record) const;
  Response answer(Exchange& exchange, Record& record, std::optional<Queue::Ticket>& ticket);
  std::string accept(Exchange& exchange, Route::Access access,
                     std::optional<Queue::Ticket>& ticket);
  Task task_for(size_t client, const CancelCheck& is_cancelled);
  void note_failure(const std::exception& error, Record& record);
  void note(const Record& record);
  std::string metrics_text();

  ServiceOptions options_;
  Policy policy_;
  std::optional<Key> key_;
  Log log_;
  Metrics metrics_;
  Queue queue_;
  Queue sequences_;  // Its bytes are the sequences under way.
  Listener listener_;
  Gate gate_;
  std::vector<Route> routes_;

  std::atomic<State> state_ = State::loading;
  /// Known as soon as the model has been found.
  std::atomic<bool> generates_ = false;
  // Constant once the state is `ready`.
  std::optional<Detector> detector_;
  std::optional<Rulebook> rulebook_;
  std::deque<SpanCache> caches_;
  std::optional<openai::Completions> completions_;
};

}  // namespace tamis::server
