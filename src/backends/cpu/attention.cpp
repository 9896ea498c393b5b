#include "ops/attention.h"

#include "backends/cpu/row_tasks.h"
#include "base/arithmetic.h"

namespace tamis::cpu {
namespace {

using ops::Attention;

class AttentionKernel final : public Kernel {
 public:
  AttentionKernel(Attention attention, const kernels::AttentionKernels& kernels)
      : attention_(std::move(attention)), kernels_(kernels) {}

  size_t scratch_bytes(const Inputs& inputs, int threads) const override {
    return threads * thread_bytes(inputs);
  }

  void run(const Call& call) const override {
    const RaggedTensor& queries = call.inputs[Attention::queries];
    const int64_t rows = queries.dimension(0);
    const int64_t key_heads = call.inputs[Attention::keys].dimension(1);
    if (queries.count() == 0) return;
    // Each task packs the keys around its queries, so few large tasks are best.
    const int64_t wanted_blocks = divide_up<int64_t>(8 * call.pool.size(), key_heads);
    const int64_t block = std::clamp(divide_up(rows, wanted_blocks), least_queries, most_queries);
    const size_t stride = thread_bytes(call.inputs);
    call.pool.for_each(divide_up(rows, block) * key_heads, [&](int64_t task, int thread) {
      const int64_t begin = task / key_heads * block;
      for_each_part(queries.segments, begin, begin + block, [&](int64_t sequence, Segment part) {
        attend(call, sequence, part, task % key_heads, call.scratch + thread * stride);
      });
    });
  }

 private:
  static constexpr int64_t least_queries = 32;
  static constexpr int64_t most_queries = 256;

  size_t thread_bytes(const Inputs& inputs) const {
    const Tensor& keys = inputs[Attention::keys];
    const int64_t reach = attention_.band.before + most_queries + attention_.band.after;
    return kernels_.scratch_bytes(std::min(reach, keys.dimension(0)), keys.dimension(2));
  }

  void attend(const Call& call, int64_t sequence, Segment part, int64_t key_head,
              std::byte* scratch) const {
    const Tensor& queries = call.inputs[Attention::queries];
    const RaggedTensor& keys = call.inputs[Attention::keys];
    const int64_t head_size = keys.dimension(2);
    const int64_t heads = queries.dimension(1) / keys.dimension(1);
    const int64_t query_stride = queries.dimension(1) * head_size;
    const int64_t query_offset = part.row * query_stride + key_head * heads * head_size;

    const Segment& known = keys.segments[sequence];
    const auto [before, after] = attention_.band;
    const int64_t first = std::max(part.position - before, known.position);
    const int64_t end = std::min(part.end_position() + after, known.end_position());
    const int64_t key_stride = keys.dimension(1) * head_size;
    const int64_t key_offset =
        (known.row + first - known.position) * key_stride + key_head * head_size;
    const auto in_reach = [&](Attention::Input input) -> kernels::TokenRows {
      return {&call.inputs[input].values<float>()[key_offset], key_stride, first, end - first};
    };

    const Tensor* sinks = call.inputs.optional(Attention::sinks);
    kernels_.attend(
        {
            .queries = {&queries.values<float>()[query_offset], query_stride, part.position,
                        part.count},
            .keys = in_reach(Attention::keys),
            .values = in_reach(Attention::values),
            .heads = heads,
            .head_size = head_size,
            .before = before,
            .after = after,
            .scale = attention_.scale,
            .sinks = sinks != nullptr ? &sinks->values<float>()[key_head * heads] : nullptr,
            .output = &call.outputs[0]->values<float>()[query_offset],
        },
        scratch);
  }

  Attention attention_;
  const kernels::AttentionKernels& kernels_;
};

}  // namespace

std::unique_ptr<Kernel> lower_attention(const Lowering& lowering) {
  if (lowering.has(Attention::sinks) && lowering.fact(Attention::sinks).type != ElementType::f32) {
    return nullptr;
  }
  if (!lowering.fact(Attention::queries).timeline()) return lower_padded_attention(lowering);
  const Attention& attention = *lowering.node.as<Attention>();
  if (attention.keeps_keys) return lower_cached_attention(lowering);
  const auto wanted = choose_arithmetic(lowering.kernels, lowering.precision, Workload::attention,
                                        attention.sensitivity);
  const bool narrow = wanted == kernels::Arithmetic::int16 &&
                      attention.band.before + attention.band.after < kernels::widest_int16_band;
  return std::make_unique<AttentionKernel>(
      attention, narrow ? lowering.kernels.attention_int16 : lowering.kernels.attention_f32);
}

}  // namespace tamis::cpu
