#include <fmt/format.h>

#include <numeric>

#include "engine/decoder/runner.h"

namespace tamis {
namespace {

/// What one input of an exported decoder is fed.
struct Feed {
  enum class Role { ids, mask, positions, has_past, past };

  Role role;
  ElementType type;
  /// Of a past, the shape of the empty one. Otherwise all ones.
  Shape shape;
  /// The axis that counts positions, and the output that continues a past.
  int64_t axis = 0;
  size_t present = 0;
};

Feed feed_for(const Port& input, const Fact& fact) {
  using enum Feed::Role;
  Feed feed = {ids, fact.type, Shape(fact.rank(), 1), fact.rank() - 1};
  if (is_float(fact.type) && fact.rank() >= 3) {
    feed.role = past;
    // Any other open size is taken for the batch's, which comes before.
    feed.axis = 0;
    for (int64_t axis = 0; axis < fact.rank(); ++axis) {
      feed.shape[axis] = fact.shape[axis].constant().value_or(1);
      if (!fact.shape[axis].constant()) feed.axis = axis;
    }
    require(feed.axis > 0 && feed.axis < fact.rank() - 1,
            "it is no language model: input {:?} is no past that grows along one axis, but {}",
            input.name, fact.to_string());
    feed.shape[feed.axis] = 0;
    return feed;
  }
  const auto mentions = [&](const char* word) {
    return input.name.find(word) != std::string::npos;
  };
  if (input.name == "use_cache_branch") {
    feed.role = has_past;
    return feed;
  }
  if (mentions("mask")) feed.role = mask;
  if (mentions("position")) feed.role = positions;
  require((fact.rank() == 1 || fact.rank() == 2) && (feed.role == mask || is_integer(fact.type)),
          "a decoder has no use for the input {:?}, {}", input.name, fact.to_string());
  return feed;
}

/// By name, as Optimum and tract spell it. Failing that, the outputs after the logits continue the
/// pasts in their order.
size_t present_of(const Graph& graph, const std::string& past, size_t number) {
  constexpr std::string_view prefix = "past_key_values";
  const std::string name =
      past.starts_with(prefix) ? "present" + past.substr(prefix.size()) : past + "_concat";
  const auto found = std::ranges::find(graph.outputs(), name, &Port::name);
  const size_t index =
      found != graph.outputs().end() ? found - graph.outputs().begin() : number + 1;
  require(index < graph.outputs().size(), "no output continues the input {:?}", past);
  return index;
}

std::vector<Feed> feeds_of(const Graph& graph) {
  std::vector<Feed> feeds;
  size_t pasts = 0;
  for (const Port& input : graph.inputs()) {
    Feed& feed = feeds.emplace_back(feed_for(input, graph.fact(input.value)));
    if (feed.role == Feed::Role::past) feed.present = present_of(graph, input.name, pasts++);
  }
  require(std::ranges::count(feeds, Feed::Role::ids, &Feed::role) == 1,
          "a decoder has one input of token ids, besides those named as a mask or positions");
  require(pasts > 0, "the model has no inputs for past keys and values: export it with its cache");
  return feeds;
}

Tensor first_positions(const Tensor& past, int64_t axis, int64_t count) {
  if (past.dimension(axis) == count) return past;
  Shape shape = past.shape();
  shape[axis] = count;
  Tensor shorter = Tensor::uninitialized(past.type(), shape);
  const int64_t step = element_count(std::span(shape).subspan(axis + 1));
  for (int64_t run = 0; run < element_count(std::span(shape).first(axis)); ++run)
    shorter.copy_from(past, run * past.dimension(axis) * step, run * count * step, count * step);
  return shorter;
}

class ExportedRunner final : public DecoderRunner {
 public:
  ExportedRunner(const CompiledModel& compiled, int64_t most_tokens)
      : feeds_(feeds_of(compiled.plan->graph)),
        session_(compiled.start_session()),
        most_tokens_(most_tokens) {
    for (Feed feed : feeds_) {
      const Plan& plan = *compiled.plan;
      const bool is_past = feed.role == Feed::Role::past;
      present_values_.push_back(
          is_past ? plan.memory.owners[plan.graph.outputs()[feed.present].value] : absent);
      if (!is_past) continue;
      feed.shape[feed.axis] = 1;
      bytes_per_token += element_count(feed.shape) * size_of(feed.type);
    }
  }

