#pragma once

// The inner instructions of NEON's tiles: see multiplier.h. They are volatile assembly, so that
// they keep the order in which a tile gives them. That order suits cores that do not reorder, and
// leaves the compiler no reason to spill.

namespace tamis::kernels {
namespace {

/// Makes the value at this place in the order.
template <typename Vector>
TAMIS_INLINE Vector pinned(Vector value) {
  asm volatile("" : "+w"(value));
  return value;
}

TAMIS_INLINE Ints load_sixteen_bytes(const std::byte* source) {
  return Ints(vld1q_u8(reinterpret_cast<const uint8_t*>(source)));
}

/// Into the low end of a vector, whose other lanes are of no account.
template <int Bytes>
TAMIS_INLINE Ints load_low(const std::byte* source) {
  if constexpr (Bytes == 16) return load_sixteen_bytes(source);
  if constexpr (Bytes == 8) return Ints(vcombine_u16(load_eight_bytes(source), uint16x4_t{}));
  int32_t word = 0;
  __builtin_memcpy(&word, source, sizeof(word));
  return vdupq_n_s32(word);
}

/// Rows and weights as they are stored, a word to a step.
struct WordsByLane {
  static constexpr Pairing by = Pairing::lane;
  static constexpr int steps = 4;
  static constexpr int pieces = 1;
  static constexpr int piece_bytes = 0;
  static constexpr int uses = 1;
  static constexpr bool unpacks_rows = false;

  /// ARMv7 has too few registers, and its loads add nothing to an address.
  template <typename Value>
  static TAMIS_INLINE Value in_register(Value value) {
#if defined(__aarch64__)
    asm("" : "+r"(value));
#endif
    return value;
  }

  template <int Steps>
  static TAMIS_INLINE Ints row(const std::byte* source) {
    return pinned(load_low<4 * Steps>(source));
  }
  static TAMIS_INLINE void make_room() {}
  static TAMIS_INLINE Ints unpack_row(Ints row) { return row; }
  static TAMIS_INLINE Ints fetch(const std::byte* weights) {
    return pinned(load_sixteen_bytes(weights));
  }
  static TAMIS_INLINE Ints unpack(Ints weights, int /*piece*/) { return weights; }
  static TAMIS_INLINE Ints arranged(Ints weights) { return weights; }
  static TAMIS_INLINE Ints made(Ints weights) { return pinned(weights); }
};

template <>
struct Multiplier<Arithmetic::f32> : WordsByLane {
  template <int Lane>
  static TAMIS_INLINE Floats add(Ints row, Ints weights, Floats sum) {
#if defined(__aarch64__)
    asm volatile("fmla %0.4s, %1.4s, %2.s[%3]" : "+w"(sum) : "w"(weights), "w"(row), "n"(Lane));
#else
    asm volatile(
        ".if %c3 < 2\nvmla.f32 %q0, %q1, %e2[%c3]\n.else\n"
        "vmla.f32 %q0, %q1, %f2[%c3 - 2]\n.endif"
        : "+w"(sum)
        : "w"(weights), "t"(row), "n"(Lane));
#endif
    return sum;
  }
};

template <>
struct Multiplier<Arithmetic::f32_on_f16> : Multiplier<Arithmetic::f32> {
  static constexpr int steps = 2;
  static constexpr int pieces = 2;
  static constexpr int piece_bytes = 8;

  template <int Steps>
  static TAMIS_INLINE Ints row(const std::byte* source) {
    return WordsByLane::row<2 * Steps>(source);
  }
  static TAMIS_INLINE uint16x4_t fetch(const std::byte* weights) {
    return pinned(load_eight_bytes(weights));
  }
  static TAMIS_INLINE Ints unpack(uint16x4_t halves, int /*piece*/) {
    return pinned(Ints(from_halves(halves)));
  }
};

/// Laid out as f16 is, it needs no register for a mask.
template <>
struct Multiplier<Arithmetic::f32_on_bf16> : Multiplier<Arithmetic::f32_on_f16> {
  static TAMIS_INLINE Ints unpack(uint16x4_t halves, int /*piece*/) {
    return pinned(Ints(vshll_n_u16(halves, 16)));
  }
  static TAMIS_INLINE Ints arranged(Ints weights) {
    return Ints(vcombine_s16(vmovn_s32(weights), vshrn_n_s32(weights, 16)));
  }
};

/// A piece has one value of depth in each half. Only the first registers have lanes of 16 bits.
struct HalvesByLane : WordsByLane {
  static constexpr int uses = 2;

#if defined(__aarch64__)
  template <int Lane>
  static TAMIS_INLINE Ints add(Ints row, auto weights, Ints sum) {
    if constexpr (Lane % 2 == 1 && sizeof(weights) == 16) {
      asm volatile("smlal2 %0.4s, %1.8h, %2.h[%3]" : "+w"(sum) : "w"(weights), "x"(row), "n"(Lane));
    } else {
      asm volatile("smlal %0.4s, %1.4h, %2.h[%3]" : "+w"(sum) : "w"(weights), "x"(row), "n"(Lane));
    }
    return sum;
  }
#else
  static TAMIS_INLINE void make_room() { asm volatile("" ::: "q0", "q1", "q2", "q3"); }

