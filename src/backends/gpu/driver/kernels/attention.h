#pragma once

// Attention of every kind: banded or causal, ragged or padded, on given keys or kept ones.

#include "backends/gpu/driver/kernels/block.h"

namespace tamis::gpu {

/// Rows, keys and values of a head go in tiles of this size. A page holds one tile of keys.
inline constexpr int attention_tile = 64;

/// A page is [2, positions, width]: keys, and then values.
struct KeepKeys {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      float* target = targets[item / width] + item % width;
      target[0] = keys[item];
      target[attention_tile * width] = values[item];
    });
  }
  bool operator==(const KeepKeys&) const = default;

  const float* keys;
  const float* values;
  float* const* targets;  ///< Where each row's key goes.
  int64_t width;
  int64_t count;
};

/// One tile of one sequence's rows. The heads that share keys are rows too, so a token has several.
struct AttentionTask {
  // Where the sequence begins in each tensor. For kept keys, `keys` is its first page in the list.
  int64_t queries;
  int64_t keys;
  int64_t bias;
  int64_t output;

  int64_t query_position;
  int64_t key_position;
  int64_t key_count;
  int64_t first_row;
  int64_t row_count;
};

struct AttentionLayout {
  struct Steps {
    bool operator==(const Steps&) const = default;
    int64_t head;
    int64_t token;
  };
  bool operator==(const AttentionLayout&) const = default;

  const AttentionTask* tasks;
  int64_t task_count;
  int64_t key_heads;
  int64_t group;  ///< How many heads share keys.
  int64_t head_size;

  const float* queries;
  Steps query_steps;
  const float* keys;
  const float* values;
  const float* const* pages;  ///< Instead of those two, or null.
  Steps key_steps;
  const float* sinks;
  const float* bias;
  Steps bias_steps;
  int64_t bias_key_step;
  float* output;

  // As in `ops::Attention`.
  int64_t before;
  int64_t after;
  float scale;
  float outside;
  bool zeroes_empty_rows;

  Alarm overflow;
};

/// A block keeps a running softmax over tiles of keys, which are aligned to positions, so that a
/// result does not depend on its chunk. It makes one tile of the values of one key head.
template <typename Element>
struct Attend : AttentionLayout {
  static constexpr int size = attention_tile;
  /// That many threads share a row, and each has a running softmax of its own keys.
  static constexpr int parts = block_threads / size;

  struct Shared {
    Panel<Element, size, size> queries;
    Panel<Element, size, size> weights;
    Panel<Element, size, size> held;  // Keys, and then values.
    Panel<float, size, size> products;
    Panel<float, size, size> sums;
    int64_t tokens[size];
    int64_t heads[size];
    float tile_peaks[size][parts];
    float peaks[size][parts];
    float totals[size][parts];
    float fades[size];
  };

