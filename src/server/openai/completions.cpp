#include "server/openai/completions.h"

#include <ctime>

namespace tamis::server::openai {

Completions::Completions(std::string name, const LanguageModelOptions& options,
                         const Limits& limits, const Progress& progress)
    : name_(std::move(name)),
      loaded_at_(std::time(nullptr)),
      most_sequences_(limits.most_sequences),
      model_(options, progress) {
  while (memories_.size() < limits.clients) {
    memories_.emplace_back(limits.cache_bytes / limits.clients, model_.draft_model().has_value());
  }
  // Pages the weights in.
  Generation(model_, {{{0}}}, {.max_tokens = 2, .ignores_end = true}).finish();
}

Response Completions::answer(const Call& call, bool is_chat, FunctionRef<void(int64_t)> take_room) {
  Request request(call.body, is_chat, model_);
  request.options.most_sequences = most_sequences_;
  take_room(std::min<int64_t>(std::ssize(request.prompts), most_sequences_));
  Generation generation(model_, std::move(request.prompts), request.options,
                        memories_.empty() ? nullptr : &memories_[call.client]);
  const auto count = [&] {
    const std::lock_guard lock(mutex_);
    for (size_t index = 0; index < generation.completions().size(); ++index) {
      counts_.add(generation.completions()[index], index % request.choices == 0);
    }
  };
  Response response;
  try {
    response = run(call, request, generation);
  } catch (...) {
    count();
    throw;
  }
  count();
  if (request.streams) call.exchange.end_stream();
  return response;
}

Response Completions::run(const Call& call, const Request& request, Generation& generation) const {
  Exchange& exchange = call.exchange;
  const CancelCheck& has_hung_up = call.task.scan.is_cancelled;
  Reply reply(request, model_, name_);
  if (!request.streams) {
    generation.finish(has_hung_up);
    return {.body = reply.whole(generation.completions())};
  }
  while (!generation.is_done()) {
    generation.step(has_hung_up);
    // Only now, so that a failure with the prompt gets its proper status.
    if (!exchange.is_streaming()) {
      exchange.begin_stream(
          {.content_type = "text/event-stream", .headers = {{"X-Accel-Buffering", "no"}}});
    }
    exchange.write(reply.events(generation.completions()));
    if (!call.may_hold(std::ssize(call.body) + exchange.unsent_bytes())) exchange.flush();
  }
  exchange.write(reply.last_events(generation.completions()));
  return {};
}

Json Completions::description() const {
  return {{"id", name_},
          {"object", "model"},
          {"created", loaded_at_},
          {"owned_by", "tamis"},
          {"max_model_len", model_.context_length()}};
}

TokenCounts Completions::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace tamis::server::openai
