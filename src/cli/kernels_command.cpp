#include "base/processors.h"
#include "cli/commands.h"
#include "kernels/calibration/calibration.h"
#include "kernels/calibration/peak.h"
#include "kernels/calibration/probes.h"
#include "kernels/instruction_sets.h"

namespace tamis::cli {
namespace {

void list_instruction_sets(const kernels::Kernels& chosen) {
  for (const auto& [kernels, supported] : kernels::instruction_sets()) {
    const char* state = supported ? "available" : "not available";
    fmt::print("{:<12} {}\n", kernels->name, kernels == &chosen ? "in use" : state);
  }
  fmt::print("{:<12} {}\n", "--bf16", chosen.has(kernels::Arithmetic::bf16) ? "heeded" : "ignored");
  fmt::print("{:<12} {}\n", "threads", available_processors());
  fmt::print("{:<12} {}\n", "costs", kernels::Coefficients::of(chosen).origin);
}

void print_regrets(const kernels::Kernels& table, const kernels::Coefficients& coefficients) {
  fmt::print(
      "\nOn sizes that it was not fitted on, the cost model's picks are slower than the best "
      "by:\n");
  for (const auto& [arithmetic, regret] : kernels::measure_regrets(table, coefficients))
    fmt::print("{:<20} {:.1f}%\n", arithmetic, 100 * regret);
}

void calibrate_kernels(const kernels::Kernels& table) {
  const auto fitted = kernels::fit_coefficients(table);
  fmt::print(
      "{}, in ns. A tile kernel's are for a multiply-add, a tile, a call, and a byte of weights.\n",
      table.name);
  for (const auto& [name, terms] : fitted)
    fmt::print("{:<20} {:10.3g}\n", name, fmt::join(terms, " "));
  print_regrets(table, {table, fitted, {}});
  fmt::print("\nSaved in {}\n", kernels::Coefficients::save(table, fitted).native());
}

void time_kernels(const kernels::Kernels& table) {
  constexpr kernels::Extent extents[] = {
      {1, 768, 256}, {16, 768, 256}, {192, 64, 256}, {192, 768, 768}};
  const auto peaks = kernels::measure_peaks(table.name, 1);
  fmt::print("{} on one thread: 10^9 multiply-adds a second, and their share of the peak\n{:<20}",
             table.name, "");
  for (const auto [rows, depth, columns] : extents)
    fmt::print("{:>14}", fmt::format("{}x{}x{}", rows, depth, columns));
  for (int index = 0; index < kernels::arithmetic_count; ++index) {
    const auto arithmetic = static_cast<kernels::Arithmetic>(index);
    for (size_t place = 0; const kernels::TileKernel* tile : tile_kernels(table, arithmetic)) {
      fmt::print("\n{:<20}", name_of(arithmetic, *tile));
      const auto peak = peaks.find(kernels::peak_name(arithmetic, *tile));
      for (const kernels::Extent extent : extents) {
        const double rate = extent.rows * extent.depth * extent.columns /
                            time_tiles(table, arithmetic, extent)[place];
        fmt::print("{:>9.0f}{:>5}", rate,
                   peak != peaks.end() ? fmt::format("{:.0f}%", 1e11 * rate / peak->second) : "");
      }
      ++place;
    }
  }
  fmt::print("\n");
  print_regrets(table, kernels::Coefficients::of(table));
}

}  // namespace

bool examine_kernels(const Arguments& arguments) {
  const kernels::Kernels& chosen = kernels::best_kernels();
  if (!arguments.kernels_action) list_instruction_sets(chosen);
  if (arguments.kernels_action == KernelsAction::calibrate) calibrate_kernels(chosen);
  if (arguments.kernels_action == KernelsAction::bench) time_kernels(chosen);
  return true;
}

}  // namespace tamis::cli
