#include "kernels/known_processors.h"

#include <fmt/format.h>

#include <fstream>
#include <vector>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace tamis::kernels {
namespace {

std::string identify_processor() {
#if defined(__x86_64__)
  unsigned maker[3] = {};
  unsigned version = 0;
  unsigned unused = 0;
  __get_cpuid(0, &unused, &maker[0], &maker[2], &maker[1]);
  __get_cpuid(1, &version, &unused, &unused, &unused);
  return fmt::format("{}-{}-{}", std::string_view(reinterpret_cast<char*>(maker), sizeof(maker)),
                     (version >> 8 & 0xf) + (version >> 20 & 0xff),
                     (version >> 4 & 0xf) + (version >> 12 & 0xf0));
#elif defined(__wasm__)
  return "unknown";  // A stream would add 100 KB of locales to the module.
#else
  // ARM's cores are known by their designer and part. Of several kinds, the last is the largest.
  std::string designer;
  std::string part;
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; getline(description, line);) {
    if (line.starts_with("CPU implementer")) designer = line.substr(line.rfind(' ') + 1);
    if (line.starts_with("CPU part")) part = line.substr(line.rfind(' ') + 1);
  }
  return part.empty() ? "unknown" : fmt::format("arm-{}-{}", designer, part);
#endif
}

}  // namespace

const std::string& processor_name() {
  static const std::string name = identify_processor();
  return name;
}

std::span<const KnownProcessor> known_processors() {
  static const std::vector<KnownProcessor> known = {
      {"Zen 5",
       "AuthenticAMD-26-",
       "avx512_vnni",
       {
           {"bf16 rows", {0.0222, 3.57}},
           {"bf16 tall", {0.00206, 13.3, 15, 0.00806}},
           {"bf16 wide", {0.00123, 11.3, 19.9, 0.00813}},
           {"f32 tall", {0.00565, 14.3, 2.75, 0.00522}},
           {"f32 wide", {0.00285, 10.5, 9.82, 0.00776}},
           {"f32_on_bf16 wide", {0.00615, 24.3, 0, 0.00419}},
           {"f32_on_f16 wide", {0.00611, 30.3, 1.38, 0.00422}},
           {"fine_int16 rows", {0.149, 10.1}},
           {"fine_int16 tall", {0.00378, 15.7, 9.55, 0.00354}},
           {"fine_int16 wide", {0.0022, 13.8, 14, 0.00678}},
           {"int16 rows", {0.105, 10.4}},
           {"int16 tall", {0.00333, 17.7, 8.56, 0.00346}},
           {"int16 wide", {0.00185, 16.2, 11.9, 0.0065}},
           {"int8 rows", {0.156, 21.7}},
           {"int8 wide", {0.0013, 28.2, 0, 0.00372}},
           {"paired_f32 rows", {0.0948, 13.5}},
           {"paired_f32 wide", {0.00198, 16.6, 0, 0.00582}},
           {"paired_int16 rows", {0.107, 12.3}},
           {"paired_int16 wide", {0.000411, 17.6, 0, 0.00683}},
           {"traffic", {0.0262, 0.0599}},
       }},
      {"Zen 5",
       "AuthenticAMD-26-",
       "avx2",
       {
           {"f32 tall", {0.0175, 17.9, 21.1}},
           {"f32 wide", {0.00659, 5.55, 28.7, 0.0126}},
           {"f32_on_bf16 wide", {0.0072, 3.73, 7.62, 0.0223}},
           {"f32_on_f16 wide", {0.00722, 4.05, 3.99, 0.0227}},
           {"fine_int16 rows", {0.234, 7.13}},
           {"fine_int16 tall", {0.0109, 17, 13.2}},
           {"fine_int16 wide", {0.00701, 12, 18, 0.00759}},
           {"int16 rows", {0.221, 7.15}},
           {"int16 tall", {0.0101, 17.8, 17.6}},
           {"int16 wide", {0.00648, 12.5, 15.9, 0.00754}},
           {"int8 rows", {0.244, 30.1}},
           {"int8 wide", {0.00886, 9.71, 11.1, 0.00286}},
           {"traffic", {0.0265, 0.0828}},
       }},
      // Its bytes are widened to be multiplied, so int8 is slower than int16.
      {"WebAssembly", "", "simd128", {{"int8 wide", {0.034, 20, 40, 0.002}}}},
  };
  return known;
}

}  // namespace tamis::kernels
