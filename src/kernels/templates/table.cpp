// Compiled once for each instruction set, with that set's flags.
//
// Only the table may leave this file. If it shared an inline function or a template with the rest
// of the program, the linker could keep this copy and run its instructions on any CPU. So the
// templates live in unnamed namespaces and use none of the standard library's; a test checks it.

#include "kernels/templates/attention.h"
#include "kernels/templates/product.h"
#include "kernels/templates/rows.h"

namespace tamis::kernels {
namespace {

/// Where int16 is slow, int8 needs an extension, and comes from int8_table.cpp.
template <Arithmetic Kind>
constexpr ProductKernels integer_kernels() {
  if constexpr (has_int16_products) return product_kernels<Kind>();
  return {};
}

template <Arithmetic Kind>
constexpr AttentionKernels attention_kernels = {attention_scratch_bytes<Kind>, attend<Kind>};

}  // namespace

extern const ArrayKernels TAMIS_ARRAY_TABLE;
extern const BlockTable TAMIS_BLOCK_TABLE;
extern const ByteKernels TAMIS_BYTE_TABLE;
extern const FlashTable TAMIS_FLASH_TABLE;

extern const Kernels TAMIS_TABLE = {
    .name = TAMIS_TABLE_NAME,
    .has_integer_products = has_integer_products,
    .panel_width = panel_width,
    .products = {product_kernels<Arithmetic::f32>(), product_kernels<Arithmetic::f32_on_bf16>(),
                 integer_kernels<Arithmetic::fine_int16>(), integer_kernels<Arithmetic::int16>(),
                 integer_kernels<Arithmetic::int8>(), product_kernels<Arithmetic::f32_on_f16>()},
    .attention_f32 = attention_kernels<Arithmetic::f32>,
    .attention_int16 = attention_kernels<int16_if_fast>,
    .rms_norm = rms_norm,
    .layer_norm = layer_norm,
    .softmax = softmax,
    .log_softmax = log_softmax,
    .sigmoid = map_row<sigmoid>,
    .tanh = map_row<hyperbolic_tangent>,
    .rotate_pairs = rotate_pairs,
    .rotate_halves = rotate_halves,
    .decode_panel = decode_panel,
    .mix_rows = mix_rows,
    .arrays = &TAMIS_ARRAY_TABLE,
    .blocks = &TAMIS_BLOCK_TABLE,
    .bytes = &TAMIS_BYTE_TABLE,
    .flash = &TAMIS_FLASH_TABLE,
};

}  // namespace tamis::kernels
