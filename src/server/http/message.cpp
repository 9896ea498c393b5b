#include "server/http/message.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "base/json.h"

namespace tamis::server {
namespace {

std::string url_decoded(std::string text) {
  std::ranges::replace(text, '+', ' ');
  return percent_decoded(text);
}

}  // namespace

std::string percent_decoded(std::string_view text) {
  if (text.empty()) return "";  // curl would look for its end.
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> bytes(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  if (!bytes) throw std::bad_alloc();
  return {bytes.get(), static_cast<size_t>(size)};
}

Response HttpError::response() const {
  return {.status = status_,
          .body = Json{{"error", what()}}.dump(-1, ' ', false, Json::error_handler_t::replace),
          .headers = headers_};
}

HttpError unavailable(const std::string& message) { return {503, message, {{"Retry-After", "1"}}}; }

NamedValues parse_query(std::string_view query) {
  NamedValues parameters;
  while (!query.empty()) {
    const std::string part(query.substr(0, query.find('&')));
    query.remove_prefix(std::min(part.size() + 1, query.size()));
    if (part.empty()) continue;
    const size_t sign = part.find('=');
    parameters.emplace_back(url_decoded(part.substr(0, sign)),
                            sign == part.npos ? "" : url_decoded(part.substr(sign + 1)));
  }
  return parameters;
}

}  // namespace tamis::server
