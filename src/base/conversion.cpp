// `Tensor::convert_into`, between any two types.

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/real_number.h"
#include "base/small_floats.h"
#include "base/tensor.h"

namespace tamis {
namespace {

template <typename Element>
constexpr bool is_narrow_float = !std::is_arithmetic_v<Element>;

template <typename Target, typename Source>
Target convert(Source value) {
  if constexpr (is_narrow_float<Source>) {
    return convert<Target>(static_cast<float>(value));
  } else if constexpr (is_narrow_float<Target>) {
    return Target(static_cast<float>(value));
  } else if constexpr (std::is_same_v<Target, bool>) {
    return value != Source{};
  } else if constexpr (std::is_integral_v<Target> && std::is_floating_point_v<Source>) {
    using Limits = std::numeric_limits<Target>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<Source>(Limits::min())) return Limits::min();
    if (value >= static_cast<Source>(Limits::max())) return Limits::max();
    return static_cast<Target>(value);
  } else {
    return static_cast<Target>(value);
  }
}

template <typename Number>
std::optional<Number> read_number(std::string_view text) {
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  if constexpr (std::is_integral_v<Number>) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
  } else {
    return read_real(text);
  }
}

/// Integers do not pass through a float, which would round the large ones.
void read_numbers(std::span<const std::string> texts, Tensor& numbers) {
  for (int64_t index = 0; const std::string& text : texts) {
    const auto store = [&]<typename Number>(std::optional<Number> number) {
      if (!number) return false;
      numbers.rows(index++, 1).assign(Tensor::view(element_type_of<Number>(), {}, &*number));
      return true;
    };
    require((is_integer(numbers.type()) &&
             (store(read_number<int64_t>(text)) || store(read_number<uint64_t>(text)))) ||
                store(read_number<double>(text)),
            "a string is not a number");
  }
}

void write_numbers(const Tensor& numbers, std::span<std::string> texts) {
  const auto write = [&]<typename Number>(Number) {
    const Tensor wide = numbers.converted(element_type_of<Number>());
    std::ranges::transform(wide.values<Number>(), texts.begin(), [](Number number) -> std::string {
      if (std::isnan(number)) return "NaN";
      return std::isinf(number) ? (number > 0 ? "INF" : "-INF") : fmt::to_string(number);
    });
  };
  if (numbers.type() == ElementType::f64) return write(double{});
  if (numbers.type() == ElementType::u64) return write(uint64_t{});
  is_integer(numbers.type()) ? write(int64_t{}) : write(float{});
}

Tensor as_bytes(const Tensor& small) {
  return Tensor::view(is_signed_integer(small.type()) ? ElementType::i8 : ElementType::u8,
                      small.shape(), small.data());
}

/// For vectors of which at least one has no C++ type.
void convert_unusual(const Tensor& source, Tensor target) {
  require(!is_container(source.type()) && !is_container(target.type()), "cannot convert {} to {}",
          name_of(source.type()), name_of(target.type()));
  if (source.type() == ElementType::string) return read_numbers(source.strings(), target);
  if (target.type() == ElementType::string) return write_numbers(source, target.strings());
  if (is_small_float(source.type())) return target.assign(decode_small_floats(source));
  if (is_small_float(target.type())) return encode_small_floats(source, {}, target);
  if (!has_cpp_type(source.type())) return target.assign(as_bytes(source));

  const Tensor whole = source.converted(ElementType::i64);
  const int range = 1 << bits_of(target.type());
  const int least = is_signed_integer(target.type()) ? -range / 2 : 0;
  std::ranges::transform(whole.values<int64_t>(), target.data(), [&](int64_t value) {
    // ONNX leaves a float that does not fit undefined, and its own conversion gives 0.
    if (is_float(source.type()) && (value < least || value >= least + range)) return std::byte{0};
    return static_cast<std::byte>((((value & (range - 1)) - least) & (range - 1)) + least);
  });
}

}  // namespace

void Tensor::convert_into(Tensor& result, int64_t begin, int64_t end) const {
  if (result.type_ == type_) return result.copy_from(*this, begin, begin, end - begin);
  if (!has_cpp_type(type_) || !has_cpp_type(result.type_)) {
    return convert_unusual(reshaped({count_}).rows(begin, end - begin),
                           result.reshaped({count_}).rows(begin, end - begin));
  }
  visit_element_type(type_, [&]<typename Source>(Source) {
    visit_element_type(result.type_, [&]<typename Target>(Target) {
      const auto* source = reinterpret_cast<const Source*>(data());
      auto* target = reinterpret_cast<Target*>(result.data());
      for (int64_t index = begin; index < end; ++index) {
        target[index] = convert<Target>(source[index]);
      }
    });
  });
}

}  // namespace tamis
