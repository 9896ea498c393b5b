#pragma once

#include "server/routes/call.h"

namespace tamis::server {

/// The page and the OpenAPI document, which are built into the program. Both are for the redactor,
/// or for a language model if the service `generates`.
std::vector<Route> asset_routes(const std::function<bool()>& generates);

}  // namespace tamis::server
