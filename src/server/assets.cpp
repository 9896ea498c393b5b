#include "server/assets.h"

#include "base/json.h"

namespace tamis::server {
namespace {

constexpr char page_html[] =
#include "embedded/page.html.inc"
    ;
constexpr char page_css[] =
#include "embedded/page.css.inc"
    ;
constexpr char page_js[] =
#include "embedded/page.js.inc"
    ;
constexpr char chat_html[] =
#include "embedded/chat.html.inc"
    ;
constexpr char chat_js[] =
#include "embedded/chat.js.inc"
    ;
constexpr char openapi_json[] =
#include "embedded/openapi.json.inc"
    ;

/// Even if a text were taken for markup, it could run nothing and send nothing anywhere.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Without the routes that the service's model cannot answer.
std::string describe_routes(bool generates) {
  auto document = nlohmann::ordered_json::parse(openapi_json);
  auto& paths = document["paths"];
  for (auto path = paths.begin(); path != paths.end();) {
    const std::string tag = path->front()["tags"][0];
    const bool applies = tag == "Operation" || (tag == "Generation") == generates;
    path = applies ? std::next(path) : paths.erase(path);
  }
  return document.dump();
}

Route asset(std::string_view path, const char* type, std::function<std::string()> content) {
  return {"GET", path, Route::Access::open, [type, content = std::move(content)](const Call&) {
            return Response{200, content(), type, {{"Content-Security-Policy", content_policy}}};
          }};
}

}  // namespace

std::vector<Route> asset_routes(const std::function<bool()>& generates) {
  constexpr const char* script = "text/javascript; charset=utf-8";
  return {
      asset("/", "text/html; charset=utf-8", [=] { return generates() ? +chat_html : +page_html; }),
      asset("/page.css", "text/css; charset=utf-8", [] { return page_css; }),
      asset("/page.js", script, [] { return page_js; }),
      asset("/chat.js", script, [] { return chat_js; }),
      asset("/openapi.json", "application/json", [=] {
        static const std::string documents[] = {describe_routes(false), describe_routes(true)};
        return documents[generates()];
      })};
}

}  // namespace tamis::server
