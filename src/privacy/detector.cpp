#include "privacy/detector.h"

#include <algorithm>

#include "engine/saving.h"
#include "formats/common/confinement.h"

namespace tamis {
namespace {

namespace fs = std::filesystem;

TransitionBiases biases_for(const DetectorOptions& options, const fs::path& directory,
                            const Model& model) {
  if (options.calibration) return read_calibration(*options.calibration);
  const fs::path own =
      formats::file_in(companion_folder(directory, model, options.engine.cache_directory),
                       "viterbi_calibration.json");
  return fs::exists(fs::symlink_status(own)) ? read_calibration(own) : TransitionBiases{};
}

Tokenizer tokenizer_for(const DetectorOptions& options, const Progress& progress,
                        const fs::path& directory, const Model& model) {
  const fs::path path = locate_tokenizer(
      companion_folder(directory, model, options.engine.cache_directory), progress);
  Tokenizer tokenizer(path, options.engine.cache_directory);
  // Otherwise one text could fail the pass that it shares with others.
  require(tokenizer.vocabulary_size() <= model.vocabulary_size,
          "{} has {} tokens, but the model knows only {}", path.native(),
          tokenizer.vocabulary_size(), model.vocabulary_size);
  return tokenizer;
}

Scheduler scheduler_for(const DetectorOptions& options, const Progress& progress,
                        const Model& model) {
  const CompiledModel compiled = compile(model, options.engine, progress);
  // Every pass streams all the experts' weights, so it should give each many rows.
  BatchOptions batch = options.batch;
  constexpr int most = 16384;
  if (batch.most_tokens == 0)
    batch.most_tokens =
        compiled.plan->device ? most : std::clamp(256 * compiled.pool->size(), 4096, most);
  return {compiled.start_session(), std::move(batch)};
}

}  // namespace

Detector::Detector(const DetectorOptions& options, const Progress& progress)
    : Detector(options, progress, locate_model(options.model, progress)) {}

Detector::Detector(const DetectorOptions& options, const Progress& progress,
                   const fs::path& directory)
    : Detector(options, progress, directory, load_model(directory)) {}

Detector::Detector(const DetectorOptions& options, const Progress& progress,
                   const fs::path& directory, const Model& model)
    : labels_(with_context(directory.native(), [&] { return LabelSet(model.class_names); })),
      decode_mode_(options.decode_mode),
      biases_(biases_for(options, directory, model)),
      trims_whitespace_(options.trims_whitespace),
      window_tokens_(options.window_tokens > 0 ? options.window_tokens : INT64_MAX),
      tokenizer_(tokenizer_for(options, progress, directory, model)),
      scheduler_(scheduler_for(options, progress, model)) {}

Scan::Scan(const Detector& detector, Scheduler::Caller& caller, std::span<const float> class_biases)
    : detector_(detector),
      caller_(caller),
      token_stream_(detector.tokenizer_),
      decoder_(detector.labels_, detector.decode_mode_, detector.biases_, class_biases,
               detector.trims_whitespace_) {}

void Scan::push(std::string_view text) {
  decoder_.add_text(text);
  token_stream_.push(text, tokens_);
  submit_tokens();
}

void Scan::finish() {
  token_stream_.finish(tokens_);
  submit_tokens();
  if (window_room_ > 0) windows_.back().push({}, true);
  finished_ = true;
}

void Scan::submit_tokens() {
  decoder_.add_tokens(tokens_.ranges);
  for (std::span<const int32_t> ids = tokens_.ids; !ids.empty();) {
    if (window_room_ == 0) {
      windows_.emplace_back(caller_);
      window_room_ = detector_.window_tokens_;
    }
    const int64_t count = std::min<int64_t>(window_room_, std::ssize(ids));
    window_room_ -= count;
    windows_.back().push(ids.first(count), window_room_ == 0);
    ids = ids.subspan(count);
  }
  tokens_.clear();
}

bool Scan::is_pending() const {
  return std::ranges::any_of(windows_, &Scheduler::Sequence::is_pending);
}

SettledText Scan::take(std::vector<float>* logits) {
  while (!windows_.empty()) {
    const bool complete = windows_.front().take(logits_);
    decoder_.add_logits(logits_);
    if (logits != nullptr) logits->insert(logits->end(), logits_.begin(), logits_.end());
    if (!complete) break;
    windows_.pop_front();
  }
  if (finished_ && windows_.empty() && !std::exchange(done_, true)) decoder_.finish();
  return decoder_.take_settled();
}

}  // namespace tamis
