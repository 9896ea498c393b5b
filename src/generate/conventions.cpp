#include "generate/conventions.h"

#include "engine/checkpoints.h"
#include "formats/common/confinement.h"
#include "generate/options.h"
#include "text/token_list.h"

namespace tamis {
namespace {

namespace fs = std::filesystem;

template <typename Value>
std::optional<Value> tokenizer_entry(const Json& metadata, const std::string& name) {
  const auto entry = metadata.find("tokenizer.ggml." + name);
  if (entry == metadata.end()) return std::nullopt;
  try {
    return entry->get<Value>();
  } catch (const Json::exception&) {
    fail("tokenizer.ggml.{} has the wrong type", name);
  }
}

TokenList token_list_of(const Json& metadata) {
  TokenList list;
  const auto read = [&]<typename Value>(const char* name, Value& value) {
    value = tokenizer_entry<Value>(metadata, name).value_or(value);
  };
  read("model", list.model);
  read("pre", list.pre);
  read("tokens", list.tokens);
  read("token_type", list.types);
  read("scores", list.scores);
  read("merges", list.merges);
  list.first_id = tokenizer_entry<int64_t>(metadata, "bos_token_id");
  list.last_id = tokenizer_entry<int64_t>(metadata, "eos_token_id");
  list.adds_first = tokenizer_entry<bool>(metadata, "add_bos_token");
  list.adds_last = tokenizer_entry<bool>(metadata, "add_eos_token");
  list.adds_space_prefix = tokenizer_entry<bool>(metadata, "add_space_prefix");
  return list;
}

void end_at(std::string_view token, const Vocabulary& vocabulary, Conventions& conventions) {
  for (const int32_t id : vocabulary.special_ids()) {
    if (vocabulary.spelling(id) == token) conventions.end_ids.push_back(id);
  }
}

void end_at_usual_tokens(const Vocabulary& vocabulary, Conventions& conventions) {
  for (const char* token :
       {"<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "</s>"}) {
    end_at(token, vocabulary, conventions);
  }
}

void read_metadata(const Json& metadata, const Vocabulary& vocabulary, Conventions& conventions) {
  for (const std::string name : {"bos", "eos"}) {
    const auto id = tokenizer_entry<int64_t>(metadata, name + "_token_id");
    if (id >= 0 && id < vocabulary.size()) {
      conventions.named_tokens[name + "_token"] = vocabulary.spelling(static_cast<int32_t>(*id));
    }
  }
  if (const auto entry = metadata.find("tokenizer.chat_template");
      entry != metadata.end() && entry->is_string()) {
    conventions.chat_template = *entry;
  }
  // The file has room for one end, where `generation_config.json` listed several.
  end_at_usual_tokens(vocabulary, conventions);
}

void read_tokenizer_config(const Json& config, Conventions& conventions) {
  for (const char* name : {"bos_token", "eos_token", "unk_token", "pad_token"}) {
    const Json token = config.value(name, Json());
    if (token.is_null()) continue;
    conventions.named_tokens[name] = token.is_object() ? token.at("content") : token;
  }
  const Json templates = config.value("chat_template", Json());
  for (const Json& entry : templates) {
    if (entry.is_string()) {
      conventions.chat_template = entry;
    } else if (entry.at("name") == "default") {
      conventions.chat_template = entry.at("template");
    }
  }
}

void read_generation_config(const Json& config, Conventions& conventions) {
  const bool samples = config.value("do_sample", Json()) == true;
  GenerateOptions options;
  constexpr std::string_view names[] = {"repetition_penalty", "temperature", "top_k", "top_p",
                                        "min_p"};
  const auto used = std::span(names).first(samples ? std::size(names) : 1);
  for (const Setting& setting : generation_settings(options)) {
    const Json value = config.value(setting.name, Json());
    if (value.is_null() || std::ranges::count(used, setting.name) == 0) continue;
    with_context(setting.name, [&] { setting.set(value.dump()); });
  }
  conventions.sampling = options.laid_over({.temperature = samples ? 1.0F : 0.0F});
}

}  // namespace

Codec read_codec(const fs::path& model, const DecoderFacts& facts,
                 const std::optional<fs::path>& cache_directory) {
  const bool is_listed = facts.metadata.contains("tokenizer.ggml.tokens");
  const fs::path list = is_directory(model) ? model / gguf_companion : model;
  const fs::path source = is_listed ? list : formats::file_in(facts.folder, "tokenizer.json");
  const auto read_list = [&] {
    return with_context(source.native(),
                        [&] { return read_token_list(token_list_of(facts.metadata)); });
  };
  Vocabulary vocabulary = is_listed ? Vocabulary(source, cache_directory, read_list)
                                    : Vocabulary(source, cache_directory);
  return with_context(source.native(), [&] { return Codec(std::move(vocabulary)); });
}

Conventions read_conventions(const DecoderFacts& facts, const Vocabulary& vocabulary) {
  Conventions conventions = {.end_ids = facts.end_ids};
  const auto read_config = [&](const char* name, const auto& reader) {
    if (!fs::exists(facts.folder / name)) return;
    read_json_file(formats::file_in(facts.folder, name),
                   [&](const Json& config) { reader(config, conventions); });
  };
  if (facts.metadata.contains("tokenizer.ggml.tokens")) {
    read_metadata(facts.metadata, vocabulary, conventions);
  } else {
    read_config("special_tokens_map.json", read_tokenizer_config);
    read_config("tokenizer_config.json", read_tokenizer_config);
    read_config("generation_config.json", read_generation_config);
    if (const fs::path path = formats::file_in(facts.folder, "chat_template.jinja");
        fs::exists(path)) {
      conventions.chat_template = MappedFile(path).text();
    }
  }
  if (const auto end = conventions.named_tokens.find("eos_token");
      end != conventions.named_tokens.end()) {
    end_at(end->second, vocabulary, conventions);
  }
  // An export may come with nothing but its tokenizer.
  if (conventions.end_ids.empty()) end_at_usual_tokens(vocabulary, conventions);
  return conventions;
}

}  // namespace tamis
