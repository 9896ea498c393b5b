// Compiled once for each instruction set, under the same rules as table.cpp.

#include "kernels/templates/byte_arrays.h"
#include "kernels/templates/byte_product.h"
#include "kernels/templates/byte_windows.h"
#include "kernels/templates/byte_winograd.h"

namespace tamis::kernels {

extern const ByteKernels TAMIS_BYTE_TABLE = {
    .pack_panel = pack_byte_panel,
    .multiply = multiply_bytes,
    // It saves three of four multiplications.
    .convolve_tiles = has_integer_products && int16_slowness < 4 ? convolve_byte_tiles : nullptr,
    .int16_slowness = int16_slowness,
    .block_channels = vector_bytes,
    .convolve_channels = convolve_byte_channels,
    .pool_maximum = pool_largest_bytes,
    .quantize = quantize_bytes,
    .dequantize = dequantize_bytes,
    .add = add_bytes,
    .range = range_of,
    .recenter = recenter,
    .map = map_bytes,
    .sum = sum_bytes,
};

}  // namespace tamis::kernels
