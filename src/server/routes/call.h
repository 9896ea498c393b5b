#pragma once

#include <functional>
#include <span>
#include <vector>

#include "privacy/workshop.h"
#include "server/http/exchange.h"

namespace tamis::server {

/// What a route is given.
struct Call {
  Exchange& exchange;
  /// The rest is only for routes that go through the queue.
  std::string_view body;
  /// With the service's model, policy and key, this client's cache, and its hang-up as the
  /// cancellation. If the model failed to load, a route that fails closed gets no detector and no
  /// rulebook.
  Task task;
  /// Tells the holders of API keys apart.
  size_t client = 0;
  /// For the metrics.
  std::function<void(const std::string& label, int64_t count)> count_spans;
  /// For a route that answers in spite of a failure.
  std::function<void(const std::exception& error)> log_failure;
  /// For a stream: whether the queue has room for that much output, until the next call.
  std::function<bool(int64_t bytes)> may_hold;
};

struct Route {
  enum class Access {
    open,      ///< Needs no API key and no model.
    keyed,     ///< Needs no model.
    queued,    ///< Gets a 503 when the queue is full.
    streamed,  ///< The same, and it reads the body and writes the reply itself.
    patient    ///< Waits for room in the queue, since its clients leak their text on any error.
  };

  std::string_view method;
  /// It may end in `{NAME}`, which stands for any rest.
  std::string_view path;
  Access access;
  /// May throw `HttpError`, or `InputError` for a 422.
  std::function<Response(const Call& call)> answer;
  /// It is OpenAI's: it needs a language model, and its errors have that shape.
  bool generates = false;
};

}  // namespace tamis::server
