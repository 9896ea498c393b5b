#pragma once

// Attention with a running softmax. A block of rows meets one page after another, so the logits
// never leave L1. The heads that share a key head are stacked as rows.
//
// A key's page and lane follow from its position, keys out of a row's reach add exact zeros, and
// each row decides alone when to rescale. So a row gets the same bits however the work was cut.

#include "kernels/templates/key_pages.h"

namespace tamis::kernels {
namespace {

/// Sums of a few rows by a few vectors. Strides count words.
struct SmallProduct {
  const float* left;
  int64_t left_stride;
  const float* scales;  ///< Of the rows, if they are integers.
  Weights weights;
  int64_t next_page;  ///< How far ahead the weights of the next such product lie, in bytes, or 0.
  float* output;
  int64_t output_stride;
  bool adds;
};

template <Arithmetic Kind, int Rows, int Vectors>
__attribute__((noinline)) void multiply_small(const SmallProduct& product) {
  float* const output = product.output;
  const int64_t stride = product.output_stride;
  const bool adds = product.adds;
  const std::byte* rows[Rows];
  TAMIS_UNROLL
  for (int row = 0; row < Rows; ++row)
    rows[row] = reinterpret_cast<const std::byte*>(product.left + row * product.left_stride);
  const auto old = [&](int row, int vector) {
    return adds ? load(output + row * stride + vector * lanes) : Floats{};
  };
  typename Format<Kind>::Sum sums[Rows][Vectors] = {};
  if constexpr (!Format<Kind>::quantized)
    for_each_sum<Rows, Vectors>([&](int row, int vector) { sums[row][vector] = old(row, vector); });

  Weights weights = product.weights;
  weights.vector_stride = vector_bytes;
  const int64_t next_page = product.next_page;
  uintptr_t ahead = reinterpret_cast<uintptr_t>(weights.data) + next_page;
  accumulate<Kind>(rows, weights, sums, [&] {
    // By lane, a full tile takes so long over a line that the hardware keeps up.
    if constexpr (by_lane<Kind> && Rows == tile_rows) return;
    if (next_page != 0) {
      TAMIS_UNROLL
      for (int64_t line = 0; line < Vectors * vector_bytes; line += line_bytes)
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + line), 0, 3);  // NOLINT
      ahead += weights.step_stride;
    }
  });
  const float* const scales = product.scales;
  for_each_sum<Rows, Vectors>([&](int row, int vector) {
    Floats result = to_floats(sums[row][vector]);
    if constexpr (Format<Kind>::quantized)
      result = multiply_add(result, broadcast(scales[row]), old(row, vector));
    store(output + row * stride + vector * lanes, result);
  });
}

template <Arithmetic Kind>
TAMIS_INLINE void multiply_small(const SmallProduct& product, int64_t rows, int64_t vectors) {
  with_constant<tile_rows>(rows, [&]<int Rows>() {
    with_constant<tile_vectors>(
        vectors, [&]<int Vectors>() { multiply_small<Kind, Rows, Vectors>(product); });
  });
}

template <Arithmetic Kind>
class FlashAttention {
 public:
  FlashAttention(const PagedAttention& task, std::byte* scratch)
      : task_(task),
        layout_(task.head_size),
        room_(*reinterpret_cast<Room*>(scratch)),
        queries_(reinterpret_cast<float*>(scratch + sizeof(Room))),
        results_(queries_ + block_rows * layout_.width) {}

  static int64_t scratch_bytes(int64_t head_size) {
    return int64_t{sizeof(Room)} + 8 * block_rows * rounded_up(head_size, lanes);
  }

  void run() {
    const int64_t rows = task_.queries.count * task_.heads;
    for (int64_t first = 0; first < rows; first += block_rows) {
      const int64_t count = least(block_rows, rows - first);
      begin_block(first, count);
      const int64_t end = room_.rows[count - 1].end_key;
      for (int64_t key = room_.rows[0].first_key / page_keys * page_keys; key < end;
           key += page_keys) {
        const std::byte* const* page = task_.pages + key / page_keys;
        // So few rows wait for memory, unless a page's first tile asks for the next.
        next_page_ = rows <= block_rows && key + page_keys < end
                         ? reinterpret_cast<intptr_t>(page[1]) - reinterpret_cast<intptr_t>(page[0])
                         : 0;
        for (int64_t line = 4 * layout_.key_scales; next_page_ != 0 && line < layout_.bytes;
             line += line_bytes)
          __builtin_prefetch(page[1] + line);
        for (int64_t row = 0; row < count; row += tile_rows, next_page_ = 0)
          meet(reinterpret_cast<const float*>(*page), key, row, least(tile_rows, count - row));
      }
      end_block(count);
    }
  }

 private:
  static constexpr bool quantized = Format<Kind>::quantized;
  static constexpr int64_t block_rows = 8 * tile_rows;
  /// A row's peak follows its largest logit only once that is higher by this much.
  static constexpr float slack = 8;

