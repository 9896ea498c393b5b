#include "models/privacy_filter/config.h"

#include "base/json.h"
#include "models/privacy_filter/class_names.h"

namespace tamis::privacy_filter {
namespace {

int64_t size_at(const Json& object, const char* key, int64_t least = 1, int64_t most = 1 << 24) {
  return whole_number(object.value(key, Json()), key, least, most);
}

double positive_at(const Json& object, const char* key, const Json& fallback = {}) {
  return positive_number(object.value(key, fallback), key);
}

ops::Yarn hugging_face_yarn(const Json& config) {
  const Json& rope = config.at("rope_parameters");
  require(rope.value("rope_type", "") == "yarn", "'rope_type' must be 'yarn'");
  for (const char* key : {"attention_factor", "mscale", "partial_rotary_factor"}) {
    require(rope.value(key, Json()).is_null(), "'{}' is not supported", key);
  }
  return {.base = positive_at(rope, "rope_theta", config.value("rope_theta", Json(150000))),
          .factor = positive_at(rope, "factor"),
          .original_context = positive_at(rope, "original_max_position_embeddings"),
          .fast_turns = positive_at(rope, "beta_fast", 32),
          .slow_turns = positive_at(rope, "beta_slow", 1),
          .truncate = rope.value("truncate", true)};
}

void read_hugging_face(const Json& json, Config& config) {
  const int64_t radius = size_at(json, "sliding_window", 0);
  config.layout = Layout::hugging_face;
  config.band = {radius, radius};
  config.yarn = hugging_face_yarn(json);
  config.experts = size_at(json, "num_local_experts");
  config.experts_per_token = size_at(json, "num_experts_per_tok", 1, config.experts);
  config.has_attention_biases = json.value("attention_bias", true);
  const Json& names = json.at("id2label");
  for (size_t label = 0; label < names.size(); ++label) {
    config.class_names.push_back(names.at(std::to_string(label)));
  }
}

void read_original(const Json& json, Config& config) {
  using Names = std::vector<std::string>;
  require(json.value("bidirectional_context", false), "'bidirectional_context' must be true");
  require(json.value("encoding", "o200k_base") == "o200k_base", "'encoding' must be 'o200k_base'");
  config.layout = Layout::original;
  config.band = {size_at(json, "bidirectional_left_context", 0),
                 size_at(json, "bidirectional_right_context", 0)};
  require(size_at(json, "sliding_window") == config.band.before + 1 + config.band.after,
          "'sliding_window' must be one more than the left and right contexts together");
  config.yarn = {.base = positive_at(json, "rope_theta"),
                 .factor = positive_at(json, "rope_scaling_factor"),
                 .original_context = positive_at(json, "initial_context_length"),
                 .fast_turns = positive_at(json, "rope_ntk_beta"),
                 .slow_turns = positive_at(json, "rope_ntk_alpha"),
                 .truncate = false};
  config.experts = size_at(json, "num_experts");
  config.experts_per_token = size_at(json, "experts_per_token", 1, config.experts);
  config.gate.interleaved = json.value("packed_geglu", false);
  config.has_attention_biases = true;

  if (const Json names = json.value("ner_class_names", Json()); !names.is_null()) {
    config.class_names = names.get<Names>();
  } else if (const Json categories = json.value("span_class_names", Json());
             !categories.is_null()) {
    config.class_names = class_names_of(categories.get<Names>());
  } else {
    config.class_names = built_in_class_names(
        json.value("category_version", ""),
        json.value("num_labels", Json()).is_null() ? 0 : size_at(json, "num_labels", 0));
  }
}

Config config_of(const Json& json) {
  const std::string type = json.value("model_type", "");
  require(type == "openai_privacy_filter" || type == "privacy_filter",
          "the model type is {}, not a Privacy Filter", Json(type).dump());
  Config config = {
      .vocabulary = size_at(json, "vocab_size"),
      .layers = size_at(json, "num_hidden_layers", 1, 1024),
      .width = size_at(json, "hidden_size"),
      .heads = size_at(json, "num_attention_heads"),
      .key_heads = size_at(json, "num_key_value_heads"),
      .head_size = size_at(json, "head_dim", 2, 4096),
      .expert_width = size_at(json, "intermediate_size"),
      .gate = {.slope = static_cast<float>(positive_at(json, "swiglu_alpha", 1.702)),
               .limit = static_cast<float>(positive_at(json, "swiglu_limit", 7)),
               .offset = 1},
      .norm_epsilon = static_cast<float>(positive_at(json, "rms_norm_eps", 1e-5)),
  };
  (type == "privacy_filter" ? read_original : read_hugging_face)(json, config);
  return config;
}

}  // namespace

Config read_config(const std::filesystem::path& path) { return read_json_file(path, config_of); }

Config parse_config(std::string_view text) { return read_json(text, config_of); }

}  // namespace tamis::privacy_filter
