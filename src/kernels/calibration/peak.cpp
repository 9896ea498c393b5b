// Written in assembly, apart from the kernels, so that a flaw of theirs cannot lower the peak.

#include "kernels/calibration/peak.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "kernels/amx_kernels.h"

#if defined(__x86_64__)
#include "kernels/vector/amx.h"
#endif

namespace tamis::kernels {
namespace {

constexpr int rounds = 20'000'000;
constexpr int chains = 12;

struct Loop {
  void (*run)();
  double values_per_step;
};

#if defined(__x86_64__)

// Registers 0 to 11 hold independent sums, 12 and 13 the operands, and 14 a product.
#define LOOP(step)                                                                                \
  [] {                                                                                            \
    int left = rounds;                                                                            \
    asm volatile("vzeroall\n1:\n.irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" step                          \
                 "\n.endr\ndec %0\njnz 1b\nvzeroupper"                                            \
                 : "+r"(left)::"cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",      \
                   "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"); \
  }
#define FUSED(instruction, r) LOOP(instruction " %%" r "12, %%" r "13, %%" r "\\n")
#define PAIRS(source, r) \
  "vpmaddwd %%" r source ", %%" r "13, %%" r "14\nvpaddd %%" r "14, %%" r "\\n, %%" r "\\n"
#define QUADS(source, r) "vpmaddubsw %%" r source ", %%" r "13, %%" r "14\n" PAIRS("14", r)

/// A product of tile registers takes as long as so many of vectors.
constexpr int vectors_per_tile = 32;
constexpr int tile_words = register_side * register_side * register_side / vectors_per_tile;

template <bool OfBf16>
void multiply_tile_registers() {
  const TileRegisters registers;
  const auto multiply = [&]<int... Sums>(std::integer_sequence<int, Sums...>) {
    ((OfBf16 ? registers.dot_bf16<Sums % 6, 6, 7>() : registers.dot_bytes<Sums % 6, 6, 7>()), ...);
  };
  for (int left = rounds / vectors_per_tile; left > 0; --left)
    multiply(std::make_integer_sequence<int, chains>());
}

std::map<std::string, Loop> loops_of(std::string_view set) {
  if (set == "avx2") {
    return {{"f32", {FUSED("vfmadd231ps", "ymm"), 8}},
            {"int16", {LOOP(PAIRS("12", "ymm")), 16}},
            {"int8", {LOOP("vpsignb %%ymm12, %%ymm13, %%ymm14\n" QUADS("14", "ymm")), 32}}};
  }
  if (set == "avx_vnni") {
    return {{"f32", {FUSED("vfmadd231ps", "ymm"), 8}},
            {"int16", {FUSED("%{vex%} vpdpwssd", "ymm"), 16}},
            {"int8", {FUSED("%{vex%} vpdpbusd", "ymm"), 32}}};
  }
  if (set == "avx512") {
    return {{"f32", {FUSED("vfmadd231ps", "zmm"), 16}},
            {"int16", {LOOP(PAIRS("12", "zmm")), 32}},
            {"int8", {LOOP("vpsubb %%zmm12, %%zmm13, %%zmm14\n" QUADS("14", "zmm")), 64}}};
  }
  if (set != "avx512_vnni" && set != amx_name) return {};
  std::map<std::string, Loop> loops = {{"f32", {FUSED("vfmadd231ps", "zmm"), 16}},
                                       {"int16", {FUSED("vpdpwssd", "zmm"), 32}},
                                       {"int8", {FUSED("vpdpbusd", "zmm"), 64}}};
  if (__builtin_cpu_supports("avx512bf16")) loops["bf16"] = {FUSED("vdpbf16ps", "zmm"), 32};
  if (set == amx_name) {
    loops["amx int8"] = {multiply_tile_registers<false>, 4 * tile_words};
    loops["amx bf16"] = {multiply_tile_registers<true>, 2 * tile_words};
  }
  return loops;
}

#elif defined(__aarch64__)

// Twelve sums would wait for each other on a core with four pipes.
#define LOOP(step)                                                                             \
  [] {                                                                                         \
    int left = rounds / 2;                                                                     \
    asm volatile(                                                                              \
        ".arch armv8.2-a+dotprod+i8mm+bf16\n"                                                  \
        ".irp n," SUMS                                                                         \
        ",24\nmovi v\\n\\().16b, 0\n.endr\n"                                                   \
        "1:\n.irp n," SUMS "\n" step "\n.endr\nsubs %w0, %w0, 1\nb.ne 1b"                      \
        : "+r"(left)::"cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", \
          "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22",  \
          "v23", "v24");                                                                       \
  }
#define SUMS "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23"
#define FUSED(instruction, shape) LOOP(instruction " v\\n\\().4s, v24." shape ", v24." shape)

std::map<std::string, Loop> loops_of(std::string_view set) {
  if (!set.starts_with("neon")) return {};
  std::map<std::string, Loop> loops = {{"f32", {FUSED("fmla", "4s"), 4}}};
  if (set == "neon") return loops;
  loops["int8"] =
      set == "neon_dot" ? Loop{FUSED("sdot", "16b"), 16} : Loop{FUSED("smmla", "16b"), 32};
  loops["split_int8"] = {loops["int8"].run, loops["int8"].values_per_step / 3};
  if (set == "neon_bf16") loops["bf16"] = {FUSED("bfmmla", "8h"), 16};
  return loops;
}

#elif defined(__arm__)

__attribute__((target("fpu=neon"))) void multiply_neon() {
  int left = rounds;
  asm volatile(
      ".irp n,0,4,5,6,7,8,9,10,11,12,13,14,15\nvmov.i32 q\\n, #0\n.endr\n"
      "1:\n.irp n,4,5,6,7,8,9,10,11,12,13,14,15\nvmla.f32 q\\n, q0, d0[0]\n.endr\n"
      "subs %0, #1\nbne 1b"
      : "+r"(left)::"cc", "q0", "q4", "q5", "q6", "q7", "q8", "q9", "q10", "q11", "q12", "q13",
        "q14", "q15");
}

std::map<std::string, Loop> loops_of(std::string_view set) {
  if (set != "neon") return {};
  return {{"f32", {multiply_neon, 4}}};
}

#else

std::map<std::string, Loop> loops_of(std::string_view) { return {}; }

#endif

/// A loop is so short that the system might leave two of them on one processor.
void run_pinned(Loop loop, int index) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  index %= CPU_COUNT(&allowed);
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &allowed) && index-- != 0) CPU_CLR(processor, &allowed);
  }
  sched_setaffinity(0, sizeof(allowed), &allowed);
  loop.run();
}

}  // namespace

std::map<std::string, double> measure_peaks(std::string_view instruction_set, int threads) {
  std::map<std::string, double> peaks;
  for (const auto& [arithmetic, loop] : loops_of(instruction_set)) {
    for (int attempt = 0; attempt < 10; ++attempt) {
      const auto start = std::chrono::steady_clock::now();
      std::vector<std::jthread> workers(threads);
      for (int index = 0; index < threads; ++index)
        workers[index] = std::jthread(run_pinned, loop, index);
      workers.clear();
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      const double work = 1.0 * threads * rounds * chains * loop.values_per_step;
      peaks[arithmetic] = std::max(peaks[arithmetic], work / time.count());
    }
  }
  return peaks;
}

std::string peak_name(Arithmetic arithmetic, const TileKernel& tile) {
  const std::string name = arithmetic_names[static_cast<int>(arithmetic)];
  if (std::string_view(tile.name) == amx_name) return "amx " + name;
  if (name.find("f32") != std::string::npos) return "f32";
  return name.ends_with("int16") ? "int16" : name;
}

}  // namespace tamis::kernels