  /// One head of one query.
  struct Row {
    int64_t first_key;
    int64_t end_key;
    int64_t bias_offset;
    const float* query;
    float* output;
  };

  struct alignas(line_bytes) Room {
    float logits[tile_rows][page_keys];  // And then the weights.
    float integer_weights[tile_rows][page_keys / 2];
    float totals[block_rows][lanes];  // Of the weights so far, in units of the peak's.
    float peaks[block_rows];
    float query_scales[block_rows];
    Row rows[block_rows];
  };

  /// Some rows, and the slots of a page that any of them sees, in whole vectors.
  struct Tile {
    const float* page;
    int64_t first_key;  // Of the page.
    int64_t row;
    int64_t count;
    int64_t begin;
    int64_t end;
  };

  void begin_block(int64_t first_row, int64_t count) const {
    const int64_t size = task_.head_size;
    int64_t token = first_row / task_.heads;
    int64_t head = first_row % task_.heads;
    for (int64_t row = 0; row < count; ++row) {
      const int64_t position = task_.queries.position + token;
      room_.rows[row] = {greatest(position - task_.before, 0),
                         least(position + task_.after + 1, task_.key_count),
                         token * task_.bias_query_stride + head * task_.bias_head_stride,
                         task_.queries.data + token * task_.queries.stride + head * size,
                         task_.output + token * task_.output_stride + head * size};
      // A finite peak gives minus infinity a weight of 0.
      const float sink = task_.sinks != nullptr ? task_.sinks[head] : -infinity;
      room_.peaks[row] = sink == -infinity ? -__FLT_MAX__ : sink;
      store(room_.totals[row], Floats{sink == -infinity ? 0 : sink - sink + 1});
      if (++head == task_.heads) {
        head = 0;
        ++token;
      }
    }
    std::memset(results_, 0, 4 * count * layout_.width);
    for (int64_t first = 0; first < count; first += lanes)
      prepare_queries(first, least(lanes, count - first));
  }

  void prepare_queries(int64_t first_row, int64_t rows) const {
    const auto query_at = [&](int64_t row) { return room_.rows[first_row + row].query; };
    float factors[lanes] = {};
    if constexpr (quantized) {
      const Floats scales = scales_of_rows(rows, task_.head_size, query_at);
      store(room_.query_scales + first_row, scales * task_.scale);
      store(factors, 1.0F / scales);
    }
    for (int64_t row = 0; row < rows; ++row) {
      float* const target = queries_ + (first_row + row) * layout_.width;
      if constexpr (quantized) {
        write_int16(query_at(row), task_.head_size, factors[row],
                    reinterpret_cast<std::byte*>(target));
      } else {
        for_each_vector(task_.head_size, [&](int64_t first, int64_t count) {
          store(target + first, load(query_at(row) + first, count) * task_.scale);
        });
      }
    }
  }

  void end_block(int64_t rows) const {
    for (int64_t row = 0; row < rows; ++row) {
      const float total = sum_of_lanes(load(room_.totals[row]));
      const bool is_zero = total == 0 && task_.zeroes_empty_rows;
      const float* const sums = results_ + row * layout_.width;
      float* const output = room_.rows[row].output;
      const float scale = 1 / total;
      for_each_vector(task_.head_size, [&](int64_t first, int64_t count) {
        store(output + first, is_zero ? Floats{} : load(sums + first) * scale, count);
      });
    }
  }

  TAMIS_INLINE void meet(const float* page, int64_t first_key, int64_t row, int64_t count) const {
    const Row& top = room_.rows[row];
    const Row& bottom = room_.rows[row + count - 1];
    const int64_t begin = greatest(top.first_key - first_key, 0);
    const int64_t end = least(bottom.end_key - first_key, page_keys);
    if (begin >= end) return;
    const bool is_whole = bottom.first_key <= first_key && top.end_key >= first_key + page_keys;
    const Tile tile = {
        page, first_key, row, count, begin / strip_keys * strip_keys, rounded_up(end, lanes)};
    for (int64_t slot = tile.begin; slot < tile.end; slot += strip_keys) {
      multiply_small<Kind>({queries_ + row * layout_.width,
                            layout_.width,
                            room_.query_scales + row,
                            {reinterpret_cast<const std::byte*>(page + layout_.key_at(slot)), 0,
                             layout_.head_steps, 4 * strip_keys},
                            next_page_,
                            room_.logits[0] + slot,
                            page_keys,
                            false},
                           count, (tile.end - slot) / lanes);
    }
    float scales[tile_rows];
    is_whole ? weigh<true>(tile, scales) : weigh<false>(tile, scales);
    for (int64_t column = 0; column < layout_.width; column += strip_keys) {
      multiply_small<Kind>(
          {quantized ? room_.integer_weights[0] : room_.logits[0],
           Format<Kind>::steps(page_keys),
           scales,
           {reinterpret_cast<const std::byte*>(page + layout_.values + column),
            quantized ? begin / 2 : begin, Format<Kind>::steps(end), 4 * layout_.width},
           next_page_,
           results_ + row * layout_.width + column,
           layout_.width,
           true},
          count, (layout_.width - column) / lanes);
    }
  }

