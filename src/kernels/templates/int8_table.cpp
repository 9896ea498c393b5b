// Compiled for ARM's dot products and for its matrix products, under the same rules as table.cpp.

#include "kernels/templates/product.h"

namespace tamis::kernels {

static_assert(int8_offset == 0, "split_int8 takes both operands as signed");

extern const ProductKernels TAMIS_INT8_TABLE[2] = {product_kernels<Arithmetic::int8>(),
                                                   product_kernels<Arithmetic::split_int8>()};

}  // namespace tamis::kernels
