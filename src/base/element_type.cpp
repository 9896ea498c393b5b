#include "base/element_type.h"

#include <algorithm>

#include "base/tensor.h"

namespace tamis {
namespace {

struct TypeDescription {
  std::string_view name;
  int bits;
};

constexpr int string_bits = 8 * sizeof(std::string);
constexpr int container_bits = 8 * sizeof(Parts);

// clang-format off
constexpr TypeDescription descriptions[] = {
    {"f32", 32}, {"f64", 64}, {"f16", 16}, {"bf16", 16}, {"i8", 8}, {"i16", 16}, {"i32", 32},
    {"i64", 64}, {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64}, {"bool", 8},
    {"f8e4m3fn", 8}, {"f8e4m3fnuz", 8}, {"f8e5m2", 8}, {"f8e5m2fnuz", 8}, {"f8e8m0", 8},
    {"f6e2m3", 6}, {"f6e3m2", 6}, {"f4e2m1", 4}, {"i4", 4}, {"u4", 4}, {"i2", 2}, {"u2", 2},
    {"string", string_bits},
    {"sequence", container_bits}, {"optional", container_bits}, {"map", container_bits},
};
// clang-format on
static_assert(std::size(descriptions) == static_cast<size_t>(ElementType::map) + 1);

}  // namespace

int bits_of(ElementType type) { return descriptions[static_cast<size_t>(type)].bits; }

int64_t size_of(ElementType type) { return (bits_of(type) + 7) / 8; }

std::string_view name_of(ElementType type) { return descriptions[static_cast<size_t>(type)].name; }

std::optional<ElementType> element_type_named(std::string_view name) {
  const auto* found = std::ranges::find(descriptions, name, &TypeDescription::name);
  if (found == std::end(descriptions)) return std::nullopt;
  return static_cast<ElementType>(found - descriptions);
}

}  // namespace tamis
