// Where the cost model's coefficients come from.

#include <mutex>

#include "base/cache_file.h"
#include "base/json.h"
#include "base/output_file.h"
#include "kernels/cost_model.h"
#include "kernels/known_processors.h"

namespace tamis::kernels {
namespace {

using NamedTerms = std::map<std::string, Terms>;

/// A core of 3 GHz with two multiply pipes.
Terms guessed_terms(const Kernels& kernels, Arithmetic arithmetic, const TileKernel& tile) {
  const int64_t lanes = kernels.products[0].tiles[0].column_unit;
  double speed = 1;
  if (kernels.products[static_cast<int>(arithmetic)].quantize_row != nullptr) {
    speed = arithmetic == Arithmetic::int8 ? 3 : arithmetic == Arithmetic::fine_int16 ? 1.5 : 1.7;
    if (!kernels.has_integer_products) speed = 0.5;
  }
  // Three products of bytes, each at nearly four times the rate of f32.
  if (arithmetic == Arithmetic::split_int8) speed = 1.25;
  // An instruction that takes two rows does twice the work.
  if (tile.row_unit == 2) speed *= 1.8;
  // Pairs take a quarter more instructions, which gains only where adders have ports of their own.
  if (arithmetic == Arithmetic::paired_f32) speed = 0.8;
  if (arithmetic == Arithmetic::paired_int16) speed *= 0.8;
  // Matrix units take sixteen rows at once, and reach about half of their peak.
  if (tile.row_unit >= 16) speed *= 4;
  if (tile.rows < 16 && tile.columns < kernels.panel_width) speed *= 0.93;
  return {1 / (6.0 * lanes * speed), 20, 40, 0.002};
}

std::optional<std::filesystem::path> coefficients_file(const Kernels& kernels) {
  const auto directory = default_cache_directory();
  if (!directory) return std::nullopt;
  // Machines may share a home folder.
  return *directory / "costs" / fmt::format("{}-{}.json", processor_name(), kernels.name);
}

Coefficients find_coefficients(const Kernels& kernels) {
  std::error_code unreadable;
  if (const auto path = coefficients_file(kernels); path && exists(*path, unreadable)) {
    try {
      const auto named = read_json_file(*path, [](const Json& all) { return NamedTerms(all); });
      return {kernels, named, path->native()};
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): like any cache, it may be damaged.
    }
  }
  for (const KnownProcessor& known : known_processors()) {
    if (processor_name().starts_with(known.prefix) && known.instruction_set == kernels.name)
      return {kernels, known.coefficients, fmt::format("built in, for {}", known.name)};
  }
  return {kernels, {}, "guessed"};
}

}  // namespace

Coefficients::Coefficients(const Kernels& kernels, const NamedTerms& named, std::string from)
    : origin(std::move(from)) {
  const auto found = [&](const std::string& name, const Terms& guess) {
    return named.contains(name) ? named.at(name) : guess;
  };
  const double lanes = kernels.products[0].tiles[0].column_unit;
  for (int index = 0; index < arithmetic_count; ++index) {
    const auto arithmetic = static_cast<Arithmetic>(index);
    const ProductKernels& products = kernels.products[index];
    for (int place = 0; place < most_tile_kernels; ++place) {
      const TileKernel& tile = products.tiles[place];
      if (tile.name == nullptr) continue;
      tiles[index][place] =
          found(name_of(arithmetic, tile), guessed_terms(kernels, arithmetic, tile));
    }
    if (products.quantize_row == nullptr) continue;
    const bool rotates = arithmetic == Arithmetic::int8 || arithmetic == Arithmetic::split_int8;
    quantizing[index] = found(quantizing_name(arithmetic), {(rotates ? 4 : 1.5) / lanes, 15});
  }
  traffic = found(traffic_name, {0.07, 1.5 / lanes});
}

const Coefficients& Coefficients::of(const Kernels& kernels) {
  static std::mutex mutex;
  static std::map<std::string, Coefficients> by_instruction_set;
  const std::lock_guard lock(mutex);
  if (!by_instruction_set.contains(kernels.name))
    by_instruction_set.emplace(kernels.name, find_coefficients(kernels));
  return by_instruction_set.at(kernels.name);
}

std::filesystem::path Coefficients::save(const Kernels& kernels, const NamedTerms& named) {
  const auto path = coefficients_file(kernels);
  require(path.has_value(), "there is no cache folder: set TAMIS_CACHE_DIR");
  create_directories(path->parent_path());
  OutputFile output(*path);
  const std::string text = Json(named).dump(1) + "\n";
  output.file().write(std::as_bytes(std::span(text)));
  output.commit();
  return *path;
}

}  // namespace tamis::kernels
