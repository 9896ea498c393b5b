#pragma once

// Windows on images of u8, with a vector of bytes across the channels.

#include "kernels/templates/byte_finish.h"
#include "kernels/templates/tile.h"
#include "kernels/templates/windows.h"

namespace tamis::kernels {
namespace {

/// One pixel of four lines: a word for each channel, so that one dot product takes four taps.
using Quads = Ints[4];

/// Interleaves a block of channels from four lines at a time. Padding holds the zero point.
class QuadStager {
 public:
  /// The block has `channels` from `channel` on, and each pixel gets `pitch` words.
  QuadStager(const ByteLine& line, int32_t zero, int64_t channel, int64_t channels, int64_t pitch)
      : padding_(broadcast(uint8_t(zero))),
        line_(line),
        channel_(channel),
        channels_(channels),
        pitch_(pitch) {}

  /// Takes `span` pixels from `start` on, and may write four vectors beyond them.
  template <int Vectors>
  TAMIS_INLINE void stage(const uint8_t* const* lines, int64_t line_count, int64_t start,
                          int64_t span, int32_t* words) const {
    const int64_t first = least(greatest(-start, 0), span);
    const int64_t end = greatest(least(line_.pixels - start, span), first);
    const int64_t offset = (start + first) * line_.channels + channel_;
    fill(words, 0, first);
    const auto copy = [&]<int Lines>() __attribute__((always_inline)) {
      // Pixels that have no other block are taken as one run of bytes.
      line_.channels <= vector_bytes
          ? copy_lines<Lines, 4>(lines, line_count, offset, vector_bytes, vector_bytes,
                                 words + first * pitch_, (end - first) * pitch_)
          : copy_lines<Lines, Vectors>(lines, line_count, offset, line_.channels, channels_,
                                       words + first * pitch_, (end - first) * pitch_);
    };
    if (first < end) line_count < 4 ? copy.template operator()<3>() : copy.template operator()<4>();
    fill(words, end, span);
  }

 private:
  TAMIS_INLINE void fill(int32_t* words, int64_t first, int64_t end) const {
    const Codes padding = padding_;
    for (int64_t word = first * pitch_, last = end * pitch_; word < last; word += lanes)
      write(words + word, padding);
  }

  /// Reads `count` bytes every `step`, until it has written `total` words.
  template <int Lines, int Vectors>
  TAMIS_INLINE void copy_lines(const uint8_t* const* lines, int64_t line_count, int64_t offset,
                               int64_t step, int64_t count, int32_t* words, int64_t total) const {
    const uint8_t* sources[Lines];
    int64_t steps[Lines];
    TAMIS_UNROLL
    for (int index = 0; index < Lines; ++index) {
      const bool is_inside = index < line_count && lines[index] != nullptr;
      sources[index] =
          is_inside ? lines[index] + offset : reinterpret_cast<const uint8_t*>(&padding_);
      steps[index] = is_inside ? step : 0;
    }
    for (; total > 0; total -= Vectors * lanes, words += Vectors * lanes) {
      Codes codes[4] = {};
      TAMIS_UNROLL
      for (int index = 0; index < Lines; ++index) {
        codes[index] = load_codes<Vectors * lanes>(sources[index], least(count, total));
        sources[index] += steps[index];
      }
      Quads quads;
      interleave(codes, quads);
      for_each_sum<1, Vectors>(
          [&](int, int vector) { write(words + vector * lanes, quads[vector]); });
    }
  }

  Codes padding_;
  const ByteLine& line_;
  int64_t channel_;
  int64_t channels_;
  int64_t pitch_;
};

/// A block of channels of a depthwise convolution. It stages some lines or a part of one, and sums
/// tiles of positions from there, so that a tile may go on into the next line.
template <int Vectors>
class ChannelBlock {
 public:
  /// It has `columns` from `channel` on, counting all those of a folded position.
  ChannelBlock(const ByteBand& band, const ByteFilters& filters, const SumFinish& finish,
               const Quads* weights, int64_t channel, int64_t columns)
      : band_(band),
        layers_(filters.layers),
        groups_(divided_up(band.line.line_count, 4)),
        pitch_(band.line.channels <= vector_bytes ? band.line.channels : Vectors * lanes),
        weights_(weights),
        stager_(band.line, filters.image_zero, channel, columns, pitch_),
        finisher_(finish, channel, columns) {
    const Quads& sums = weights[layers_ * groups_ * band.line.taps];
    TAMIS_UNROLL
    for (int vector = 0; vector < Vectors; ++vector)
      first_sums_[vector] = finisher_.first_sums(
          wrapped_product(sums[vector], byte_center - filters.image_zero), vector);
  }

  void convolve(int32_t* staged) const {
    const ByteLine& line = band_.line;
    const int64_t width = (line.end - line.first) / band_.fold;
    const auto span_of = [&](int64_t positions) {
      return (positions * band_.fold - 1) * line.stride + (line.taps - 1) * line.dilation + 1;
    };
    const int64_t group_words =
        rounded_up(span_of(least(width, staged_positions)) * pitch_, lanes) + vector_bytes;
    const int64_t most_lines =
        width > staged_positions ? 1 : greatest(staged_bytes / (4 * groups_ * group_words), 1);
    for (int64_t top = 0; top < band_.height; top += most_lines) {
      const int64_t height = least(most_lines, band_.height - top);
      for (int64_t first = 0; first < width; first += staged_positions) {
        const int64_t count = least(staged_positions, width - first);
        const int64_t start = (line.first + first * band_.fold) * line.stride - line.before;
        int32_t* words = staged;
        for (int64_t number = top; number < top + height; ++number) {
          for (int64_t index = 0; index < line.line_count; index += 4, words += group_words) {
            stager_.stage<Vectors>(line.lines + number * line.line_count + index,
                                   line.line_count - index, start, span_of(count), words);
          }
        }
        Cursor cursor = {staged, group_words, count, count, top * width + first};
        sum_tiles<tile_positions>(cursor, height * count / tile_positions);
        sum_tiles<1>(cursor, height * count % tile_positions);
      }
    }
  }