  void run(std::span<const Job> jobs, const CancelCheck& is_cancelled) override {
    for (const auto& [memory, push] : jobs) {
      if (push.logits != nullptr) push.logits->clear();
      for (std::span ids = push.ids; !ids.empty();) {
        const auto chunk = ids.first(std::min<int64_t>(most_tokens_, std::ssize(ids)));
        ids = ids.subspan(chunk.size());
        const int64_t wanted = std::min<int64_t>(push.wanted - std::ssize(ids), std::ssize(chunk));
        advance(memory, chunk, wanted, push.logits, is_cancelled);
      }
    }
  }

 private:
  Tensor input_for(size_t index, const DecoderMemory& memory,
                   std::span<const int32_t> chunk) const {
    using enum Feed::Role;
    const Feed& feed = feeds_[index];
    const int64_t position = memory.state.position;
    if (feed.role == past) {
      return position == 0 ? Tensor::zeros(feed.type, feed.shape)
                           : first_positions(memory.past[index], feed.axis, position);
    }
    if (feed.role == has_past) return Tensor::of<bool>(feed.shape, {position > 0});
    std::vector<int64_t> values(chunk.begin(), chunk.end());
    if (feed.role == mask) values.assign(position + chunk.size(), 1);
    if (feed.role == positions) std::iota(values.begin(), values.end(), position);
    Shape shape = feed.shape;
    shape[feed.axis] = std::ssize(values);
    return Tensor::of(shape, values).converted(feed.type);
  }

  void advance(DecoderMemory& memory, std::span<const int32_t> ids, int64_t wanted,
               std::vector<float>* logits, const CancelCheck& is_cancelled) {
    std::vector<Tensor> inputs;
    inputs.reserve(feeds_.size());
    for (size_t index = 0; index < feeds_.size(); ++index)
      inputs.push_back(input_for(index, memory, ids));
    const int64_t end = memory.state.position + std::ssize(ids);

    std::vector<Tensor> present(feeds_.size());
    for (size_t index = 0; index < feeds_.size(); ++index) {
      if (feeds_[index].role != Feed::Role::past) continue;
      Shape shape = feeds_[index].shape;
      shape[feeds_[index].axis] = end;
      present[index] = Tensor::uninitialized(feeds_[index].type, shape);
    }
    const auto lend = [&](ValueId value, int64_t bytes) {
      const auto index = std::ranges::find(present_values_, value) - present_values_.begin();
      return index < std::ssize(present) && present[index].byte_count() == bytes
                 ? present[index].data()
                 : nullptr;
    };

    const std::lock_guard lock(mutex_);
    session_.run(inputs, {}, is_cancelled, lend);
    for (size_t index = 0; index < feeds_.size(); ++index) {
      if (feeds_[index].role != Feed::Role::past) continue;
      const Tensor& output = session_.output(feeds_[index].present);
      if (output.shape() != present[index].shape() || output.type() != present[index].type())
        fail("output {} is not the past with all the new positions", feeds_[index].present);
      if (output.data() != present[index].data()) present[index].assign(output);
    }
    if (wanted > 0) {
      const Tensor& output = session_.output(0);
      const int64_t width = output.dimension(-1);
      require(output.count() == std::ssize(ids) * width || (wanted == 1 && output.count() == width),
              "the model does not give logits for each token");
      const int64_t rows = output.count() / width;
      const Tensor last =
          output.reshaped({rows, width}).rows(rows - wanted, wanted).converted(ElementType::f32);
      logits->insert(logits->end(), last.values<float>().begin(), last.values<float>().end());
    }
    memory.past = std::move(present);
    memory.state.position = end;
  }

  std::vector<Feed> feeds_;
  /// For each past, the value that holds its present.
  std::vector<ValueId> present_values_;
  std::mutex mutex_;
  Session session_;
  int64_t most_tokens_;
};

}  // namespace

std::unique_ptr<DecoderRunner> exported_runner(const CompiledModel& compiled,
                                               const BatchOptions& batch) {
  return std::make_unique<ExportedRunner>(compiled, batch.most_tokens);
}

}  // namespace tamis
