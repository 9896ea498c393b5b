#include "generate/generation.h"

#include <random>

#include "generate/reply_writer.h"

namespace tamis {
namespace {

constexpr int64_t longest_draft = 23;
/// What a row adds to a pass that has one, as a share of its time. Measured on SmolLM2-360M.
constexpr double lone_row_cost = 0.1;

uint64_t fresh_seed() {
  std::random_device device;
  return uint64_t{device()} << 32 | device();
}

}  // namespace

const char* name_of(Completion::End end) {
  return end == Completion::End::stop ? "stop" : end == Completion::End::length ? "length" : "";
}

/// The sequence holds a start of the ids, and never the last.
struct Generation::Text {
  Text(Completion& its_completion, Prompt prompt, int64_t its_longest, uint64_t its_seed,
       ReplyWriter its_writer)
      : completion(its_completion),
        ids(std::move(prompt.ids)),
        longest(its_longest),
        seed(its_seed),
        writer(std::move(its_writer)),
        sequence(prompt.sequences != nullptr ? prompt.sequences->model : own.model),
        draft_sequence(prompt.sequences != nullptr ? prompt.sequences->draft : own.draft) {}

  History history() const { return {ids, static_cast<size_t>(completion.prompt_tokens)}; }

  Completion& completion;
  std::vector<int32_t> ids;
  int64_t longest;
  uint64_t seed;
  ReplyWriter writer;
  Sequences own;
  DecoderSequence& sequence;
  DecoderSequence& draft_sequence;
  std::unique_ptr<Drafter> drafter;
  Draft draft;
  std::vector<int32_t> pushed;
  std::vector<float> logits;
};

Generation::Generation(const LanguageModel& model, std::vector<Prompt> prompts,
                       GenerateOptions options, PromptMemory* memory)
    : model_(model),
      prompts_(std::move(prompts)),
      options_(std::move(options)),
      memory_(memory),
      draft_kind_(options_.draft.value_or(model.draft_kind())),
      seed_(options_.seed ? *options_.seed : fresh_seed()),
      sampler_(options_.laid_over(model.conventions().sampling)) {
  require(draft_kind_ != DraftKind::model || model.draft_model(), "no draft model was loaded");
  for (const Prompt& prompt : prompts_) {
    model.check_prompt(prompt.ids);
    completions_.push_back({.prompt_tokens = std::ssize(prompt.ids)});
  }
}

Generation::~Generation() { model_.texts_under_way_ -= std::ssize(texts_); }

void Generation::finish(const CancelCheck& is_cancelled) {
  while (!is_done()) step(is_cancelled);
}

void Generation::step(const CancelCheck& is_cancelled) {
  if (is_cancelled && is_cancelled()) throw Cancelled();
  if (started_ == 0 && prompts_.size() > 1) read_shared_start(is_cancelled);
  while (started_ < prompts_.size() && std::ssize(texts_) < options_.most_sequences) {
    start(started_++);
  }
  draft(is_cancelled);

  std::vector<DecoderPush> pushes;
  for (Text& text : texts_) {
    text.sequence.truncate(std::min<int64_t>(text.sequence.size(), std::ssize(text.ids) - 1));
    text.pushed.assign(text.ids.begin() + text.sequence.size(), text.ids.end());
    text.pushed.insert(text.pushed.end(), text.draft.ids.begin(), text.draft.ids.end());
    pushes.push_back({&text.sequence, text.pushed, 1 + std::ssize(text.draft.ids), &text.logits});
  }
  model_.decoder().push(pushes, is_cancelled);

  for (Text& text : texts_) advance(text);
  model_.texts_under_way_ -= std::erase_if(
      texts_, [](const Text& text) { return text.completion.end != Completion::End::not_yet; });
}

/// What all the prompts begin with is computed once.
void Generation::read_shared_start(const CancelCheck& is_cancelled) {
  std::span<const int32_t> ids = prompts_[0].ids;
  for (const Prompt& prompt : prompts_) {
    ids = ids.first(std::min<int64_t>(common_length(ids, prompt.ids), std::ssize(prompt.ids) - 1));
  }
  shared_start_ = memory_ != nullptr ? memory_->model.find(ids) : DecoderSequence();
  reused_start_ = shared_start_.size();
  const DecoderPush push = {&shared_start_, ids.subspan(reused_start_), 0};
  if (!push.ids.empty()) model_.decoder().push({&push, 1}, is_cancelled);
}

void Generation::start(size_t index) {
  Prompt& prompt = prompts_[index];
  const int64_t longest =
      std::min(std::ssize(prompt.ids) + options_.max_tokens, model_.context_length());
  const bool strips = prompt.ends_text && model_.codec().vocabulary().traits().strips_first_space;
  Text& text =
      texts_.emplace_back(completions_[index], std::move(prompt), longest,
                          seed_for_text(seed_, index), ReplyWriter(options_.stops, strips));
  ++model_.texts_under_way_;

  const auto known = std::span(text.ids).first(text.ids.size() - 1);
  if (memory_ != nullptr) text.sequence = memory_->model.find(known);
  text.sequence.truncate(common_length(text.sequence.ids(), known));
  text.completion.reused_tokens = text.sequence.size();
  if (shared_start_.size() >= text.sequence.size()) {
    text.sequence = shared_start_;
    text.completion.reused_tokens = reused_start_;
  }
  if (draft_kind_ == DraftKind::ngram) text.drafter = make_ngram_drafter();
  if (draft_kind_ == DraftKind::model) {
    if (memory_ != nullptr) text.draft_sequence = memory_->draft.find(known);
    text.drafter =
        make_model_drafter(*model_.draft_model(), text.draft_sequence, sampler_, text.seed);
  }
}

void Generation::draft(const CancelCheck& is_cancelled) {
  // In company a row takes others' time. But a draft model's sampled text depends on the lengths of
  // its drafts, and so they may not depend on the company.
  const auto company =
      static_cast<double>(draft_kind_ == DraftKind::model ? 1 : model_.texts_under_way_.load());
  const double row_cost = lone_row_cost * company / (1 + lone_row_cost * (company - 1));
  std::vector<Text*> drafting;
  for (Text& text : texts_) {
    text.draft = {};
    // The first token should not wait for a drafter to read the prompt.
    if (!text.drafter || text.completion.ids.empty()) continue;
    const int64_t room = text.longest - std::ssize(text.ids) - 1;
    text.drafter->begin(text.history(), std::min(room, longest_draft), row_cost, text.draft);
    drafting.push_back(&text);
  }
  for (std::vector<DecoderPush> pushes;; pushes.clear()) {
    for (Text* text : drafting) {
      if (const auto push = text->drafter->resume(text->draft)) pushes.push_back(*push);
    }
    if (pushes.empty()) return;
    model_.draft_model()->decoder->push(pushes, is_cancelled);
  }
}

// To choose afresh, and go on if that is the guess, is rejection sampling of a guess that was sure.
void Generation::advance(Text& text) {
  Completion& completion = text.completion;
  const bool is_first = completion.ids.empty();
  const auto& [guesses, sources] = text.draft;
  const size_t width = model_.decoder().facts().vocabulary_size;
  completion.drafted_tokens += std::ssize(guesses);
  for (size_t row = 0; completion.end == Completion::End::not_yet; ++row) {
    const auto logits = std::span(text.logits).subspan(row * width, width);
    const int32_t id = row < sources.size() ? sampler_.judge(logits, text.history(), text.seed,
                                                             guesses[row], sources[row])
                                            : sampler_.choose(logits, text.history(), text.seed);
    add_token(text, id, logits);
    if (row == guesses.size() || id != guesses[row]) break;
    ++completion.accepted_tokens;
  }
  if (is_first || completion.end != Completion::End::not_yet) remember(text);
}

void Generation::add_token(Text& text, int32_t id, std::span<const float> logits) {
  Completion& completion = text.completion;
  if (!options_.ignores_end && std::ranges::count(model_.conventions().end_ids, id) > 0) {
    text.writer.finish(completion.text);
    completion.end = Completion::End::stop;
    return;
  }
  text.ids.push_back(id);
  completion.ids.push_back(id);
  if (options_.log_probabilities) {
    completion.log_probabilities.push_back(
        sampler_.log_probabilities(logits, id, *options_.log_probabilities));
  }
  if (text.writer.push(model_.codec().bytes_of(id), completion.text)) {
    completion.end = Completion::End::stop;
  } else if (std::ssize(text.ids) == text.longest) {
    const bool stops = text.writer.finish(completion.text);
    completion.end = stops ? Completion::End::stop : Completion::End::length;
  }
}

void Generation::remember(Text& text) {
  if (memory_ == nullptr) return;
  text.sequence.truncate(common_length(text.sequence.ids(), text.ids));
  memory_->model.keep(text.sequence);
  text.draft_sequence.truncate(common_length(text.draft_sequence.ids(), text.ids));
  memory_->draft.keep(text.draft_sequence);
}

}  // namespace tamis
