// Convolutions and pools, along one or two axes.

#include "backends/gpu/rules/rules.h"
#include "base/arithmetic.h"
#include "ops/spatial/convolution.h"
#include "ops/spatial/pool.h"

namespace tamis::gpu {
namespace {

using ops::Convolution;
using ops::Pool;

/// Down and across. A window of one axis goes across.
std::array<WindowAxis, 2> axes_of(const Pass& pass, const ops::Window& window) {
  std::array<WindowAxis, 2> axes;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    axes[2 - window.rank() + axis] = {.pixels = pass.given(0).dimension(axis + 1),
                                      .positions = pass.result().dimension(axis + 1),
                                      .taps = window.kernel[axis],
                                      .stride = window.strides[axis],
                                      .dilation = window.dilations[axis],
                                      .before = pass.call.inputs.value_of(window.before[axis])};
  }
  return axes;
}

int64_t extent_of(const WindowAxis& axis) { return (axis.taps - 1) * axis.dilation + 1; }

bool is_symmetric(const WindowAxis& axis) {
  const int64_t room = axis.pixels + 2 * axis.before - extent_of(axis);
  return axis.pixels > 0 && axis.before >= 0 &&
         divide_down(room, axis.stride) + 1 == axis.positions;
}

/// Gives the convolution a copy of the image that holds its padding.
void write_out_padding(const Pass& pass, Convolve& convolve) {
  Shape shape = pass.given(0).shape();
  Shape before(shape.size());
  for (size_t axis = shape.size() - 2; WindowAxis * along : {&convolve.across, &convolve.down}) {
    if (axis == 0) break;
    shape[axis] = along->pixels = (along->positions - 1) * along->stride + extent_of(*along);
    before[axis--] = std::exchange(along->before, 0);
  }
  auto* padded = pass.queue.scratch<float>(element_count(shape));
  pad_input(pass, before, pass.queue.table<float>({0}), shape, padded);
  convolve.image = padded;
}

bool takes_convolution(const Site& site) {
  const auto& convolution = site.as<Convolution>();
  return site.is_f32(Convolution::image) && site.is_packable(Convolution::weights) &&
         site.is_parameter(Convolution::bias) && !convolution.transposed &&
         convolution.window.rank() <= 2;
}

Work lower_convolution(Lowering& lowering) {
  const auto& convolution = lowering.as<Convolution>();
  lowering.widen({Convolution::bias});
  const Shape channels_last = convolution.window.rank() == 1 ? Shape{0, 2, 1} : Shape{0, 2, 3, 1};
  return [convolution, filters = lowering.transposed(Convolution::weights, channels_last),
          may_round = lowering.precision() != Precision::exact](const Pass& pass) {
    const auto [down, across] = axes_of(pass, convolution.window);
    Convolve convolve = {.image = pass.input(Convolution::image),
                         .filters = values_of<float>(filters),
                         .result = pass.output(),
                         .batch = pass.result().dimension(0),
                         .channels = pass.given(Convolution::image).dimension(-1),
                         .outputs = pass.result().dimension(-1),
                         .groups = convolution.groups,
                         .down = down,
                         .across = across,
                         .may_round = may_round};
    if (!is_symmetric(down) || !is_symmetric(across)) write_out_padding(pass, convolve);
    pass.queue.add(convolve);
    finish_sums(pass, convolution.activation);
  };
}

/// See `PoolPixels::divisors`.
std::vector<float> divisors_of(const Pass& pass, const Pool& pool) {
  const int64_t rank = pool.window.rank();
  std::vector<float> divisors(2 - rank, 1);
  const auto axes = axes_of(pass, pool.window);
  for (int64_t axis = 0; const WindowAxis& along : std::span(axes).last(rank)) {
    for (int64_t position = 0; position < along.positions; ++position) {
      const int64_t taps = pool.counted_taps(pass.call.inputs, axis,
                                             position * along.stride - along.before, along.pixels);
      divisors.push_back(static_cast<float>(std::max<int64_t>(taps, 1)));
    }
    ++axis;
  }
  return divisors;
}

bool takes_pool(const Site& site) {
  const auto& pool = site.as<Pool>();
  return site.is_f32(0) && pool.function != Pool::Function::place_of_maximum &&
         pool.window.rank() <= 2;
}

Work lower_pool(Lowering& lowering) {
  return [pool = lowering.as<Pool>()](const Pass& pass) {
    const auto [down, across] = axes_of(pass, pool.window);
    const bool is_mean = pool.function == Pool::Function::mean;
    pass.queue.launch(
        PoolPixels{.source = pass.input(0),
                   .down = down,
                   .across = across,
                   .channels = pass.result().dimension(-1),
                   .takes_maximum = pool.function == Pool::Function::maximum,
                   .divisors = is_mean ? pass.queue.table(divisors_of(pass, pool)) : nullptr,
                   .target = pass.output(),
                   .count = pass.result().count()});
  };
}

}  // namespace

const Rule convolution_rule = {takes_convolution, lower_convolution};
const Rule pool_rule = {takes_pool, lower_pool};

}  // namespace tamis::gpu
