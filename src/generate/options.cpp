#include "generate/options.h"

#include "text/utf8.h"
#include "text/words.h"

namespace tamis {
namespace {

using Text = std::string_view;

constexpr size_t most_stops = 32;
constexpr size_t longest_stop = 1024;

template <typename Target, typename Number>
auto number_into(Target& target, Number least, Number most) {
  return [&target, least, most](Text text) { target = number_in(text, least, most); };
}

void add_stop(std::vector<std::string>& stops, Text text) {
  require(!text.empty() && text.size() <= longest_stop && is_utf8(text),
          "expected from 1 to {} bytes of UTF-8", longest_stop);
  require(stops.size() < most_stops, "there are more than {}", most_stops);
  stops.emplace_back(text);
}

}  // namespace

SamplingOptions GenerateOptions::laid_over(const SamplingOptions& usual) const {
  // These would have no effect on a model that usually takes the likeliest token.
  const bool asks_for_chance = usual.temperature == 0 && (top_k || top_p || min_p);
  const float heat = temperature.value_or(asks_for_chance ? 1 : usual.temperature);
  return {.repetition_penalty = repetition_penalty.value_or(usual.repetition_penalty),
          .presence_penalty = presence_penalty,
          .frequency_penalty = frequency_penalty,
          .temperature = heat < 1e-5F ? 0 : heat,
          .top_k = top_k.value_or(usual.top_k),
          .top_p = top_p.value_or(usual.top_p),
          .min_p = min_p.value_or(usual.min_p)};
}

std::vector<Setting> generation_settings(GenerateOptions& options) {
  return {
      {"max_tokens", "N", "The most tokens to generate; 1024 by default",
       number_into(options.max_tokens, 1, INT32_MAX)},
      {"temperature", "T", "0 always takes the likeliest token",
       number_into(options.temperature, 0.0, 100.0)},
      {"top_k", "K", "Only so many of the likeliest tokens; 0 for all",
       number_into(options.top_k, -1, INT32_MAX)},
      {"top_p", "P", "Only the likeliest tokens that make up this share",
       number_into(options.top_p, 0.0, 1.0)},
      {"min_p", "P", "Only tokens with this share of the likeliest one's chance",
       number_into(options.min_p, 0.0, 1.0)},
      {"repetition_penalty", "R", "Above 1: against the tokens so far",
       number_into(options.repetition_penalty, 0.01, 100.0)},
      {"presence_penalty", "P", "Against a token that was generated before",
       number_into(options.presence_penalty, -2.0, 2.0)},
      {"frequency_penalty", "P", "The same, for each time that it was",
       number_into(options.frequency_penalty, -2.0, 2.0)},
      {"seed", "N", "For the same text each time",
       [&](Text text) {
         options.seed = text.starts_with('-') ? number_in<int64_t>(text, INT64_MIN, 0)
                                              : number_in<uint64_t>(text, 0, UINT64_MAX);
       }},
      {"stop", "TEXT", "End before this; may be repeated",
       [&](Text text) { add_stop(options.stops, text); }},
      {"ignore_eos", nullptr, "Go on past the model's own end",
       [&](Text text) { options.ignores_end = is_on(text); }},
      {"thinking", "true|false", "In a chat, for models that can reason first",
       [&](Text text) { options.thinks = is_on(text); }},
  };
}

std::vector<Setting> engine_settings(LanguageModelOptions& options) {
  CompileOptions& compile = options.decoder.compile;
  return {
      {"model", "MODEL", "A folder, a GGUF, ONNX or NNEF file, or a hub id",
       [&](Text text) { options.model = text; }},
      {"precision", "exact|balanced|fast", "Trades accuracy for speed; exact by default",
       [&](Text text) {
         compile.precision = static_cast<Precision>(choose("precision", text, precision_names));
       }},
      {"device", "cpu|cuda", "Where the model runs; cpu by default",
       [&](Text text) {
         compile.device = static_cast<DeviceKind>(choose("device", text, device_names));
       }},
      {"threads", "N", "By default, the CPUs that the process may use",
       number_into(compile.threads, 1, ThreadPool::most_threads)},
      {"max_batch_tokens", "N", "The most tokens in one forward pass",
       number_into(options.decoder.batch.most_tokens, 1, 1 << 17)},
  };
}

std::vector<Setting> language_model_settings(LanguageModelOptions& options) {
  return {
      {"draft", "none|ngram|MODEL", "What guesses ahead, to save passes; ngram by default",
       [&](Text text) {
         require(!trimmed(text).empty(), "expected none, ngram or a model");
         options.draft = text;
       }},
      {"bits", "8|4", "Quantise the weights as they are loaded",
       [&](Text text) {
         require(text == "8" || text == "4", "expected 8 or 4");
         options.decoder.bits = text[0] - '0';
       }},
  };
}

int64_t log_probability_count(std::string_view text) { return number_in(text, 0, 20); }

}  // namespace tamis
