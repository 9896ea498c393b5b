#include "cli/variables.h"

#include "privacy/policy/names.h"
#include "privacy/policy/text_file.h"

namespace tamis::cli {
namespace {

using Text = const std::string&;

auto seconds(std::chrono::milliseconds& target) {
  return [&target](Text text) {
    target = std::chrono::milliseconds(std::llround(number_in(text, 0.01, 86400.0) * 1000));
  };
}

std::string readable(Text path) { return File::open_to_read(path).name(); }

void add_api_keys(std::vector<std::string>& keys, const std::vector<std::string>& added) {
  require(!added.empty(), "there is no key in it");
  for (const std::string& key : added) {
    require(!key.empty() &&
                std::ranges::all_of(key, [](char byte) { return byte > ' ' && byte <= '~'; }),
            "a key must be printable ASCII, without spaces, and not empty");
    keys.push_back(key);
  }
}

}  // namespace

std::vector<Variable> coalescing_variables(Arguments& arguments) {
  BatchOptions& batch = arguments.detector.batch;
  server::ServiceOptions& service = arguments.service;
  return {
      {"--coalesce-queue", "PF_COALESCE_QUEUE", "N", "Waiting requests before 503; 256 by default",
       count(service.queue_requests, 1'000'000)},
      {"--queue-mb", "PF_QUEUE_MB", "MIB", "Waiting bytes before 503; 256 by default",
       mebibytes(service.queue_bytes, 0.001)},
      {"--coalesce-wait-ms", "PF_COALESCE_WAIT_MS", "MS",
       "How long an idle engine waits for company; 0 by default",
       [&](Text text) { batch.wait = decltype(batch.wait)(number_in(text, 0.0, 10'000.0)); }},
      {"--bucket-ratio", "PF_BUCKET_RATIO", "RATIO",
       "Above 1: the largest ratio of lengths in a batch",
       [&](Text text) {
         batch.bucket_ratio = equal_but_for_case(text, "off") ? 0 : number_in(text, 0.0, 1e6);
       }},
      {"--coalesce-disable", "PF_COALESCE_DISABLE", nullptr, "One request a forward pass",
       [&](Text text) { batch.coalesces = !is_on(text); }},
      {"--cache-mb", "PF_CACHE_MB", "MIB",
       "For texts seen before; 64 by default, 1024 for a language model, 0 for off",
       [&](Text text) {
         mebibytes(service.cache_bytes, 0)(text);
         service.prompt_cache_bytes = service.cache_bytes;
       }},
  };
}

std::vector<Variable> service_variables(server::ServiceOptions& service) {
  server::ListenOptions& listen = service.listen;
  return {
      {"--bind", "PF_BIND", "HOST:PORT", "Where to listen; 127.0.0.1:10123 by default",
       [&](Text text) { listen.address = server::Address::parse(trimmed(text)); }},
      {"--api-keys", "PF_API_KEYS", "KEY,...", "Serve only those who give one of these",
       [&](Text text) {
         const auto keys = split_at_commas(text);
         add_api_keys(service.api_keys, {keys.begin(), keys.end()});
       }},
      {"--api-keys-file", "PF_API_KEYS_FILE", "FILE", "The same, one a line",
       [&](Text path) { add_api_keys(service.api_keys, read_list(path)); }},
      {"--tls-certificate", "PF_TLS_CERTIFICATE", "FILE", "A PEM certificate chain: serve HTTPS",
       [&](Text path) { listen.certificate = readable(path); }},
      {"--tls-key", "PF_TLS_KEY", "FILE", "Its private key",
       [&](Text path) { listen.private_key = readable(path); }},
      {"--max-body-mb", "PF_MAX_BODY_MB", "MIB", "The largest request but a stream; 32 by default",
       mebibytes(service.largest_body, 0.001)},
      {"--max-connections", "PF_MAX_CONNECTIONS", "N", "Open at once; 1024 by default",
       count(listen.most_connections, 30'000)},
      {"--timeout", "PF_TIMEOUT", "SECONDS", "How far a client may fall behind; 30 by default",
       seconds(listen.timeout)},
      {"--idle-timeout", "PF_IDLE_TIMEOUT", "SECONDS", "How long it may be silent; 300 by default",
       seconds(listen.idle_timeout)},
      {"--log-level", "PF_LOG_LEVEL", "info|warning|error", "info, the default, logs each request",
       [&](Text text) {
         service.log_level =
             static_cast<server::Log::Level>(choose("level", text, server::Log::level_names));
       }},
  };
}

std::vector<Variable> language_variables(server::ServiceOptions& service) {
  const std::vector<Setting> settings = language_model_settings(service.language);
  const auto as_variable = [&](std::string_view name, const char* flag, const char* variable) {
    const Setting& setting = *std::ranges::find(settings, name, &Setting::name);
    return Variable{flag, variable, setting.value, setting.help, setting.set};
  };
  return {as_variable("draft", "--draft", "PF_DRAFT"),
          as_variable("bits", "--bits", "PF_BITS"),
          {"--max-sequences", "PF_MAX_SEQUENCES", "N", "Texts generated at once; 16 by default",
           count(service.most_sequences, 4096)}};
}

void check_service(const server::ServiceOptions& service) {
  require(service.listen.certificate.empty() == service.listen.private_key.empty(),
          "PF_TLS_CERTIFICATE (--tls-certificate) and PF_TLS_KEY (--tls-key) need each other");
  require(service.largest_body <= service.queue_bytes,
          "PF_MAX_BODY_MB (--max-body-mb) must not be larger than PF_QUEUE_MB (--queue-mb)");
}

}  // namespace tamis::cli