  constexpr int64_t head_tiles() const { return blocks_for(head_size, size); }
  int64_t blocks() const { return task_count * key_heads * head_tiles(); }

  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    const int64_t number = block.index / head_tiles();
    const Work<Block> work = {*this,
                              block,
                              block.template shared<Shared>(),
                              tasks[number / key_heads],
                              number % key_heads,
                              block.index % head_tiles() * size};
    work.run();
  }
  bool operator==(const Attend&) const = default;

 private:
  template <typename Block>
  struct Work {
    using Tile = typename Block::template Tile<Element, size, size>;

    TAMIS_ON_DEVICE void run() const {
      int64_t first = task.key_position;
      int64_t end = first + task.key_count;
      // With a finite bias outside the band, a row that has nothing better sees those keys too.
      if (std::isinf(all.outside)) {
        const int64_t earliest = position_of(0) - all.before;
        const int64_t latest = position_of(task.row_count - 1) + all.after;
        if (earliest > first) first = earliest;
        if (latest < end) end = latest + 1;
      }
      begin();
      if (all.head_size <= size) load_queries(0);
      for (int64_t start = first / size * size; start < end; start += size) {
        const Keys keys = keys_from(start);
        find_products(keys);
        weigh(start);
        add_values(keys);
      }
      finish();
    }

    TAMIS_ON_DEVICE int64_t position_of(int64_t row) const {
      return task.query_position + (task.first_row + row) / all.group;
    }

    /// A sink is the first key, and has no value.
    TAMIS_ON_DEVICE void begin() const {
      each_part([&](int row, int part) {
        const int64_t head = key_head * all.group + (task.first_row + row) % all.group;
        shared.peaks[row][part] = all.sinks != nullptr ? all.sinks[head] : -INFINITY;
        shared.totals[row][part] = all.sinks != nullptr && part == 0 ? 1 : 0;
        for (int column = part; column < size; column += parts) shared.sums.at[row][column] = 0;
        if (part != 0) return;
        shared.tokens[row] = (task.first_row + row) / all.group;
        shared.heads[row] = head;
      });
    }

    TAMIS_ON_DEVICE bool has_key(int64_t position) const {
      return position >= task.key_position && position < task.key_position + task.key_count;
    }

    /// The part of a tile that has keys. The pointers are to its first, of this key head.
    struct Keys {
      const float* keys;
      const float* values;
      int first;
      int64_t end;
    };

    TAMIS_ON_DEVICE Keys keys_from(int64_t start) const {
      const int64_t skipped = start - task.key_position;
      const int64_t head = key_head * all.key_steps.head;
      const int64_t end = task.key_count - skipped;
      if (all.pages != nullptr) {
        const float* page = all.pages[task.keys + start / size] + head;
        return {page, page + size * all.key_steps.token, 0, end};
      }
      const int64_t place = task.keys + head + (skipped > 0 ? skipped : 0) * all.key_steps.token;
      return {all.keys + place, all.values + place, static_cast<int>(skipped < 0 ? -skipped : 0),
              end};
    }

    TAMIS_ON_DEVICE Element operand(float value) const {
      if (std::is_same_v<Element, Float16> && fabsf(value) > largest_half) all.overflow.raise();
      return rounded_to<Element>(block, value);
    }

    /// Zero where there is none, since memory may hold anything there.
    TAMIS_ON_DEVICE Element element_of(const float* rows, const Keys& keys, int key,
                                       int64_t index) const {
      const bool is_there = key >= keys.first && key < keys.end && index < all.head_size;
      return operand(is_there ? rows[(key - keys.first) * all.key_steps.token + index] : 0);
    }

    TAMIS_ON_DEVICE void load_queries(int64_t depth) const {
      block.each(task.row_count * size, [&](int item) {
        const int row = item / size;
        const int64_t index = depth + item % size;
        const float* query = all.queries + task.queries +
                             shared.tokens[row] * all.query_steps.token +
                             shared.heads[row] * all.query_steps.head;
        shared.queries.at[row][item % size] = operand(index < all.head_size ? query[index] : 0);
      });
    }

    TAMIS_ON_DEVICE void find_products(const Keys& keys) const {
      Tile products;
      for (int64_t depth = 0; depth < all.head_size; depth += size) {
        if (all.head_size > size) load_queries(depth);
        block.each(size * size, [&](int item) {
          shared.held.at[item / size][item % size] =
              element_of(keys.keys, keys, item / size, depth + item % size);
        });
        products.add(shared.queries, shared.held, task.row_count);
      }
      products.store(shared.products);
    }

    TAMIS_ON_DEVICE float logit_of(int row, int64_t position, float product) const {
      const int64_t distance = position - task.query_position - shared.tokens[row];
      const bool is_in_band = distance >= -all.before && distance <= all.after;
      if (!has_key(position) || (!is_in_band && std::isinf(all.outside))) return -INFINITY;
      float bias = is_in_band ? 0 : all.outside;
      if (is_in_band && all.bias != nullptr) {
        bias = all.bias[task.bias + shared.tokens[row] * all.bias_steps.token +
                        shared.heads[row] * all.bias_steps.head + position * all.bias_key_step];
      }
      return product * all.scale + bias;
    }

    TAMIS_ON_DEVICE void weigh(int64_t start) const {
      each_part([&](int row, int part) {
        float peak = shared.peaks[row][part];
        for (int key = part; key < size; key += parts) {
          float& logit = shared.products.at[row][key];
          logit = logit_of(row, start + key, logit);
          peak = larger(peak, logit);
        }
        shared.tile_peaks[row][part] = peak;
      });
      each_part([&](int row, int part) {
        float peak = -INFINITY;
        for (const float own : shared.tile_peaks[row]) peak = larger(peak, own);
        const float base = peak == -INFINITY ? 0 : peak;
        const float fade = expf(shared.peaks[row][part] - base);
        float total = shared.totals[row][part] * fade;
        for (int key = part; key < size; key += parts) {
          const float weight = expf(shared.products.at[row][key] - base);
          shared.weights.at[row][key] = rounded_to<Element>(block, weight);
          total += weight;
        }
        shared.peaks[row][part] = peak;
        shared.totals[row][part] = total;
        if (part == 0) shared.fades[row] = fade;
      });
    }

    TAMIS_ON_DEVICE void add_values(const Keys& keys) const {
      block.each(size * size, [&](int item) {
        shared.held.at[item % size][item / size] =
            element_of(keys.values, keys, item / size, first_index + item % size);
      });
      Tile products;
      products.add(shared.weights, shared.held, task.row_count);
      products.store(shared.products);
      block.each(task.row_count * size, [&](int item) {
        float& sum = shared.sums.at[item / size][item % size];
        sum = sum * shared.fades[item / size] + shared.products.at[item / size][item % size];
      });
    }

    TAMIS_ON_DEVICE void finish() const {
      block.each(task.row_count * size, [&](int item) {
        const int row = item / size;
        const int64_t index = first_index + item % size;
        if (index >= all.head_size) return;
        float total = 0;
        for (const float own : shared.totals[row]) total += own;
        const bool is_zero = total == 0 && (all.zeroes_empty_rows || task.key_count == 0);
        const int64_t head = shared.tokens[row] * all.key_heads * all.group + shared.heads[row];
        all.output[task.output + head * all.head_size + index] =
            is_zero ? 0 : shared.sums.at[row][item % size] / total;
      });
    }

    template <typename Body>
    TAMIS_ON_DEVICE void each_part(const Body& body) const {
      block.each(task.row_count * parts, [&](int item) { body(item / parts, item % parts); });
    }

    const AttentionLayout& all;
    Block& block;
    Shared& shared;
    AttentionTask task;
    int64_t key_head;
    int64_t first_index;
  };
};

}  // namespace tamis::gpu
