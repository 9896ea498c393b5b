#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace tamis::server {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

struct Response {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  NamedValues headers;
};

/// A request that gets this status, with the message as its `error`. It is no `Error`, so that it
/// passes unchanged through code that adds context to those.
class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& message, NamedValues headers = {})
      : std::runtime_error(message), status_(status), headers_(std::move(headers)) {}

  Response response() const;

 private:
  int status_;
  NamedValues headers_;
};

/// `require`, for what a request must meet.
template <typename... Arguments>
void demand(bool condition, int status, fmt::format_string<Arguments...> message,
            Arguments&&... arguments) {
  if (!condition) {
    throw HttpError(status, fmt::format(message, std::forward<Arguments>(arguments)...));
  }
}

/// A 503 that says when to try again.
HttpError unavailable(const std::string& message);

std::string percent_decoded(std::string_view text);

/// The decoded parameters, in order. One without `=` has an empty value.
NamedValues parse_query(std::string_view query);

}  // namespace tamis::server
