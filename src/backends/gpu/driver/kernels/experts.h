#pragma once

// A mixture of experts: the choices are listed by expert, the lists are cut into tiles, both layers
// run on those, and each row sums its choices. Nothing returns to the host in between.

#include "backends/gpu/driver/kernels/elementwise.h"
#include "backends/gpu/driver/kernels/operands.h"

namespace tamis::gpu {

/// The order within a list is left to chance, and changes no result.
struct ListChoices {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t choice) {
      const int64_t expert = choices[choice];
      if (expert < 0 || expert >= experts) return outside.raise();
      lists[expert * count + block.increment(&lengths[expert])] = static_cast<int32_t>(choice);
    });
  }
  bool operator==(const ListChoices&) const = default;

  const int64_t* choices;
  int64_t count;
  int64_t experts;
  int32_t* lists;    ///< [experts, count]
  int32_t* lengths;  ///< Zero at first.
  Alarm outside;
};

/// Some consecutive choices in one expert's list.
struct ExpertTile {
  static constexpr int size = 128;

  int32_t expert;
  int32_t first;
  int32_t count;
};

struct CutLists {
  int64_t blocks() const { return blocks_for(experts); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, experts, [&](int64_t expert) {
      ExpertTile* tile = tiles;
      for (int64_t other = 0; other < expert; ++other)
        tile += blocks_for(lengths[other], ExpertTile::size);
      for (int32_t first = 0; first < lengths[expert]; first += ExpertTile::size) {
        const int32_t rest = lengths[expert] - first;
        *tile++ = {static_cast<int32_t>(expert), first,
                   rest < ExpertTile::size ? rest : ExpertTile::size};
      }
    });
  }
  bool operator==(const CutLists&) const = default;

  const int32_t* lengths;
  int64_t experts;
  ExpertTile* tiles;  ///< Empty at first, and as many as there could be.
};

/// See `ops::Experts::Attributes`.
struct Gate {
  TAMIS_ON_DEVICE float operator()(float opening, float linear) const {
    opening = smaller(opening, limit);
    return opening * logistic(slope * opening) * (smaller(larger(linear, -limit), limit) + offset);
  }
  bool operator==(const Gate&) const = default;

  float slope;
  float limit;
  float offset;
  bool interleaved;
};

/// A block multiplies one tile of choices by as many columns. In the first layer, half of those
/// open the gates of the other half.
template <typename Element>
struct ExpertLayer {
  static constexpr int size = ExpertTile::size;
  static constexpr int step = 128 / sizeof(Element);

  struct Shared {
    union {
      // Of rows and of columns, for two steps: the next arrives while one is multiplied.
      Panel<Element, size, step> operands[2][2];
      Panel<float, size, size> sums;
    };
    int32_t choices[size];
    int32_t lines[2][size];  // Each one's row of the operands.
  };

  constexpr int64_t column_tiles() const { return blocks_for(columns, size); }
  int64_t blocks() const { return tile_count * column_tiles(); }

  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    const ExpertTile tile = tiles[block.index / column_tiles()];
    if (tile.count == 0) return;
    Shared& shared = block.template shared<Shared>();
    const int64_t first_column = block.index % column_tiles() * size;
    block.each(size, [&](int64_t line) {
      shared.lines[1][line] = tile.expert * columns + column_at(first_column, line);
      if (line >= tile.count) return;
      shared.choices[line] = lists[tile.expert * choice_count + tile.first + line];
      shared.lines[0][line] = shared.choices[line] / choices_a_row;
    });
    multiply(block, shared, tile.count);
    const auto result = [&](int row, int column) {
      const int32_t own = shared.lines[1][column];
      const float row_scale = row_scales != nullptr ? row_scales[shared.lines[0][row]] : 1;
      return shared.sums.at[row][column] * row_scale * column_scales[own] + biases[own];
    };
    if (hidden != nullptr) {
      block.each(tile.count * size / 2, [&](int item) {
        const int row = item / (size / 2);
        const int column = item % (size / 2);
        const int64_t place = first_column / 2 + column;
        const float value =
            place < columns / 2 ? gate(result(row, column), result(row, size / 2 + column)) : 0;
        put_operand(block, hidden_form, value, hidden,
                    shared.choices[row] * column_tiles() * (size / 2) + place);
      });
    } else {
      block.each(tile.count * size, [&](int item) {
        const int64_t place = first_column + item % size;
        if (place < columns)
          results[shared.choices[item / size] * columns + place] = result(item / size, item % size);
      });
    }
  }
  bool operator==(const ExpertLayer&) const = default;

  /// Past the end, it is some other column, whose sums are not used.
  TAMIS_ON_DEVICE int64_t column_at(int64_t first, int64_t line) const {
    if (hidden == nullptr) return (first + line) % columns;
    const int64_t output = (first / 2 + line % (size / 2)) % (columns / 2);
    const int64_t side = line / (size / 2);
    return gate.interleaved ? 2 * output + side : side * (columns / 2) + output;
  }

  template <typename Block>
  TAMIS_ON_DEVICE void multiply(Block& block, Shared& shared, int row_count) const {
    constexpr int piece = fetch_bytes / sizeof(Element);
    constexpr int pieces = step / piece;
    const auto fetch = [&](int64_t depth) {
      block.each(2 * size * pieces, [&](int item) {
        const int side = item / pieces / size;
        const int line = item / pieces % size;
        if (side == 0 && line >= row_count) return;
        const Element* source = (side == 0 ? rows : weights) + shared.lines[side][line] * stride;
        block.fetch(&shared.operands[depth / step % 2][side].at[line][item % pieces * piece],
                    source + depth + item % pieces * piece);
      });
    };
    typename Block::template Tile<Element, size, size> sums;
    fetch(0);
    for (int64_t depth = 0; depth < stride; depth += step) {
      block.await();
      if (depth + step < stride) fetch(depth + step);
      const auto& operands = shared.operands[depth / step % 2];
      sums.add(operands[0], operands[1], row_count);
    }
    sums.store(shared.sums);
  }

  const ExpertTile* tiles;
  int64_t tile_count;
  const int32_t* lists;
  int64_t choice_count;

  const Element* rows;
  const float* row_scales;  ///< Or null.
  int32_t choices_a_row;
  const Element* weights;  ///< [experts, columns, stride]
  const float* column_scales;
  const float* biases;
  int64_t columns;
  int64_t stride;

  // One of the two is null. Each has a row a choice, and the first is padded as an operand.
  Element* hidden;
  float* results;
  Gate gate;
  Form hidden_form;
};

/// In the order in which the row chose them.
struct SumChoices {
  int64_t blocks() const { return blocks_for(count); }
  template <typename Block>
  TAMIS_ON_DEVICE void run(Block& block) const {
    each_item(block, count, [&](int64_t item) {
      float sum = residual != nullptr ? residual[item] : 0;
      const int64_t first = item / width * chosen;
      for (int64_t choice = first; choice < first + chosen; ++choice)
        sum += shares[choice] * results[choice * width + item % width];
      target[item] = sum;
    });
  }
  bool operator==(const SumChoices&) const = default;

  const float* results;
  const float* shares;
  const float* residual;
  int64_t chosen;
  int64_t width;
  float* target;
  int64_t count;
};

}  // namespace tamis::gpu
