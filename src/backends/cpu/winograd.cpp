#include "backends/cpu/winograd.h"

#include <cstring>

#include "base/address_space.h"

namespace tamis::cpu {
namespace {

constexpr int64_t most_points = 36;
constexpr int64_t most_task_tiles = 48;

/// One more line keeps a tile's points out of each other's cache sets.
int64_t unaliased(int64_t floats) { return round_up<int64_t>(floats, 32) + 16; }

kernels::MatrixLayout point_product(const Lowering& lowering, const Filters& filters) {
  // The transforms magnify errors several times, which leaves too little of int8.
  const Precision precision = std::min(lowering.precision, Precision::balanced);
  const auto fastest = fastest_arithmetic(
      precision, lowering.costs, {most_task_tiles / 2, filters.channels(), filters.outputs()});
  // Pairs of floats would need gains for each panel and point.
  return {lowering.kernels,
          fastest == kernels::Arithmetic::paired_f32 ? kernels::Arithmetic::f32 : fastest,
          filters.channels(), filters.outputs()};
}

/// For each panel of outputs: its biases, and then its matrix at each point.
void pack_points(const kernels::WinogradKernels& kernels, const kernels::MatrixLayout& panel,
                 std::span<const Tensor> sources, std::span<std::byte> packed) {
  const Tensor filters = sources[0].converted(ElementType::f32);
  const Tensor biases = sources[1].converted(ElementType::f32);
  const int64_t width = panel.outputs();
  const int64_t channels = panel.depth();
  const int64_t points = (kernels.size + 2) * (kernels.size + 2);
  const int64_t stride = unaliased(width * channels);
  std::vector<float> taps(9 * channels);
  Tensor transformed = Tensor::uninitialized(ElementType::f32, {points * stride});
  for (int64_t first = 0; first < filters.dimension(0); first += width) {
    const int64_t count = std::min(width, filters.dimension(0) - first);
    if (count < width) std::ranges::fill(transformed.values<float>(), 0.0F);
    std::memset(packed.data(), 0, width * sizeof(float));
    if (biases.count() > 0)
      std::memcpy(packed.data(), &biases.values<float>()[first], count * sizeof(float));
    packed = packed.subspan(width * sizeof(float));

    for (int64_t output = 0; output < count; ++output) {
      const float* filter = &filters.values<float>()[(first + output) * channels * 9];
      for (int64_t tap = 0; tap < 9; ++tap) {
        for (int64_t channel = 0; channel < channels; ++channel)
          taps[tap * channels + channel] = filter[channel * 9 + tap];
      }
      kernels.transform_filters(taps.data(), channels,
                                &transformed.values<float>()[output * channels], stride);
    }
    for (int64_t point = 0; point < points; ++point, packed = packed.subspan(panel.bytes())) {
      const Tensor matrix =
          transformed.rows(point * stride, width * channels).reshaped({width, channels});
      panel.pack({.weights = matrix, .transposed = true}, packed.first(panel.bytes()));
    }
  }
}

}  // namespace

struct WinogradConvolution::Room {
  Room(Scratch& scratch, const WinogradConvolution& owner)
      : quantizes(owner.layout_.kernels().quantize_row != nullptr),
        row_bytes(quantizes ? owner.layout_.kernels().row_bytes(owner.layout_.depth())
                            : round_up<int64_t>(4 * owner.layout_.depth(), cache_line)),
        rows_stride(unaliased(owner.most_tiles_ * row_bytes / 4)),
        sums_width(
            std::min(owner.panel_.outputs(), round_up<int64_t>(owner.layout_.outputs(), 16))),
        sums_stride(unaliased(owner.most_tiles_ * sums_width)),
        tile_stride(unaliased(owner.layout_.depth())),
        rows(scratch.take<float>(owner.points() * rows_stride)),
        sums(scratch.take<float>(owner.points() * sums_stride)),
        tile(scratch.take<float>(quantizes ? owner.points() * tile_stride : 0)),
        quantizing(
            scratch.take<float>(owner.layout_.kernels().scratch_floats(owner.layout_.depth()))) {}

  std::byte* row(int64_t point, int64_t index) const {
    return reinterpret_cast<std::byte*>(rows + point * rows_stride) + index * row_bytes;
  }

