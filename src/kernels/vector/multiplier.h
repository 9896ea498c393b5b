#pragma once

// How a tile's rows meet its weights. Unless an instruction set specialises `Multiplier` for an
// arithmetic, each word of a row is broadcast and multiplied by the functions of vector.h.
//
// One that goes by lane multiplies a vector by one lane of another. It gives:
//   steps          how many steps of a row one register holds
//   make_room      keeps all else out of the registers that the rows need
//   row<Steps>     loads that many steps of a row, or only one
//   unpack_row     makes that an operand, which is work only if `unpacks_rows`
//   pieces, uses   in how many pieces a vector of weights is taken, and how many lanes each meets
//   piece_bytes    how far apart the pieces begin
//   in_register    hides a value from the compiler, where addresses gain from that
//   fetch, unpack  load one such piece of the weights, and then make it an operand
//   made           has an operand that was unpacked otherwise ready at this point
//   add<Lane>
//   arranged       a vector of weights as a panel is to hold it
//
// One that goes by square multiplies two rows by two columns, over two steps. It gives `fetch`
// and `add`.

#include "kernels/kernels.h"

namespace tamis::kernels {
namespace {

enum class Pairing { broadcast, lane, square };

template <Arithmetic>
struct Multiplier {
  static constexpr Pairing by = Pairing::broadcast;
};

template <Arithmetic Kind>
constexpr bool by_lane = Multiplier<Kind>::by == Pairing::lane;
template <Arithmetic Kind>
constexpr bool by_square = Multiplier<Kind>::by == Pairing::square;

/// What is taken off each of a row's codes, where only signed bytes can be multiplied.
template <Arithmetic Kind>
constexpr int row_center = 0;

}  // namespace
}  // namespace tamis::kernels
