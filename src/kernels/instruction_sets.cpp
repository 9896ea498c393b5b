#include "kernels/instruction_sets.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/environment.h"
#include "base/error.h"
#include "kernels/amx.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) || defined(__arm__)
#include <sys/auxv.h>
#endif

namespace tamis::kernels {

extern const Kernels generic_kernels, avx2_kernels, avx_vnni_kernels, avx512_kernels,
    avx512_vnni_kernels;
extern const Kernels simd128_kernels;
extern const ProductKernels bf16_kernels;
extern const ProductKernels avx512_paired_kernels[2];
extern const Kernels neon_kernels;
extern const ProductKernels neon_dot_int8_kernels[2], neon_i8mm_int8_kernels[2];
extern const BlockTable neon_dot_block_kernels;
extern const ByteKernels neon_dot_byte_kernels, neon_i8mm_byte_kernels;

namespace {

#if defined(__aarch64__)

/// Each extension replaces a few kernels of the set before it.
void add_neon_extensions(std::vector<InstructionSet>& sets) {
  const auto extend = [&](Kernels& table, const char* name, bool is_present) {
    table = *sets.back().kernels;
    table.name = name;
    sets.push_back({&table, sets.back().supported && is_present});
  };
  const auto set_int8 = [](Kernels& table, const ProductKernels(&products)[2]) {
    table.products[static_cast<int>(Arithmetic::int8)] = products[0];
    table.products[static_cast<int>(Arithmetic::split_int8)] = products[1];
  };
  static Kernels dot;
  extend(dot, "neon_dot", (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0);
  set_int8(dot, neon_dot_int8_kernels);
  dot.blocks = &neon_dot_block_kernels;
  dot.bytes = &neon_dot_byte_kernels;
  static Kernels i8mm;
  extend(i8mm, "neon_i8mm", (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0);
  set_int8(i8mm, neon_i8mm_int8_kernels);
  i8mm.bytes = &neon_i8mm_byte_kernels;
  static Kernels bf16;
  extend(bf16, "neon_bf16", (getauxval(AT_HWCAP2) & HWCAP2_BF16) != 0);
  bf16.products[static_cast<int>(Arithmetic::bf16)] = bf16_kernels;
}

#endif

std::vector<InstructionSet> detect_vectors() {
#if defined(__wasm_simd128__)
  std::vector<InstructionSet> sets = {{&simd128_kernels, true}};
#else
  std::vector<InstructionSet> sets = {{&generic_kernels, true}};
#endif
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("f16c");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  unsigned features = 0;
  unsigned unused = 0;
  __get_cpuid_count(7, 1, &features, &unused, &unused, &unused);
  sets.push_back({&avx2_kernels, avx2});
  sets.push_back({&avx_vnni_kernels, avx2 && (features & bit_AVXVNNI) != 0});
  sets.push_back({&avx512_kernels, avx512});
  static Kernels widest = avx512_vnni_kernels;
  const bool vnni = avx512 && __builtin_cpu_supports("avx512vnni");
  if (vnni && __builtin_cpu_supports("avx512bf16"))
    widest.products[static_cast<int>(Arithmetic::bf16)] = bf16_kernels;
  std::ranges::copy(avx512_paired_kernels,
                    &widest.products[static_cast<int>(Arithmetic::paired_f32)]);
  sets.push_back({&widest, vnni});
#elif defined(__aarch64__)
  sets.push_back({&neon_kernels, (getauxval(AT_HWCAP) & HWCAP_ASIMD) != 0});
  add_neon_extensions(sets);
#elif defined(__arm__)
  sets.push_back({&neon_kernels, (getauxval(AT_HWCAP) & HWCAP_ARM_NEON) != 0});
#endif
  return sets;
}

std::span<const InstructionSet> vector_sets() {
  static const std::vector<InstructionSet> sets = detect_vectors();
  return sets;
}

std::vector<InstructionSet> detect_all() {
  std::vector<InstructionSet> sets(vector_sets().begin(), vector_sets().end());
#if defined(__x86_64__)
  const Kernels& vectors = *sets.back().kernels;
  static const Kernels amx = with_amx(vectors);
  sets.push_back(
      {&amx, vectors.has(Arithmetic::bf16) && request_tile_registers() && passes_self_check(amx)});
#endif
  return sets;
}

}  // namespace

std::span<const InstructionSet> instruction_sets() {
  static const std::vector<InstructionSet> sets = detect_all();
  return sets;
}

const Kernels& best_kernels(std::string_view cap) {
  const Kernels* best = vector_sets().front().kernels;
  std::vector<std::string_view> names;
  // A process that keeps to vectors never asks for tile registers.
  const bool keeps_to_vectors = std::ranges::any_of(
      vector_sets(), [&](const InstructionSet& set) { return set.kernels->name == cap; });
  for (const auto& [kernels, supported] : keeps_to_vectors ? vector_sets() : instruction_sets()) {
    if (supported) best = kernels;
    if (kernels->name == cap) return *best;
    names.emplace_back(kernels->name);
  }
  fail("unknown instruction set '{}': choose {}", cap, fmt::join(names, ", "));
}

const Kernels& best_kernels() {
  const std::optional<std::string> cap = environment_variable("TAMIS_ISA");
  if (!cap) return best_kernels(instruction_sets().back().kernels->name);
  return *with_context("TAMIS_ISA", [&] { return &best_kernels(*cap); });
}

}  // namespace tamis::kernels
