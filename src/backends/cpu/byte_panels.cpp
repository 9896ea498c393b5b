#include "backends/cpu/byte_panels.h"

#include "backends/cpu/plane_tasks.h"

namespace tamis::cpu {

void BytePanels::pack(const Tensor& matrices, int64_t offset, bool transposed, int64_t index,
                      std::byte* panel) const {
  const int64_t step = transposed ? depth_ : 1;
  const Origin first(matrices, offset + index * panel_outputs() * step);
  kernels().pack_panel({first.data, transposed ? 1 : outputs_, step},
                       matrices.type() == ElementType::u8, depth_, segments_, columns_of(index),
                       panel);
}

void BytePanels::pack_filters(const Tensor& filters, int64_t offset, int64_t index,
                              std::byte* panel) const {
  const int64_t channels = filters.dimension(1);
  const int64_t taps = depth_ / channels;
  if (taps == 1) return pack(filters, offset, true, index, panel);
  const BytePanels ordered(kernels_, padded_depth(), columns_of(index), segments_);
  Tensor rows = Tensor::zeros(ElementType::i8, {ordered.outputs_, ordered.depth_});
  const auto flip = std::byte(filters.type() == ElementType::u8 ? 0x80 : 0);
  const int64_t run = taps / segments_;
  for (int64_t column = 0; column < ordered.outputs_; ++column) {
    const std::byte* filter = filters.data() + offset + (index * panel_outputs() + column) * depth_;
    for (int64_t tap = 0; tap < taps; ++tap) {
      std::byte* target = rows.data() + column * ordered.depth_ +
                          tap / run * (ordered.depth_ / segments_) + tap % run * channels;
      for (int64_t channel = 0; channel < channels; ++channel)
        target[channel] = filter[channel * taps + tap] ^ flip;
    }
  }
  ordered.pack(rows, 0, true, 0, panel);
}

}  // namespace tamis::cpu
