#include "engine/decoder/decoder.h"

#include <atomic>

#include "engine/decoder/runner.h"
#include "engine/decoder/source.h"
#include "kernels/instruction_sets.h"
#include "ops/selection.h"

namespace tamis {
namespace {

/// Of a table, a pass reads only a few rows.
int64_t weight_bytes_of(const Graph& graph) {
  int64_t bytes = 0;
  for (const Node& node : graph.nodes()) {
    if (node.as<ops::Gather>() != nullptr) continue;
    for (const Fact* input : graph.facts(node.inputs))
      bytes += input != nullptr && input->constant ? input->constant->byte_count() : 0;
  }
  return bytes;
}

}  // namespace

int64_t DecoderSequence::byte_count() const {
  int64_t bytes = 0;
  for (const auto& page : memory_.state.pages) bytes += static_cast<int64_t>(page->size());
  for (const Tensor& past : memory_.past) bytes += past.byte_count();
  return bytes;
}

void DecoderSequence::truncate(int64_t size) {
  memory_.state.truncate(size);
  ids_.resize(size);
  if (size == 0) memory_.past.clear();
}

Decoder::Decoder(std::string_view name, const DecoderOptions& options, const Progress& progress) {
  static std::atomic<uint64_t> count = 0;
  serial_ = ++count;
  const std::filesystem::path path = locate_decoder(name, progress);
  DecoderSource source(path, options.bits);
  facts_ = std::move(source.facts);
  for (const auto& file : source.files) files_.push_back(std::make_shared<const MappedFile>(file));

  BatchOptions batch = options.batch;
  if (batch.most_tokens == 0) batch.most_tokens = 512;
  const CompiledModel compiled = compile(source.model, options.compile, progress);
  runner_ = with_context(path.native(), [&] {
    return source.is_exported ? exported_runner(compiled, batch)
                              : scheduled_runner(compiled, batch);
  });
  facts_.bytes_per_token = runner_->bytes_per_token;
  facts_.weight_bytes = weight_bytes_of(compiled.plan->graph);
  const std::string& cap = options.compile.instruction_set;
  runner_->arithmetic = fmt::format(
      "{} {} {}{}", (cap.empty() ? kernels::best_kernels() : kernels::best_kernels(cap)).name,
      name_of(options.compile.precision), options.bits, options.compile.bf16 ? " bf16" : "");
  if (compiled.plan->device) runner_->arithmetic += " on " + compiled.plan->device->name();
}

Decoder::~Decoder() = default;

void Decoder::check(const DecoderSequence& sequence, std::span<const int32_t> ids) const {
  require(sequence.size() == 0 || sequence.decoder_ == serial_,
          "the sequence belongs to another model");
  require(std::ssize(ids) <= facts_.context_length - sequence.size(),
          "{} tokens are more than the model's context of {}", sequence.size() + std::ssize(ids),
          facts_.context_length);
  require(
      std::ranges::all_of(ids, [&](int32_t id) { return id >= 0 && id < facts_.vocabulary_size; }),
      "a token id lies outside the model's vocabulary of {}", facts_.vocabulary_size);
}

void Decoder::push(std::span<const DecoderPush> pushes, const CancelCheck& is_cancelled) const {
  std::vector<DecoderRunner::Job> jobs;
  std::vector<const DecoderSequence*> sequences;
  for (const DecoderPush& push : pushes) {
    check(*push.sequence, push.ids);
    require(push.wanted >= 0 && push.wanted <= std::ssize(push.ids) &&
                (push.wanted == 0 || push.logits != nullptr),
            "cannot give the logits of {} of {} tokens", push.wanted, push.ids.size());
    jobs.push_back({push.sequence->memory_, push});
    sequences.push_back(push.sequence);
  }
  std::ranges::sort(sequences);
  require(std::ranges::adjacent_find(sequences) == sequences.end(), "a sequence is pushed twice");

  try {
    runner_->run(jobs, is_cancelled);
  } catch (...) {
    for (const auto& [memory, push] : jobs)
      push.sequence->truncate(std::min(memory.state.position, push.sequence->size()));
    throw;
  }
  for (const DecoderPush& push : pushes) {
    // The ids may be the sequence's own.
    const std::vector<int32_t> ids(push.ids.begin(), push.ids.end());
    push.sequence->ids_.insert(push.sequence->ids_.end(), ids.begin(), ids.end());
    push.sequence->decoder_ = serial_;
  }
}

}  // namespace tamis
