#include "server/service.h"

#include <thread>

#include "generate/locate.h"
#include "runtime/device.h"
#include "server/assets.h"
#include "server/presidio/routes.h"
#include "server/routes/documents.h"
#include "server/routes/stream.h"
#include "server/warm_up.h"

namespace tamis::server {
namespace {

using Access = Route::Access;

constexpr const char* model_context = "the model (PF_MODEL_DIR)";
/// nginx's status for a client that left, which is only logged.
constexpr int client_left = 499;
/// So much of a body is read before it takes a place in the queue, so that slow clients hold none.
constexpr size_t small_body = 64 << 10;

/// Only our own errors are sure not to quote a request.
std::string describe_failure(const std::exception& error) {
  if (dynamic_cast<const Error*>(&error) != nullptr ||
      dynamic_cast<const DeviceLost*>(&error) != nullptr)
    return error.what();
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory"
                                                                : "an internal error";
}

NamedValues common_headers(const std::string& request_id) {
  return {{"X-Request-Id", request_id},
          {"Cache-Control", "no-store"},
          {"X-Content-Type-Options", "nosniff"}};
}

}  // namespace

Service::Service(const ServiceOptions& options, Policy policy, std::optional<Key> key)
    : options_(options),
      policy_(std::move(policy)),
      key_(key),
      log_(options.log_level),
      queue_({options.queue_requests, options.queue_bytes}),
      sequences_({options.most_sequences, options.most_sequences}),
      listener_(options.listen),
      gate_(options.api_keys, listener_.is_loopback()),
      routes_(own_routes()) {
  for (const auto& group : {document_routes(),
                            {stream_route()},
                            presidio_routes(),
                            generating_routes(),
                            asset_routes([this] { return generates_.load(); })}) {
    routes_.insert(routes_.end(), group.begin(), group.end());
  }
}

void Service::announce() const {
  log_.write(Log::Level::info, "listening", {{"url", url()}});
  if (!gate_.knows_clients()) {
    log_.write(Log::Level::warning, "open",
               {{"message", "there are no API keys: anyone may connect, and the cache is off"}});
  }
}

std::vector<Route> Service::own_routes() {
  const auto ready = [this](const Call&) {
    if (is_ready()) return Response{.body = R"({"ready":true})"};
    const char* reason = state_ == State::loading ? "is loading" : "failed to load";
    return Response{.status = 503,
                    .body = fmt::format(R"({{"ready":false,"error":"the model {}"}})", reason),
                    .headers = {{"Retry-After", "1"}}};
  };
  const auto metrics = [this](const Call&) {
    return Response{200, metrics_text(), "text/plain; version=0.0.4; charset=utf-8"};
  };
  return {{"GET", "/ready", Access::open, ready}, {"GET", "/metrics", Access::keyed, metrics}};
}

std::vector<Route> Service::generating_routes() {
  const auto completing = [this](bool is_chat) {
    return [this, is_chat](const Call& call) {
      std::optional<Queue::Ticket> room;
      return completions_->answer(call, is_chat, [&](int64_t sequences) {
        room.emplace(sequences_, sequences, call.task.scan.is_cancelled);
      });
    };
  };
  const auto models = [this](const Call&) {
    if (!is_ready()) throw unavailable("the model is not loaded");
    Json list = {{"object", "list"}, {"data", Json::array()}};
    if (completions_) list["data"].push_back(completions_->description());
    return Response{.body = list.dump(-1, ' ', false, Json::error_handler_t::replace)};
  };
  const auto model = [this](const Call& call) {
    if (!is_ready()) throw unavailable("the model is not loaded");
    const std::string id = percent_decoded(call.exchange.path().substr(std::size("/v1/models")));
    const Json entry = completions_ ? completions_->description() : Json::object();
    if (!completions_ || entry["id"] != id)
      throw openai::ApiError("there is no such model: /v1/models lists them", "model",
                             "model_not_found", 404);
    return Response{.body = entry.dump(-1, ' ', false, Json::error_handler_t::replace)};
  };
  return {{"POST", "/v1/completions", Access::queued, completing(false), true},
          {"POST", "/v1/chat/completions", Access::queued, completing(true), true},
          {"GET", "/v1/models", Access::keyed, models, true},
          {"GET", "/v1/models/{id}", Access::keyed, model, true}};
}

void Service::load(DetectorOptions options, const Progress& progress) {
  options.batch.on_pass = [this, also = options.batch.on_pass](int64_t tokens, int64_t requests) {
    if (!is_ready()) return;
    metrics_.count_pass(tokens, requests);
    if (also) also(tokens, requests);
  };
  try {
    generates_ = with_context(model_context, [&] {
      return !options.model.empty() && is_decoder(locate_any_model(options.model, progress));
    });
    if (generates_) {
      options.engine.precision = options_.language.decoder.compile.precision;
      with_context(model_context, [&] { load_language_model(options, progress); });
    } else {
      load_redactor(options, progress);
    }
  } catch (...) {
    state_ = State::failed;
    throw;
  }
  state_ = State::ready;
  log_.write(Log::Level::info, "ready",
             {{"model", options.model.empty() ? "default" : options.model},
              {"precision", name_of(options.engine.precision)}});
}

void Service::load_redactor(const DetectorOptions& options, const Progress& progress) {
  require(
      !options_.language.has_draft_model() && options_.language.decoder.bits == 0,
      "PF_DRAFT (--draft) and PF_BITS (--bits) need a language model as PF_MODEL_DIR (--model)");
  with_context(model_context, [&] { detector_.emplace(options, progress); });
  rulebook_.emplace(policy_, detector_->labels());
  const size_t clients =
      gate_.knows_clients() && options_.cache_bytes > 0 ? gate_.client_count() : 0;
  const std::string_view precision = name_of(options.engine.precision);
  while (caches_.size() < clients) {
    caches_.emplace_back(fmt::format("{} {}", options.model, precision),
                         options_.cache_bytes / clients);
  }
  warm_up({.detector = &*detector_, .rulebook = &*rulebook_, .key = key_ ? &*key_ : nullptr});
}

void Service::load_language_model(const DetectorOptions& options, const Progress& progress) {
  LanguageModelOptions language = options_.language;
  language.model = options.model;
  language.decoder.compile = options.engine;
  language.decoder.batch = options.batch;
  // Clients need not learn where it lies.
  const std::filesystem::path path = std::filesystem::absolute(options.model) / "";
  const std::string name = std::filesystem::exists(options.model)
                               ? path.lexically_normal().parent_path().filename().native()
                               : options.model;
  const openai::Completions::Limits limits = {gate_.knows_clients() ? gate_.client_count() : 0,
                                              options_.prompt_cache_bytes, options_.most_sequences};
  completions_.emplace(name, language, limits, progress);
}

void Service::run() {
  listener_.run(*this);
  log_.write(Log::Level::info, "stopped");
}

void Service::handle(Exchange& exchange) {
  Record record = {request_id_for(exchange.header("X-Request-Id")), exchange.method()};
  exchange.add_headers(common_headers(record.id));
  std::optional<Queue::Ticket> ticket;
  const auto refusal = [&](const HttpError& error) {
    return record.generates ? openai::refusal_of(error) : error.response();
  };
  try {
    Response response;
    try {
      response = answer(exchange, record, ticket);
    } catch (const Cancelled&) {
      throw;
    } catch (const HttpError& error) {
      response = refusal(error);
    } catch (const InputError& error) {
      response = HttpError(422, error.what()).response();
    } catch (const std::exception& error) {
      note_failure(error, record);
      response =
          refusal({500, fmt::format("{} failed: {}", record.generates ? "generation" : "redaction",
                                    record.failure)});
    }
    record.status = response.status;
    if (ticket) ticket->finish();
    if (!exchange.is_streaming()) exchange.reply(response);
  } catch (const Cancelled&) {
    record.status = client_left;
  }
  note(record);
}

Response Service::refuse(const HttpError& error) {
  Response response = error.response();
  const Record record = {.id = request_id_for(""), .status = response.status};
  std::ranges::copy(common_headers(record.id), std::back_inserter(response.headers));
  note(record);
  return response;
}

const Route& Service::find_route(const Exchange& exchange, Record& record) const {
  const auto route = std::ranges::find_if(routes_, [&](const Route& each) {
    const size_t parameter = each.path.find('{');
    return parameter == each.path.npos
               ? exchange.path() == each.path
               : exchange.path().starts_with(each.path.substr(0, parameter));
  });
  demand(route != routes_.end(), 404, "there is no such route: /openapi.json lists them");
  record.route = route->path;
  record.generates = route->generates;
  const bool is_get = route->method == "GET";
  if (exchange.method() == route->method || (is_get && exchange.method() == "HEAD")) return *route;
  throw HttpError(405, fmt::format("this route takes {}", route->method),
                  {{"Allow", is_get ? "GET, HEAD" : std::string(route->method)}});
}

Response Service::answer(Exchange& exchange, Record& record, std::optional<Queue::Ticket>& ticket) {
  const Route& route = find_route(exchange, record);
  const size_t client = route.access == Access::open ? 0 : gate_.admit(exchange);
  if (route.access == Access::open || route.access == Access::keyed) {
    return route.answer({exchange});
  }

  const std::string body = accept(exchange, route.access, ticket);
  const Task task = task_for(client, [&] { return exchange.has_hung_up(); });
  if (route.access != Access::patient) {
    if (!is_ready()) throw unavailable("the model failed to load");
    demand(route.generates == completions_.has_value(), 404, "this service's model {}",
           completions_ ? "generates text, and does not redact" : "redacts, and generates no text");
  }
  const auto count_spans = [this](const std::string& label, int64_t count) {
    // A request's own labels are its own words, and there is no end to them.
    metrics_.count_spans(
        is_ready() && rulebook_ && rulebook_->names().contains(label) ? label : "other", count);
  };
  return route.answer({
      .exchange = exchange,
      .body = body,
      .task = task,
      .client = client,
      .count_spans = count_spans,
      .log_failure = [&](const std::exception& error) { note_failure(error, record); },
      .may_hold =
          [&](int64_t bytes) { return bytes <= options_.largest_body && ticket->resize(bytes); },
  });
}

/// Takes a place in the queue, and reads the body.
std::string Service::accept(Exchange& exchange, Access access,
                            std::optional<Queue::Ticket>& ticket) {
  std::string body;
  if (access == Access::streamed) {
    ticket.emplace(queue_, 0);
    return body;
  }
  const auto largest = static_cast<uint64_t>(options_.largest_body);
  const auto check_size = [&](uint64_t size) {
    demand(size <= largest, 413, "the body is larger than {} bytes{}", largest,
           generates_ ? "" : "; /v1/stream takes any size");
  };
  const std::string_view encoding = exchange.header("Content-Encoding");
  demand(encoding.empty() || encoding == "identity", 415,
         "only /v1/stream takes a compressed body");
  const std::optional<uint64_t> length = exchange.content_length();
  check_size(length.value_or(0));
  if (length.value_or(0) <= small_body) exchange.read(body, small_body);
  check_size(body.size());

  const CancelCheck has_hung_up = [&] { return exchange.has_hung_up(); };
  ticket.emplace(queue_, exchange.is_read() ? body.size() : length.value_or(largest),
                 access == Access::patient ? has_hung_up : CancelCheck());
  body.reserve(length.value_or(0));
  exchange.read(body, largest);
  check_size(body.size());
  ticket->resize(std::ssize(body));
  return body;
}

/// Waits for the model.
Task Service::task_for(size_t client, const CancelCheck& is_cancelled) {
  while (state_ == State::loading) {
    if (is_cancelled()) throw Cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (!is_ready() || !detector_) return {.scan = {nullptr, is_cancelled}};
  return {.detector = &*detector_,
          .rulebook = &*rulebook_,
          .key = key_ ? &*key_ : nullptr,
          .scan = {caches_.empty() ? nullptr : &caches_[client], is_cancelled}};
}

void Service::note_failure(const std::exception& error, Record& record) {
  record.failure = describe_failure(error);
  if (dynamic_cast<const DeviceLost*>(&error) == nullptr) return;
  // Whoever supervises the service can only help by starting it again.
  state_ = State::failed;
  stop();
}

void Service::note(const Record& record) {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - record.start;
  metrics_.count_request(record.route, record.status, time.count());
  nlohmann::ordered_json fields = {{"request_id", record.id},
                                   {"method", record.method},
                                   {"route", record.route},
                                   {"status", record.status},
                                   {"ms", std::round(time.count() * 1e5) / 100}};
  if (!record.failure.empty()) fields["failure"] = record.failure;
  log_.write(record.failure.empty() ? Log::Level::info : Log::Level::error, "request", fields);
}

std::string Service::metrics_text() {
  int64_t hits = 0;
  int64_t misses = 0;
  for (size_t client = 0; is_ready() && client < caches_.size(); ++client) {
    hits += caches_[client].hits();
    misses += caches_[client].misses();
  }
  const Queue::Load load = queue_.load();
  std::vector<Sample> samples = {
      {"ready", "1 once the model is warm.", is_ready()},
      {"connections", "Open connections.", listener_.open_connections()},
      {"queue_requests", "Requests that are accepted and not yet answered.", load.requests},
      {"queue_bytes", "The bytes that those hold.", load.bytes},
      {"queue_outside", "Presidio requests that wait for room in the queue.", queue_.outside()},
      {"cache_hits_total", "Texts that the model did not have to read again.", hits},
      {"cache_misses_total", "Texts that were not in the cache.", misses},
      {"log_dropped_total", "Lines that the log's reader was too slow for.", log_.dropped_lines()},
  };
  if (is_ready() && completions_) {
    const openai::TokenCounts tokens = completions_->counts();
    samples.insert(samples.end(),
                   {{"sequences", "Texts that are being generated.", sequences_.load().bytes},
                    {"prompt_tokens_total", "Tokens of prompts.", tokens.prompt},
                    {"reused_tokens_total", "Those that the cache had.", tokens.reused},
                    {"generated_tokens_total", "Tokens that were generated.", tokens.generated},
                    {"drafted_tokens_total", "Tokens that the drafter guessed.", tokens.drafted},
                    {"accepted_tokens_total", "Guesses that were right.", tokens.accepted}});
  }
  return metrics_.to_text(samples);
}

}  // namespace tamis::server
