// Compiled once for each instruction set, under the same rules as table.cpp.

#include "kernels/templates/flash_attention.h"

namespace tamis::kernels {
namespace {

template <Arithmetic Kind>
constexpr FlashKernels flash_kernels = {
    .page_bytes = [](int64_t head_size) { return PageLayout<Kind>(head_size).bytes; },
    .append = append_to_page<Kind>,
    .scratch_bytes = FlashAttention<Kind>::scratch_bytes,
    .attend = [](const PagedAttention& task,
                 std::byte* scratch) { FlashAttention<Kind>(task, scratch).run(); },
};

}  // namespace

extern const FlashTable TAMIS_FLASH_TABLE = {flash_kernels<Arithmetic::f32>,
                                             flash_kernels<int16_if_fast>};

}  // namespace tamis::kernels