  bool quantizes;
  int64_t row_bytes;
  int64_t rows_stride;
  int64_t sums_width;
  int64_t sums_stride;
  int64_t tile_stride;
  float* rows;  ///< [points, tiles, channels], as the product takes them.
  float* sums;  ///< [points, tiles, at most one panel]
  float* tile;  ///< [points, channels], before they are quantised.
  float* quantizing;
};

/// Transforms a block of tiles once, and takes them through one panel of outputs at a time.
class WinogradConvolution::Task {
 public:
  Task(const WinogradConvolution& owner, const Sliding& sliding, const ProductBlock& block,
       Scratch scratch)
      : owner_(owner),
        room_(scratch, owner),
        high_(sliding.axes()[1]),
        wide_(sliding.axes()[2]),
        block_(block),
        packed_(owner.weights_->packed(owner.block_)) {
    const int64_t size = owner.kernels_.size;
    const int64_t across = divide_up(wide_.positions, size);
    const int64_t down = divide_up(high_.positions, size);
    for (int64_t index = 0; index < block.rows; ++index) {
      const int64_t number = block.first_row + index;
      corners_[index] = {number / across / down, number / across % down * size,
                         number % across * size};
    }
  }

  void run(const float* image, Destination destination) const {
    for (int64_t index = 0; index < block_.rows; ++index) transform_tile(image, index);
    const int64_t width = owner_.panel_.outputs();
    const int64_t panel_bytes = 4 * width + owner_.points() * owner_.panel_.bytes();
    for (int64_t column = 0; column < block_.columns; column += width) {
      const std::byte* panel = packed_ + (block_.first_panel + column / width) * panel_bytes;
      const int64_t columns = std::min(width, block_.columns - column);
      multiply(panel + 4 * width, columns);
      for (int64_t index = 0; index < block_.rows; ++index) {
        finish_tile(index, reinterpret_cast<const float*>(panel), block_.first_column + column,
                    columns, destination);
      }
    }
  }

 private:
  /// A tile's first result.
  struct Corner {
    int64_t image;
    int64_t line;
    int64_t pixel;
  };

  void transform_tile(const float* image, int64_t index) const {
    const int64_t span = owner_.kernels_.size + 2;
    const int64_t channels = owner_.layout_.depth();
    const auto [number, line, pixel] = corners_[index];
    std::array<const float*, most_points> pixels;
    const float** next = pixels.data();
    for (int64_t y = line - high_.before; y < line - high_.before + span; ++y) {
      for (int64_t x = pixel - wide_.before; x < pixel - wide_.before + span; ++x) {
        const bool is_inside = y >= 0 && y < high_.pixels && x >= 0 && x < wide_.pixels;
        *next++ = is_inside ? image + ((number * high_.pixels + y) * wide_.pixels + x) * channels
                            : owner_.padding_.data();
      }
    }
    if (!room_.quantizes) {
      return owner_.kernels_.transform_pixels(pixels.data(), channels,
                                              reinterpret_cast<float*>(room_.row(0, index)),
                                              room_.rows_stride);
    }
    owner_.kernels_.transform_pixels(pixels.data(), channels, room_.tile, room_.tile_stride);
    const float* gains = kernels::MatrixLayout::gains(packed_ + 4 * owner_.panel_.outputs());
    for (int64_t point = 0; point < span * span; ++point) {
      owner_.layout_.kernels().quantize_row(room_.tile + point * room_.tile_stride, gains, channels,
                                            room_.row(point, index), room_.quantizing);
    }
  }

  void multiply(const std::byte* matrices, int64_t columns) const {
    const kernels::MatrixLayout& layout = owner_.panel_;
    const kernels::TileKernel& kernel = layout.tile_for(block_.rows, columns);
    std::array<const std::byte*, most_task_tiles> rows;
    for (int64_t point = 0; point < owner_.points(); ++point, matrices += layout.bytes()) {
      for (int64_t index = 0; index < block_.rows; ++index) rows[index] = room_.row(point, index);
      kernel.multiply({
          .left = rows.data(),
          .rows = block_.rows,
          .depth = layout.depth(),
          .panels = layout.panel(matrices, 0),
          .next_panel = layout.panel(matrices + layout.bytes(), 0),
          .columns = columns,
          .output = room_.sums + point * room_.sums_stride,
          .output_stride = room_.sums_width,
          .is_output_cached = true,
      });
    }
  }

