#include <algorithm>

#include "formats/onnx/standard/standard.h"
#include "formats/onnx/translate/axes.h"
#include "graph/bounds.h"
#include "ops/composite/arrays.h"

namespace tamis::onnx {
namespace {

Dimensions all_axes(int64_t count) {
  const Shape axes = axis_range(0, count);
  return {axes.begin(), axes.end()};
}

Wire translate_reshape(const NodeView& node) {
  Dimensions sizes = node.builder().elements(node[1], {-1, any_size.most});
  for (int64_t axis = 0; axis < std::min<int64_t>(std::ssize(sizes), node[0].rank()); ++axis) {
    // A size that was read off a shape is taken as it stands, even if it turns out to be 0.
    Dimension& size = sizes[axis];
    if ((size.constant() || range_of(size).least < 0) && !node.flag("allowzero"))
      size = size + equals(size, 0) * node[0].size(axis);
  }
  return reshape_with_rest(node[0], sizes);
}

Wire translate_flatten(const NodeView& node) {
  const int64_t given = node.integer("axis", 1);
  const int64_t axis = given == node[0].rank() ? given : node[0].axis(given);
  const std::span<const Dimension> shape = node[0].shape();
  return reshape(node[0], {product_of(shape.first(axis)), product_of(shape.subspan(axis))});
}

Wire translate_squeeze(const NodeView& node) {
  const Wire input = node[0];
  const auto axes = node.sizes(1, "axes", axes_of_rank(input.rank()));
  if (axes && !axes->empty()) return squeeze_axes(input, *axes);
  return squeeze_all(input);
}

Wire translate_unsqueeze(const NodeView& node) {
  const int64_t count = node.optional(1) ? (node[1].rank() == 0 ? 1 : node[1].fixed_size(0))
                                         : std::ssize(node.attribute("axes").integers);
  return unsqueeze_axes(node[0], *node.sizes(1, "axes", axes_of_rank(node[0].rank() + count)));
}

Wire translate_transpose(const NodeView& node) {
  const Shape axes = axis_range(0, node[0].rank());
  return transpose(node[0], node.integers("perm", {axes.rbegin(), axes.rend()}));
}

Wire translate_slice(const NodeView& node) {
  Wire result = node[0];
  const int64_t rank = result.rank();
  // Beyond every size they all mean the same, and arithmetic on them could overflow.
  const auto bounded = [&](size_t input, std::string_view name) {
    constexpr int64_t most = Graph::largest_value_bytes;
    auto values = node.sizes(input, name);
    for (size_t index = 0; values && index < values->size(); ++index) {
      Dimension& value = (*values)[index];
      if (!value.constant() && range_of(value).least > INT64_MIN) continue;
      value = node.builder().abbreviated(minimum(maximum(value, -most), most), 2, {});
    }
    return values;
  };
  const auto starts = bounded(1, "starts");
  const auto ends = bounded(2, "ends");
  require(starts && ends, "it needs starts and ends");
  const Dimensions axes =
      node.sizes(3, "axes", axes_of_rank(rank)).value_or(all_axes(std::ssize(*starts)));
  const Dimensions from = spread_over_axes(axes, *starts, rank, 0);
  const Dimensions to = spread_over_axes(axes, *ends, rank, Graph::largest_value_bytes);
  const Dimensions steps =
      spread_over_axes(axes, bounded(4, "").value_or(Dimensions(axes.size(), 1)), rank, 1);
  for (int64_t axis = 0; axis < rank; ++axis)
    result = slice_between(result, axis, from[axis], to[axis], steps[axis]);
  return result;
}

Wires translate_split(const NodeView& node) {
  const int64_t axis = node.integer("axis", 0);
  const auto count = static_cast<int64_t>(node.output_count());
  Dimensions lengths = node.sizes(1, "split", any_size).value_or(Dimensions());
  if (lengths.empty()) {
    const Dimension& size = node[0].size(axis);
    lengths.assign(count, quotient_up(size, count));
    lengths.back() = size - lengths[0] * (count - 1);
  }
  require(std::ssize(lengths) == count, "there are {} lengths for {} outputs", lengths.size(),
          count);
  return split(node[0], axis, lengths);
}

Wire translate_pad(const NodeView& node) {
  const Wire input = node[0];
  const Dimensions amounts =
      node.sizes(1, "pads", {-any_size.most, any_size.most}).value_or(Dimensions());
  const Dimensions axes =
      node.sizes(3, "", axes_of_rank(input.rank())).value_or(all_axes(input.rank()));
  require(amounts.size() == 2 * axes.size(), "each of {} axes needs two amounts, but there are {}",
          axes.size(), amounts.size());
  const auto middle = amounts.begin() + std::ssize(axes);
  Wire filling = node.optional(2) && node[2].shape() != Dimensions{0} ? node[2] : Wire();
  if (node.find("value") != nullptr)
    filling = node.builder().scalar(node.real("value"), input.type());
  return pad(input, spread_over_axes(axes, {amounts.begin(), middle}, input.rank(), 0),
             spread_over_axes(axes, {middle, amounts.end()}, input.rank(), 0),
             static_cast<Pad::Mode>(node.choice("mode", {"constant", "reflect", "edge", "wrap"})),
             filling);
}

Wire translate_center_crop_pad(const NodeView& node) {
  const Wire input = node[0];
  const Dimensions axes =
      node.sizes(2, "axes", axes_of_rank(input.rank())).value_or(all_axes(input.rank()));
  const Dimensions flags = flags_for_axes(axes, input.rank());
  const Dimensions wanted =
      spread_over_axes(axes, node.builder().elements(node[1], any_size), input.rank(), 0);
  Dimensions before;
  Dimensions after;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    const Dimension growth = flags[axis] * (wanted[axis] - input.size(axis));
    before.push_back(quotient_towards_zero(growth, 2));
    after.push_back(growth - before.back());
  }
  return pad(input, before, after);
}

int64_t block_size_of(const NodeView& node) {
  require(node[0].rank() == 4, "expected [batch, channels, height, width]");
  require(Interval{1, any_size.most}.contains(node.integer("blocksize")),
          "the block size must be positive");
  return node.integer("blocksize");
}

Wire translate_depth_to_space(const NodeView& node) {
  const int64_t block = block_size_of(node);
  const Dimensions& size = node[0].shape();
  const Dimension channels = quotient(size[1], block * block);
  const Wire blocks =
      node.choice("mode", {"DCR", "CRD"}) == 0
          ? transpose(reshape(node[0], {size[0], block, block, channels, size[2], size[3]}),
                      {0, 3, 4, 1, 5, 2})
          : transpose(reshape(node[0], {size[0], channels, block, block, size[2], size[3]}),
                      {0, 1, 4, 2, 5, 3});
  return reshape(blocks, {size[0], channels, size[2] * block, size[3] * block});
}

Wire translate_space_to_depth(const NodeView& node) {
  const int64_t block = block_size_of(node);
  const Dimensions& size = node[0].shape();
  const Dimension height = quotient(size[2], block);
  const Dimension width = quotient(size[3], block);
  const Wire blocks = reshape(node[0], {size[0], size[1], height, block, width, block});
  const Shape order =
      node.choice("mode", {"DCR", "CRD"}) == 0 ? Shape{0, 3, 5, 1, 2, 4} : Shape{0, 1, 3, 5, 2, 4};
  return reshape(transpose(blocks, order), {size[0], size[1] * block * block, height, width});
}

Wire translate_trilu(const NodeView& node) {
  Builder& builder = node.builder();
  const Wire offsets = diagonal_offsets(builder, node[0].size(-2), node[0].size(-1));
  const Wire diagonal = node.optional(1) ? reshape(node[1], {}) : scalar_of(builder, 0);
  return select(node.flag("upper", true) ? diagonal <= offsets : offsets <= diagonal, node[0],
                builder.constant(Tensor::zeros(node[0].type(), {})));
}

}  // namespace

Translators layout_translators() {
  using Node = const NodeView&;
  return {
      {"CenterCropPad", translate_center_crop_pad},
      {"Concat", [](Node node) { return concat(node.inputs(), node.integer("axis")); }},
      {"DepthToSpace", translate_depth_to_space},
      {"Expand",
       [](Node node) { return expand(node[0], node.builder().elements(node[1], any_size)); }},
      {"Flatten", translate_flatten},
      {"Gather", [](Node node) { return gather(node[0], node[1], node.integer("axis", 0)); }},
      {"Identity", [](Node node) { return node[0]; }},
      {"Pad", translate_pad},
      {"Reshape", translate_reshape},
      {"Slice", translate_slice},
      {"SpaceToDepth", translate_space_to_depth},
      {"Split", translate_split},
      {"Squeeze", translate_squeeze},
      {"Tile", [](Node node) { return tile(node[0], node.builder().elements(node[1], any_size)); }},
      {"Transpose", translate_transpose},
      {"Trilu", translate_trilu},
      {"Unsqueeze", translate_unsqueeze},
  };
}

}  // namespace tamis::onnx
