#pragma once

// The vector layer for bytes. An instruction set's file in bytes/ gives:
//   load_first_codes, store_first_codes     touch only that many bytes, at most a vector of them
//   widened          that many bytes, at most `lanes`, each in a lane
//   widened_to_pairs the same with two to a lane
//   nearest          rounds floats below 2^31, or saturates beyond 2^15; NaN gives the least
//   narrowed         four vectors plus the zero point in each 16 bits, saturated to u8, in order
//   even_products    the signed products of the even lanes, in 64 bits
//   dot_bytes        adds to each lane its 4 products of u8 and i8, whatever their values, less
//                    `byte_center` from each u8
//   byte_tile_rows   the rows of a tile that uses it
//   int16_slowness   how many times as many instructions dot_int16 needs for the same depth
//   look_up          a table of 256 bytes, for at most a vector of them

#include "kernels/vector/vector.h"

namespace tamis::kernels {
namespace {

using Codes = uint8_t __attribute__((vector_size(sizeof(Ints))));
using Pairs = int16_t __attribute__((vector_size(sizeof(Ints))));
using Wides = uint64_t __attribute__((vector_size(sizeof(Ints))));

constexpr int byte_center = row_center<Arithmetic::bytes>;

}  // namespace
}  // namespace tamis::kernels

#include TAMIS_BYTES_HEADER

namespace tamis::kernels {
namespace {

TAMIS_INLINE Codes load(const uint8_t* source, int64_t count = vector_bytes) {
  return count >= vector_bytes ? read<Codes>(source) : load_first_codes(source, count);
}

TAMIS_INLINE void store(uint8_t* target, Codes codes, int64_t count = vector_bytes) {
  count >= vector_bytes ? write(target, codes) : store_first_codes(target, codes, count);
}

/// The same where `count` is usually `Most`, and never more.
template <int Most>
TAMIS_INLINE Codes load_codes(const uint8_t* source, int64_t count) {
  return __builtin_expect(count == Most, 1) ? load(source, Most) : load_first_codes(source, count);
}

TAMIS_INLINE Codes broadcast(uint8_t code) { return code - Codes{}; }
TAMIS_INLINE Codes minimum(Codes left, Codes right) { return left < right ? left : right; }
TAMIS_INLINE Codes maximum(Codes left, Codes right) { return left > right ? left : right; }

/// Puts each odd lane into the even one before it.
TAMIS_INLINE Ints odd_lanes(Ints values) {
  return [=]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(values, values, (Lane | 1)...);
  }(std::make_integer_sequence<int, lanes>());
}

TAMIS_INLINE Wides even_lanes(Ints values) { return Wides(values) & 0xffffffffU; }

/// The upper 32 bits of what was computed for the even lanes, and for the odd ones.
TAMIS_INLINE Ints upper_halves(Wides even, Wides odd) {
  return [=]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(Ints(even), Ints(odd), (Lane % 2 * int{lanes} + (Lane | 1))...);
  }(std::make_integer_sequence<int, lanes>());
}

/// Calls `body(first, count)` for each whole vector of `total` bytes, and for what remains.
template <typename Body>
TAMIS_INLINE void for_each_codes(int64_t total, const Body& body) {
  int64_t first = 0;
  for (; first + vector_bytes <= total; first += vector_bytes) body(first, vector_bytes);
  if (first < total) body(first, total - first);
}

/// Within each 16 bytes, interleaves the first or the second halves of both, `Size` bytes at a
/// time.
template <int Size, int Half>
TAMIS_INLINE Codes zip_halves(Codes left, Codes right) {
  return [=]<int... Byte>(std::integer_sequence<int, Byte...>) {
    return __builtin_shufflevector(left, right,
                                   (Byte / 16 * 16 + 8 * Half + Byte % 16 / (2 * Size) * Size +
                                    Byte % Size + Byte / Size % 2 * int{vector_bytes})...);
  }(std::make_integer_sequence<int, vector_bytes>());
}

/// Word i of the result, counting through its four vectors, holds byte i of each of the sources.
TAMIS_INLINE void interleave(const Codes (&sources)[4], Ints (&words)[4]) {
  // The zips stay within 16 bytes, so each word first goes where they will pick it up.
  const auto spread = [](Codes codes) {
    return [=]<int... Lane>(std::integer_sequence<int, Lane...>) {
      return Codes(
          __builtin_shufflevector(Ints(codes), Ints(codes), (Lane % 4 * lanes / 4 + Lane / 4)...));
    }(std::make_integer_sequence<int, lanes>());
  };
  const Codes first = spread(sources[0]);
  const Codes second = spread(sources[1]);
  const Codes third = spread(sources[2]);
  const Codes fourth = spread(sources[3]);
  const Codes low[] = {zip_halves<1, 0>(first, second), zip_halves<1, 0>(third, fourth)};
  const Codes high[] = {zip_halves<1, 1>(first, second), zip_halves<1, 1>(third, fourth)};
  words[0] = Ints(zip_halves<2, 0>(low[0], low[1]));
  words[1] = Ints(zip_halves<2, 1>(low[0], low[1]));
  words[2] = Ints(zip_halves<2, 0>(high[0], high[1]));
  words[3] = Ints(zip_halves<2, 1>(high[0], high[1]));
}

}  // namespace
}  // namespace tamis::kernels