  void finish_tile(int64_t index, const float* biases, int64_t first_column, int64_t columns,
                   Destination destination) const {
    const auto [number, line, pixel] = corners_[index];
    const int64_t outputs = owner_.layout_.outputs();
    const int64_t offset =
        ((number * high_.positions + line) * wide_.positions + pixel) * outputs + first_column;
    const kernels::WinogradResult result = {
        .output = destination.output + offset,
        .residual = destination.residual != nullptr ? destination.residual + offset : nullptr,
        .biases = biases,
        .limits = owner_.epilogue_.limits(),
        .lines = std::min(owner_.kernels_.size, high_.positions - line),
        .pixels = std::min(owner_.kernels_.size, wide_.positions - pixel),
        .line_stride = wide_.positions * outputs,
        .pixel_stride = outputs,
    };
    owner_.kernels_.transform_sums(room_.sums + index * room_.sums_width, room_.sums_stride,
                                   columns, result);
    const kernels::Curve curve = owner_.epilogue_.curve();
    for (int64_t next = 0; curve != nullptr && next < result.lines; ++next)
      curve(result.output + next * result.line_stride, result.pixels, columns, outputs);
  }

  const WinogradConvolution& owner_;
  Room room_;
  Sliding::Axis high_;
  Sliding::Axis wide_;
  ProductBlock block_;
  const std::byte* packed_;
  std::array<Corner, most_task_tiles> corners_;
};

bool WinogradConvolution::suits(const Filters& filters) {
  const ops::Window& window = filters.convolution.window;
  const Shape ones = {1, 1};
  // With fewer channels the transforms outweigh the products.
  return window.kernel == Shape{3, 3} && window.strides == ones && window.dilations == ones &&
         filters.convolution.groups == 1 && std::min(filters.channels(), filters.outputs()) >= 16;
}

WinogradConvolution::WinogradConvolution(const Lowering& lowering, const Filters& filters,
                                         const kernels::WinogradKernels& kernels)
    : kernels_(kernels),
      costs_(lowering.costs),
      layout_(point_product(lowering, filters)),
      panel_(lowering.kernels, layout_.arithmetic(), layout_.depth(), layout_.panel_outputs()),
      epilogue_(lowering.kernels, filters.convolution.activation),
      weights_(lowering.weights),
      padding_(filters.channels()),
      // Few tiles stay in L2. More make up for weights that come from beyond L3.
      most_tiles_(points() * layout_.bytes() > 4 << 20 ? most_task_tiles : most_task_tiles / 2),
      scratch_bytes_(measure<Room>(*this)) {
  block_ = weights_->add(
      {.bytes =
           addressable(layout_.panel_count() * (4 * panel_.outputs() + points() * panel_.bytes())),
       .description = fmt::format("winograd 1 {} {}", kernels_.size, panel_.description()),
       .sources = {filters.weights, filters.biases},
       .fill = std::bind_front(pack_points, kernels_, panel_),
       .on_demand = true});
}

int64_t WinogradConvolution::tile_count(int64_t images, int64_t height, int64_t width) const {
  return images * divide_up(height, kernels_.size) * divide_up(width, kernels_.size);
}

double WinogradConvolution::time(const Shape& result) const {
  const int64_t tiles = tile_count(result[0], result[1], result[2]);
  const kernels::Extent extent = {tiles, layout_.depth(), layout_.outputs()};
  return points() * (costs_.product_time(layout_.arithmetic(), extent, most_tiles_) +
                     costs_.transform_time(tiles * (extent.depth + extent.columns)));
}

void WinogradConvolution::compute(const Sliding& sliding, const float* image,
                                  Destination destination, ThreadPool& pool,
                                  std::byte* scratch) const {
  const int64_t height = sliding.axes()[1].positions;
  const int64_t width = sliding.axes()[2].positions;
  const ProductTasks tasks(layout_,
                           tile_count(sliding.position_count() / (height * width), height, width),
                           pool.size(), most_tiles_, points());
  pool.for_each(tasks.count(), [&](int64_t task, int thread) {
    Task(*this, sliding, tasks[task], Scratch(scratch + thread * scratch_bytes_))
        .run(image, destination);
  });
}

}  // namespace tamis::cpu