  template <int Lane>
  static TAMIS_INLINE Ints add(Ints row, int16x8_t weights, Ints sum) {
    const int16x4_t half = Lane % 2 == 0 ? vget_low_s16(weights) : vget_high_s16(weights);
    asm volatile(
        ".if %c3 < 4\nvmlal.s16 %q0, %P1, %e2[%c3]\n.else\n"
        "vmlal.s16 %q0, %P1, %f2[%c3 - 4]\n.endif"
        : "+w"(sum)
        : "w"(half), "x"(row), "n"(Lane));
    return sum;
  }
#endif
};

template <>
struct Multiplier<Arithmetic::int16> : HalvesByLane {
#if defined(__aarch64__)
  // To bring both halves into one register would take a third.
  static constexpr int pieces = 2;
  static constexpr int uses = 1;

  static TAMIS_INLINE int16x4_t unpack(Ints weights, int piece) {
    return pinned(piece == 0 ? vmovn_s32(weights) : vshrn_n_s32(weights, 16));
  }
#else
  static TAMIS_INLINE int16x8_t unpack(Ints weights, int /*piece*/) {
    asm volatile("vuzp.16 %e0, %f0" : "+w"(weights));
    return int16x8_t(weights);
  }
#endif
};

#if !defined(__ARM_FEATURE_DOTPROD)

/// Both operands are widened to int16. A vector holds its four columns' first values, and so on.
template <>
struct Multiplier<Arithmetic::bytes> : HalvesByLane {
  static constexpr int steps = 2;
  static constexpr int pieces = 2;
  static constexpr int piece_bytes = 8;
  static constexpr bool unpacks_rows = true;

  template <int Steps>
  static TAMIS_INLINE uint8x8_t row(const std::byte* source) {
    return pinned(Steps == 2 ? uint8x8_t(load_eight_bytes(source))
                             : vget_low_u8(uint8x16_t(load_low<4>(source))));
  }
  static TAMIS_INLINE Ints unpack_row(uint8x8_t codes) { return pinned(Ints(vmovl_u8(codes))); }
  static TAMIS_INLINE int8x8_t fetch(const std::byte* weights) {
    return pinned(int8x8_t(load_eight_bytes(weights)));
  }
  static TAMIS_INLINE int16x8_t unpack(int8x8_t codes, int /*piece*/) {
    return pinned(vmovl_s8(codes));
  }
  static TAMIS_INLINE Ints arranged(Ints weights) {
    return picked_bytes(weights, Ints{0x0c080400, 0x0d090501, 0x0e0a0602, 0x0f0b0703});
  }
};

#elif !defined(__ARM_FEATURE_MATMUL_INT8)

template <>
struct Multiplier<Arithmetic::int8> : WordsByLane {
  template <int Lane>
  static TAMIS_INLINE Ints add(Ints row, Ints weights, Ints sum) {
    asm volatile("sdot %0.4s, %1.16b, %2.4b[%3]" : "+w"(sum) : "w"(weights), "w"(row), "n"(Lane));
    return sum;
  }
};

template <>
constexpr int row_center<Arithmetic::bytes> = 128;

template <>
struct Multiplier<Arithmetic::bytes> : Multiplier<Arithmetic::int8> {
  static constexpr bool unpacks_rows = true;
  static TAMIS_INLINE Ints unpack_row(Ints codes) { return pinned(Ints(uint8x16_t(codes) ^ 0x80)); }
};

#else

struct BySquare {
  static constexpr Pairing by = Pairing::square;

  static TAMIS_INLINE Ints fetch(const std::byte* weights) {
    return pinned(load_sixteen_bytes(weights));
  }
};

template <>
struct Multiplier<Arithmetic::int8> : BySquare {
  static TAMIS_INLINE Ints add(Ints rows, Ints columns, Ints sums) {
    asm volatile("smmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(rows), "w"(columns));
    return sums;
  }
};

template <>
struct Multiplier<Arithmetic::bytes> : BySquare {
  static TAMIS_INLINE Ints add(Ints rows, Ints columns, Ints sums) {
    asm volatile("usmmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(rows), "w"(columns));
    return sums;
  }
};

template <>
struct Multiplier<Arithmetic::bf16> : BySquare {
  static TAMIS_INLINE Floats add(Ints rows, Ints columns, Floats sums) {
    asm volatile("bfmmla %0.4s, %1.8h, %2.8h" : "+w"(sums) : "w"(rows), "w"(columns));
    return sums;
  }
};

#endif

}  // namespace
}  // namespace tamis::kernels
