#include "backends/cpu/arithmetic_choice.h"

namespace tamis::cpu {

using kernels::Arithmetic;
using enum Arithmetic;

Arithmetic choose_arithmetic(const kernels::Kernels& kernels, Precision precision,
                             Workload workload, ops::Sensitivity sensitivity) {
  if (precision == Precision::exact || sensitivity == ops::Sensitivity::exact) return f32;
  // A row for each workload, from low sensitivity to the highest. In one arithmetic, dense products
  // and attention each have several times the error of the experts.
  constexpr Arithmetic balanced[][4] = {
      {int16, fine_int16, f32, f32},
      {int16, int16, fine_int16, fine_int16},
      {int16, f32, f32, f32},
  };
  constexpr Arithmetic fast[][4] = {
      {int16, int16, int16, int16},
      {int8, int8, int8, int16},
      {int16, int16, int16, int16},
  };
  const auto& table = precision == Precision::balanced ? balanced : fast;
  const Arithmetic wanted = table[static_cast<int>(workload)][static_cast<int>(sensitivity)];
  if (kernels.has(wanted)) return wanted;
  // ARM has no fast int16.
  return workload != Workload::attention && kernels.has(split_int8) ? split_int8 : f32;
}

Arithmetic fastest_arithmetic(Precision precision, const kernels::CostModel& costs,
                              kernels::Extent extent, bool allows_bf16) {
  Arithmetic fastest = f32;
  const auto consider = [&](Arithmetic coarser) {
    // A small gain is not worth the error.
    if (costs.product_time(coarser, extent) < 0.95 * costs.product_time(fastest, extent))
      fastest = coarser;
  };
  consider(paired_f32);
  if (precision != Precision::exact) {
    consider(int16);
    consider(paired_int16);
    if (extent.depth <= kernels::deepest_int8) consider(split_int8);
  }
  if (allows_bf16) consider(bf16);
  if (precision == Precision::fast && extent.depth <= kernels::deepest_int8) consider(int8);
  return fastest;
}

Arithmetic usable_arithmetic(const kernels::Kernels& kernels, Arithmetic wanted, ElementType type,
                             int64_t depth) {
  if ((wanted == int8 || wanted == split_int8) && depth > kernels::deepest_int8)
    wanted = kernels.has(int16) ? int16 : f32;
  if ((wanted != f32 && wanted != paired_f32) || depth % 2 != 0) return wanted;
  if (type == ElementType::bf16) return f32_on_bf16;
  if (type == ElementType::f16) return f32_on_f16;
  return wanted;
}

}  // namespace tamis::cpu
