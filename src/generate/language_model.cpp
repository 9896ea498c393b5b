#include "generate/language_model.h"

#include "text/utf8.h"

namespace tamis {
namespace {

DecoderOptions with_own_threads(DecoderOptions options) {
  options.compile.pool = std::make_shared<ThreadPool>(options.compile.threads);
  return options;
}

}  // namespace

LanguageModel::LanguageModel(const LanguageModelOptions& options, const Progress& progress)
    : LanguageModel(options, progress, locate_decoder(options.model, progress),
                    with_own_threads(options.decoder)) {}

LanguageModel::LanguageModel(const LanguageModelOptions& options, const Progress& progress,
                             const std::filesystem::path& path, const DecoderOptions& shared)
    : decoder_(path.native(), shared, progress),
      codec_(read_codec(path, decoder_.facts(), shared.compile.cache_directory)),
      conventions_(read_conventions(decoder_.facts(), codec_.vocabulary())),
      draft_kind_(options.draft == "none"    ? DraftKind::none
                  : options.draft == "ngram" ? DraftKind::ngram
                                             : DraftKind::model) {
  try {
    if (!conventions_.chat_template.empty()) {
      chat_template_.emplace(conventions_.chat_template, conventions_.named_tokens);
    }
  } catch (const Error& error) {
    lack_of_template_ = error.what();  // It can still continue a text.
  }
  if (draft_kind_ == DraftKind::model) {
    with_context("the draft model", [&] { load_draft_model(options.draft, shared, progress); });
  }
}

void LanguageModel::load_draft_model(std::string_view name, DecoderOptions options,
                                     const Progress& progress) {
  const std::filesystem::path path = locate_decoder(name, progress);
  options.batch.on_pass = nullptr;
  const DecoderFacts& facts = draft_decoder_.emplace(path.native(), options, progress).facts();
  const Codec codec = read_codec(path, facts, options.compile.cache_directory);
  // Relatives differ in their special tokens, and in padding.
  const int64_t shared = std::min(facts.vocabulary_size, decoder_.facts().vocabulary_size);
  for (int32_t id = 0; id < shared; ++id) {
    const std::string_view own = codec_.bytes_of(id);
    const std::string_view its = codec.bytes_of(id);
    require(own == its || own.empty() || its.empty(),
            "its tokens are not the model's: id {} differs", id);
  }
  draft_model_ = {&*draft_decoder_,
                  static_cast<double>(facts.weight_bytes) /
                      static_cast<double>(std::max<int64_t>(decoder_.facts().weight_bytes, 1)),
                  shared};
}

/// Spares tokenizing a text that cannot fit.
void LanguageModel::check_bytes(size_t count) const {
  if (std::cmp_less_equal(count / codec_.longest_token(), context_length())) return;
  throw ContextError(fmt::format("the prompt has {} bytes, and the model's context holds {} tokens",
                                 count, context_length()));
}

std::vector<int32_t> LanguageModel::encode(std::string_view text, bool has_special_tokens,
                                           bool continues) const {
  if (!is_utf8(text)) throw PromptError("the text is not UTF-8");
  std::vector<int32_t> ids = codec_.encode({text, !has_special_tokens}, continues);
  if (continues) return ids;
  const Vocabulary& vocabulary = codec_.vocabulary();
  ids.insert(ids.begin(), vocabulary.leading_ids().begin(), vocabulary.leading_ids().end());
  ids.insert(ids.end(), vocabulary.trailing_ids().begin(), vocabulary.trailing_ids().end());
  return ids;
}

Prompt LanguageModel::text_prompt(std::string_view text, bool has_special_tokens) const {
  check_bytes(text.size());
  return {encode(text, has_special_tokens), text.empty()};
}

Prompt LanguageModel::chat_prompt(std::span<const ChatMessage> messages,
                                  std::optional<bool> thinks) const {
  check_chat_template();
  size_t bytes = 0;
  for (const ChatMessage& message : messages) bytes += message.content.size() + message.name.size();
  check_bytes(bytes);
  if (std::ssize(messages) > context_length()) {
    throw ContextError(fmt::format("there are {} messages, and the model's context holds {} tokens",
                                   messages.size(), context_length()));
  }
  const MarkedText text = chat_template_->apply(messages, thinks);
  check_bytes(text.size());
  return {codec_.encode(text), true};
}

void LanguageModel::check_chat_template() const {
  if (!chat_template_) throw PromptError(lack_of_template_);
}

void LanguageModel::check_prompt(std::span<const int32_t> ids) const {
  if (ids.empty()) throw PromptError("the prompt is empty");
  if (std::ssize(ids) >= context_length()) {
    throw ContextError(
        fmt::format("the prompt has {} tokens, and the model's context holds {} with the reply",
                    ids.size(), context_length()));
  }
  const int64_t size = decoder_.facts().vocabulary_size;
  if (std::ranges::any_of(ids, [&](int32_t id) { return id < 0 || id >= size; })) {
    throw PromptError(fmt::format("the prompt has a token that is none of the model's {}", size));
  }
}

}  // namespace tamis