  template <bool Whole, typename Body>
  static TAMIS_INLINE void for_each_slot(const Tile& tile, const Body& body) {
    if constexpr (Whole) {
      TAMIS_UNROLL
      for (int64_t slot = 0; slot < page_keys; slot += lanes) body(slot);
    } else {
      for (int64_t slot = tile.begin; slot < tile.end; slot += lanes) body(slot);
    }
  }

  /// Completes a row's logits, and gives each lane's largest.
  template <bool Whole>
  TAMIS_INLINE Floats complete(const Tile& tile, const Row& row, float* logits) const {
    const float* const key_scales = tile.page + layout_.key_scales;
    const float* const bias = task_.bias;
    const int64_t known = task_.key_count - tile.first_key;
    const auto within_page = [&](int64_t key) {
      return int32_t(least(greatest(key - tile.first_key, 0), page_keys));
    };
    const int32_t first = within_page(row.first_key);
    const int32_t end = within_page(row.end_key);
    const int64_t bias_offset = row.bias_offset + tile.first_key;
    Floats largest = broadcast(-infinity);
    for_each_slot<Whole>(tile, [&](int64_t slot) {
      Floats values = load(logits + slot);
      if constexpr (quantized) values *= load(key_scales + slot);
      if (bias != nullptr) values += load(bias + bias_offset + slot, Whole ? lanes : known - slot);
      if constexpr (!Whole) {
        const Ints slots = lane_numbers() + int32_t(slot);
        values = slots >= first && slots < end ? values : broadcast(-infinity);
      }
      if (quantized || !Whole || bias != nullptr) store(logits + slot, values);
      largest = maximum(values, largest);
    });
    return largest;
  }

  TAMIS_INLINE void raise_peak(int64_t row, float largest, bool has_sums) const {
    const float old = room_.peaks[row];
    const float peak = largest - old > slack ? largest : old;
    room_.peaks[row] = peak;
    if (!has_sums && task_.sinks == nullptr) return;
    const Floats shrinking = quick_exponential<false>(broadcast(old - peak));
    store(room_.totals[row], load(room_.totals[row]) * shrinking);
    float* const sums = results_ + row * layout_.width;
    for (int64_t first = 0; first < layout_.width; first += lanes)
      store(sums + first, load(sums + first) * shrinking);
  }

  /// Turns the tile's products into weights. If they are integers, it gives their scales.
  template <bool Whole>
  TAMIS_INLINE void weigh(const Tile& tile, float (&scales)[tile_rows]) const {
    Floats largest[tile_rows];
    Floats excess = {};
    for (int64_t row = 0; row < tile.count; ++row) {
      largest[row] = complete<Whole>(tile, room_.rows[tile.row + row], room_.logits[row]);
      excess = maximum(largest[row] - room_.peaks[tile.row + row], excess);
    }
    if (largest_lane(excess) > slack) {
      const bool has_sums = room_.rows[tile.row].first_key < tile.first_key;
      for (int64_t row = 0; row < tile.count; ++row)
        raise_peak(tile.row + row, largest_lane(largest[row]), has_sums);
    }

    const float* const value_scales = tile.page + layout_.value_scales;
    for (int64_t row = 0; row < tile.count; ++row) {
      float* const logits = room_.logits[row];
      const float peak = room_.peaks[tile.row + row];
      Floats total = {};
      Floats scaled_total = {};
      for_each_slot<Whole>(tile, [&](int64_t slot) {
        Floats weights = quick_exponential<quantized>(load(logits + slot) - peak);
        total += weights;
        if constexpr (quantized) scaled_total += weights *= load(value_scales + slot);
        store(logits + slot, weights);
      });
      store(room_.totals[tile.row + row], load(room_.totals[tile.row + row]) + total);
      if constexpr (quantized)
        scales[row] = (sum_of_lanes(scaled_total) + least_magnitude) * (1 / int16_reach);
    }
    for (int64_t row = 0; quantized && row < tile.count; ++row) {
      const float factor = 1 / scales[row];
      for_each_slot<Whole>(tile, [&](int64_t slot) {
        write(room_.integer_weights[row] + slot / 2,
              __builtin_convertvector(rounded(load(room_.logits[row] + slot), factor), Shorts));
      });
    }
  }

  const PagedAttention task_;
  const PageLayout<Kind> layout_;
  Room& room_;
  float* const queries_;  // [block_rows, width]
  float* const results_;  // The same.
  int64_t next_page_ = 0;
};

}  // namespace
}  // namespace tamis::kernels
