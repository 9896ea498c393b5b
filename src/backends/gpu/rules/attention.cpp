#include "ops/attention.h"

#include "backends/gpu/rules/rules.h"

namespace tamis::gpu {
namespace {

using ops::Attention;
static_assert(attention_tile == StreamState::page_positions);

/// Describes one pass of the node to the kernel.
class AttentionPass {
 public:
  AttentionPass(const Attention& attention, const Pass& pass)
      : attention_(attention), pass_(pass) {}

  AttentionLayout lay_out() && {
    const Tensor& keys = pass_.given(Attention::keys);
    const int64_t heads = pass_.result().dimension(-2);
    const int64_t key_heads = keys.dimension(attention_.heads_first ? 1 : -2);
    const int64_t size = keys.dimension(-1);
    layout_ = {.key_heads = key_heads,
               .group = heads / key_heads,
               .head_size = size,
               .queries = pass_.input(Attention::queries),
               .query_steps = {size, heads * size},
               .keys = pass_.input(Attention::keys),
               .values = pass_.input(Attention::values),
               .key_steps = {size, key_heads * size},
               .sinks = pass_.input(Attention::sinks),
               .bias = pass_.input(Attention::bias),
               .output = pass_.output(),
               .before = attention_.band.before,
               .after = attention_.band.after,
               .scale = attention_.scale,
               .outside = -INFINITY,
               .zeroes_empty_rows = attention_.zeroes_empty_rows};
    if (keys.rank() == 4) {
      add_padded();
    } else {
      attention_.keeps_keys ? add_kept() : add_ragged();
    }
    layout_.tasks = pass_.queue.table(tasks_);
    layout_.task_count = std::ssize(tasks_);
    return layout_;
  }

 private:
  void add_sequence(AttentionTask task, int64_t tokens) {
    for (int64_t rows = tokens * layout_.group; task.first_row < rows;
         task.first_row += attention_tile) {
      task.row_count = std::min<int64_t>(rows - task.first_row, attention_tile);
      tasks_.push_back(task);
    }
  }

  void add_ragged_sequence(size_t sequence, int64_t keys, int64_t key_position, int64_t key_count) {
    const auto [row, position, count] = pass_.given(Attention::queries).segments[sequence];
    add_sequence({.queries = row * layout_.query_steps.token,
                  .keys = keys,
                  .output = row * layout_.query_steps.token,
                  .query_position = position,
                  .key_position = key_position,
                  .key_count = key_count},
                 count);
  }

  void add_ragged() {
    for (size_t sequence = 0;
         const auto [row, position, count] : pass_.given(Attention::keys).segments)
      add_ragged_sequence(sequence++, row * layout_.key_steps.token, position, count);
  }

  void add_kept() {
    const int64_t width = layout_.key_steps.token;
    std::vector<const float*> pages;
    std::vector<float*> targets;
    for (size_t sequence = 0; const Segment& arriving : pass_.given(Attention::keys).segments) {
      const auto& kept = pass_.call.chunks[sequence].state->pages;
      const auto own_part = [&](const auto& page) {
        return reinterpret_cast<float*>(page->data() + pass_.call.page_offset);
      };
      for (int64_t position = arriving.position; position < arriving.end_position(); ++position)
        targets.push_back(own_part(kept[position / attention_tile]) +
                          position % attention_tile * width);
      add_ragged_sequence(sequence++, std::ssize(pages), 0, arriving.end_position());
      std::ranges::transform(kept, std::back_inserter(pages), own_part);
    }
    pass_.queue.launch(KeepKeys{layout_.keys, layout_.values, pass_.queue.table(targets), width,
                                std::ssize(targets) * width});
    layout_.pages = pass_.queue.table(pages);
  }

  void add_padded() {
    const ops::PaddedAttention padded(attention_, pass_.call.inputs);
    layout_.key_steps = {padded.keys.head, padded.keys.token};
    layout_.bias_steps = {padded.bias.head, padded.bias.token};
    layout_.bias_key_step = padded.bias_key;
    layout_.outside = attention_.outside;
    const int64_t tokens = pass_.result().dimension(1);
    for (int64_t sequence = 0; sequence < pass_.result().dimension(0); ++sequence) {
      add_sequence({.queries = sequence * padded.queries.batch,
                    .keys = sequence * padded.keys.batch,
                    .bias = sequence * padded.bias.batch,
                    .output = sequence * tokens * layout_.query_steps.token,
                    .query_position = padded.offset,
                    .key_count = padded.key_count},
                   tokens);
    }
  }

  const Attention& attention_;
  const Pass& pass_;
  AttentionLayout layout_ = {};
  std::vector<AttentionTask> tasks_;
};

Work lower_attention(Lowering& lowering) {
  const auto& attention = lowering.as<Attention>();
  lowering.widen({Attention::sinks});
  if (attention.keeps_keys) {
    const Dimensions& shape = lowering.fact(Attention::keys).shape;
    const int64_t width = (shape[1] * shape[2]).constant().value_or(0);
    require(width > 0, "it keeps keys whose size is not fixed");
    lowering.page_bytes = 2 * attention_tile * width * sizeof(float);
  }
  const bool in_halves =
      attention.rounds_keys ||
      lowering.arithmetic(Workload::attention, attention.sensitivity) != Arithmetic::f32;
  return
      [attention, in_halves,
       complaint = lowering.node.to_string() + ": a value is too large for f16"](const Pass& pass) {
        AttentionLayout layout = AttentionPass(attention, pass).lay_out();
        layout.overflow = pass.queue.alarm(complaint);
        pass.queue.launch(in_halves ? Launch(Attend<Float16>{layout}) : Attend<float>{layout});
      };
}

}  // namespace

const Rule attention_rule = {[](const Site& site) { return site.is_parameter(Attention::sinks); },
                             lower_attention};

}  // namespace tamis::gpu
