#include "text/tokenizer_json.h"

#include <simdjson.h>

#include <algorithm>
#include <optional>

#include "base/byte_order_mark.h"
#include "base/error.h"
#include "base/mapped_file.h"

namespace tamis {
namespace {

using SpacePrefix = TokenizerTraits::SpacePrefix;
using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;

/// A null counts as absent.
template <typename Value = element>
std::optional<Value> find(element parent, std::string_view key) {
  element member;
  if (object(parent)[key].get(member) != simdjson::SUCCESS || member.is_null()) return std::nullopt;
  Value value;
  if constexpr (std::is_same_v<Value, element>) {
    value = member;
  } else {
    require(member.get(value) == simdjson::SUCCESS, "{} has the wrong type", key);
  }
  return value;
}

template <typename Value = element>
Value get(element parent, std::string_view key) {
  const auto value = find<Value>(parent, key);
  require(value.has_value(), "{} is missing", key);
  return *value;
}

std::string_view type_of(element component) { return get<std::string_view>(component, "type"); }

void refuse_flag(element parent, std::string_view key) {
  require(find<bool>(parent, key) != true, "{} is not supported", key);
}

/// Names from the file are escaped, so that a message stays one line.
void expect_name(std::string_view kind, std::string_view name, std::string_view supported) {
  require(name == supported, "the {} {:?} is not supported", kind, name);
}

/// The steps of a stage, which is absent, one step, or a `Sequence` that lists them under `key`.
std::vector<element> steps_of(std::optional<element> stage, std::string_view key) {
  if (!stage) return {};
  if (type_of(*stage) != "Sequence") return {*stage};
  std::vector<element> steps;
  for (const element step : get<array>(*stage, key)) {
    std::ranges::copy(steps_of(step, key), std::back_inserter(steps));
  }
  return steps;
}

bool replaces(element step, std::string_view from, std::string_view to) {
  return type_of(step) == "Replace" && get<std::string_view>(step, "content") == to &&
         find<std::string_view>(get(step, "pattern"), "String") == from;
}

void read_normalizer(element step, TokenizerTraits& traits) {
  if (replaces(step, " ", space_mark)) {
    traits.merges_characters = true;
  } else if (type_of(step) == "Prepend" && get<std::string_view>(step, "prepend") == space_mark) {
    traits.space_prefix = SpacePrefix::each;
    traits.prefixes_spaces = true;
  } else {
    expect_name("normalizer", type_of(step), "NFC");
    traits.composes = true;
  }
}

SpacePrefix prefix_of_metaspace(element step) {
  expect_name("Metaspace replacement", get<std::string_view>(step, "replacement"), space_mark);
  const auto scheme = find<std::string_view>(step, "prepend_scheme").value_or("always");
  if (scheme == "never" || find<bool>(step, "add_prefix_space") == false) return SpacePrefix::never;
  if (scheme == "first") return SpacePrefix::first;
  expect_name("prepend_scheme", scheme, "always");
  return SpacePrefix::each;
}

void read_pre_tokenizers(const std::vector<element>& steps, TokenizerFile& file) {
  bool is_byte_level = false;
  for (const element step : steps) {
    const std::string_view type = type_of(step);
    require(!is_byte_level, "the pre_tokenizer {:?} is not supported after ByteLevel", type);
    if (type == "Metaspace") {
      require(steps.size() == 1, "Metaspace is not supported with other pre_tokenizers");
      const SpacePrefix prefix = prefix_of_metaspace(step);
      if (!file.traits.prefixes_spaces) file.traits.space_prefix = prefix;
      file.traits.merges_characters = true;
      if (find<bool>(step, "split").value_or(true)) file.patterns.emplace_back(" [^ ]*");
    } else if (type == "ByteLevel") {
      is_byte_level = true;
      refuse_flag(step, "add_prefix_space");
      if (find<bool>(step, "use_regex") != false) file.patterns.emplace_back(byte_level_pattern);
    } else if (type == "Digits") {
      file.patterns.emplace_back(get<bool>(step, "individual_digits") ? R"(\p{N})" : R"(\p{N}+)");
    } else {
      expect_name("pre_tokenizer", type, "Split");
      expect_name("Split behavior", get<std::string_view>(step, "behavior"), "Isolated");
      refuse_flag(step, "invert");
      file.patterns.emplace_back(get<std::string_view>(get(step, "pattern"), "Regex"));
    }
  }
  const bool marks_spaces = file.traits.merges_characters || file.traits.prefixes_spaces;
  require(is_byte_level ? !marks_spaces : file.traits.merges_characters,
          "only a tokenizer that is either ByteLevel or writes spaces as {} is supported",
          space_mark);
  require(is_byte_level || steps.empty() || type_of(steps[0]) == "Metaspace",
          "only Metaspace is supported as the pre_tokenizer of spaces written as {}", space_mark);
}

void read_post_processor(element step, TokenizerFile& file) {
  if (type_of(step) == "ByteLevel") return;  // It only moves offsets.
  expect_name("post_processor", type_of(step), "TemplateProcessing");
  std::vector<int32_t> leading;
  std::vector<int32_t>* ids = &leading;
  for (const element part : get<array>(step, "single")) {
    const auto token = find(part, "SpecialToken");
    if (!token) {
      ids = &file.trailing_ids;
      continue;
    }
    const element entry = get(get(step, "special_tokens"), get<std::string_view>(*token, "id"));
    for (const int64_t id : get<array>(entry, "ids")) {
      require(id >= 0 && id < std::ssize(file.spellings), "the post_processor adds no token: {}",
              id);
      ids->push_back(id);
    }
  }
  file.leading_ids.insert(file.leading_ids.begin(), leading.begin(), leading.end());
}

/// Decoding joins the tokens' bytes. Apart from stripping a space, steps may only spell that out.
void read_decoder(element step, TokenizerTraits& traits) {
  const std::string_view type = type_of(step);
  if (!traits.merges_characters) {
    expect_name("decoder", type, "ByteLevel");
  } else if (type == "Metaspace") {
    traits.strips_first_space = prefix_of_metaspace(step) != SpacePrefix::never;
  } else if (type == "Strip") {
    require(get<std::string_view>(step, "content") == " " && get<int64_t>(step, "start") <= 1 &&
                get<int64_t>(step, "stop") == 0,
            "only a Strip of one leading space is supported");
    traits.strips_first_space = get<int64_t>(step, "start") == 1;
  } else if (type != "Fuse" && !replaces(step, space_mark, " ")) {
    expect_name("decoder", type, "ByteFallback");
  }
}

void check_model(element model) {
  expect_name("model", type_of(model), "BPE");
  require(find<double>(model, "dropout").value_or(0) == 0, "dropout is not supported");
  for (const std::string_view key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    require(find<std::string_view>(model, key).value_or("").empty(), "{} is not supported", key);
  }
}

void read_model(element model, TokenizerFile& file) {
  check_model(model);
  file.keeps_whole_pieces = find<bool>(model, "ignore_merges").value_or(false);
  TokenNames names;
  for (const auto [name, id] : get<object>(model, "vocab")) {
    file.define_ordinary_token(id, name);
    names.add(name, int64_t{id});
  }
  for (const element merge : get<array>(model, "merges")) {
    if (merge.is_array()) {
      names.add_merge(merge.at(0), merge.at(1), file);
    } else {
      names.add_merge(merge, file);
    }
  }
  const bool has_all_bytes = std::ranges::count(file.byte_ids, -1) == 0;
  if (file.traits.merges_characters) {
    require(find<bool>(model, "byte_fallback") == true && has_all_bytes,
            "a model without byte_fallback for every byte is not supported");
  } else {
    require(has_all_bytes || !find(model, "unk_token"), "unk_token is not supported");
  }
}

void read_added_token(element token, TokenizerFile& file) {
  for (const std::string_view key : {"single_word", "lstrip", "rstrip"}) refuse_flag(token, key);
  // Such a token would be looked for with a space in front.
  if (file.traits.prefixes_spaces) refuse_flag(token, "normalized");
  const auto id = get<int64_t>(token, "id");
  file.define_token(id, std::string(get<std::string_view>(token, "content")));
  (get<bool>(token, "special") ? file.special_ids : file.added_ids).push_back(id);
}

// `truncation` and `padding` only record how some batch was once shaped.
TokenizerFile read_root(element root) {
  TokenizerFile file;
  const auto steps = [&](std::string_view stage, std::string_view key) {
    return steps_of(find(root, stage), key);
  };
  for (const element step : steps("normalizer", "normalizers")) read_normalizer(step, file.traits);
  read_pre_tokenizers(steps("pre_tokenizer", "pretokenizers"), file);
  read_model(get(root, "model"), file);
  if (const auto tokens = find<array>(root, "added_tokens")) {
    for (const element token : *tokens) read_added_token(token, file);
  }
  for (const element step : steps("post_processor", "processors")) read_post_processor(step, file);
  for (const element step : steps("decoder", "decoders")) read_decoder(step, file.traits);
  return file;
}

}  // namespace

TokenizerFile read_tokenizer_json(const std::filesystem::path& path) {
  const MappedFile file(path);
  return with_context(path.native(), [&] {
    const std::string_view text = without_byte_order_mark(file.text());
    require(!text.empty(), "the file is empty");
    try {
      simdjson::dom::parser parser;
      return read_root(parser.parse(text.data(), text.size()));
    } catch (const simdjson::simdjson_error& error) {
      fail("the file is damaged: {}", error.what());
    }
  });
}

}  // namespace tamis