 private:
  using Row = Ints[Vectors];
  static constexpr int tile_positions =
      least(byte_tile_rows * tile_vectors / 4, 4) * (Vectors > 2 ? 1 : 2);

  /// The next position of those that are staged.
  struct Cursor {
    const int32_t* pixels;
    int64_t group_words;
    int64_t width;
    int64_t left;  ///< Of its line's positions.
    int64_t row;   ///< Of the output.
  };

  template <int Positions>
  __attribute__((noinline)) void sum_tiles(Cursor& shared_cursor, int64_t tiles) const {
    Cursor cursor = shared_cursor;
    const int64_t step = band_.fold * band_.line.stride * pitch_;
    const int64_t tap_step = band_.line.dilation * pitch_;
    const int64_t taps = band_.line.taps;
    const int64_t gap = groups_ * cursor.group_words - cursor.width * step;
    const int64_t parts = layers_ * groups_;
    for (; tiles > 0; --tiles, cursor.row += Positions) {
      const int32_t* pixels[Positions];
      TAMIS_UNROLL
      for (const int32_t*& first : pixels) {
        first = cursor.pixels;
        cursor.pixels += step;
        if (__builtin_expect(--cursor.left > 0, 1)) continue;
        cursor.left = cursor.width;
        cursor.pixels += gap;
      }
      Row sums[Positions];
      for_each_sum<Positions, Vectors>(
          [&](int next, int vector) { sums[next][vector] = first_sums_[vector]; });
      const auto add_tap = [&](const Quads& weights,
                               int64_t offset) __attribute__((always_inline)) {
        for_each_sum<Vectors, Positions>([&](int vector, int next) {
          sums[next][vector] = dot_bytes(read<Ints>(pixels[next] + offset + vector * lanes),
                                         weights[vector], sums[next][vector]);
        });
      };
      const Quads* weights = weights_;
      if (parts == 1 && taps == 3) {
        for_each_sum<3, 1>([&](int tap, int) __attribute__((always_inline)) {
          add_tap(weights[tap], tap * tap_step);
        });
      } else {
        for (int64_t part = 0, group = 0; part < parts; ++part) {
          for (int64_t tap = 0; tap < taps; ++tap)
            add_tap(*weights++, group * cursor.group_words + tap * tap_step);
          if (++group == groups_) group = 0;
        }
      }
      if (finisher_.ending() == Ending::shrunk) {
        finisher_.template write_tile<Ending::shrunk>(sums, cursor.row);
      } else if (finisher_.ending() == Ending::codes) {
        finisher_.template write_tile<Ending::codes>(sums, cursor.row);
      } else {
        Row results[Positions];
        for_each_sum<Positions, Vectors>(
            [&](int next, int vector) { results[next][vector] = sums[next][vector]; });
        finisher_.write_rows(&results[0][0], Vectors, cursor.row, Positions);
      }
    }
    shared_cursor = cursor;
  }

  const ByteBand& band_;
  int64_t layers_;
  int64_t groups_;
  int64_t pitch_;
  const Quads* weights_;
  QuadStager stager_;
  Row first_sums_;
  SumFinisher<Vectors> finisher_;
};

inline void convolve_byte_channels(const ByteBand& band, const ByteFilters& filters,
                                   const SumFinish& finish, std::byte* scratch) {
  const ByteLine& line = band.line;
  const int64_t block_size = filters.layers * divided_up(line.line_count, 4) * line.taps + 1;
  const auto* weights = reinterpret_cast<const Quads*>(filters.packed);
  for (int64_t channel = 0; channel < line.channels;
       channel += vector_bytes, weights += block_size) {
    const int64_t columns = least(vector_bytes, band.fold * line.channels - channel);
    with_constant<4>(divided_up(columns, lanes), [&]<int Vectors>() {
      ChannelBlock<Vectors>(band, filters, finish, weights, channel, columns)
          .convolve(reinterpret_cast<int32_t*>(scratch));
    });
  }
}

inline void pool_largest_bytes(const ByteLine& given) {
  const ByteLine line = given;
  uint8_t* output = line.output;
  for (int64_t position = line.first; position < line.end; ++position, output += line.channels) {
    const Placing placing(line, position);
    for_each_codes(line.channels, [&](int64_t channel, int64_t count) {
      Codes largest = {};
      for (int64_t index = 0; index < line.line_count; ++index) {
        if (line.lines[index] == nullptr) continue;
        for (int64_t tap = placing.first; tap < placing.end; ++tap) {
          const int64_t offset = (placing.start + tap * line.dilation) * line.channels;
          largest = maximum(largest, load(line.lines[index] + offset + channel, count));
        }
      }
      store(output + channel, largest, count);
    });
  }
}

}  // namespace
}  // namespace tamis::kernels
