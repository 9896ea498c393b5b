// Compiled for the sets that have bf16, under the same rules as table.cpp.

#include "kernels/templates/bf16_operands.h"
#include "kernels/templates/product.h"

namespace tamis::kernels {

extern const ProductKernels bf16_kernels = {
    .panel_bytes = panel_bytes<Arithmetic::bf16>,
    .row_bytes = bf16_row_bytes,
    .pack_panel = pack_bf16_panel,
    .quantize_row = round_row_to_bf16,
    .scratch_floats = scratch_floats,
    .multiply = multiply<Arithmetic::bf16, tile_vectors>,
    .tiles = {tile_kernel<Arithmetic::bf16, tile_vectors>("wide"),
              Format<Arithmetic::bf16>::has_narrow_tiles
                  ? tile_kernel<Arithmetic::bf16, tile_vectors / 2>("tall")
                  : TileKernel{}},
};

}  // namespace tamis::kernels
