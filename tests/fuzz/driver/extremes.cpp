// Changes to bytes seldom make a number extreme and leave the rest valid. This does only that.

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed);
// NOLINTEND(readability-identifier-naming)

namespace {

int64_t extreme(std::minstd_rand& random) {
  constexpr int64_t numbers[] = {0,       1,         2,         3,         5,        65,
                                 1 << 22, INT32_MAX, 1LL << 32, 1LL << 62, INT64_MAX};
  const int64_t number = numbers[random() % std::size(numbers)];
  return random() % 3 == 0 ? ~number : number;
}

std::string with_extreme_decimal(std::string text, std::minstd_rand& random) {
  constexpr std::string_view digits = "0123456789";
  const size_t start = text.find_first_of(digits, random() % text.size());
  if (start == text.npos) return text;
  return text.replace(start, text.find_first_not_of(digits, start) - start,
                      std::to_string(extreme(random)));
}

/// Changes, drops or repeats the field that holds that byte, in the deepest message that does.
/// Throws if it is no message.
std::string with_changed_field(std::string_view message, size_t place, std::minstd_rand& random) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (true) {
    const size_t start = message.size() - reader.length();
    if (!reader.next()) return std::string(message);
    protozero::pbf_reader field = reader;
    reader.skip();
    const size_t end = message.size() - reader.length();
    if (end <= place) continue;

    std::string changed;
    protozero::pbf_writer writer(changed);
    const auto tag = field.tag();
    if (random() % 16 == 0) {
      for (size_t copies = random() % 2 * 2; copies > 0; --copies)
        changed += message.substr(start, end - start);
    } else if (field.wire_type() == protozero::pbf_wire_type::varint) {
      writer.add_int64(tag, extreme(random));
    } else if (field.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const auto view = field.get_view();
      const size_t inner = std::max(place, end - view.size()) - (end - view.size());
      writer.add_bytes(tag, with_changed_field({view.data(), view.size()}, inner, random));
    }
    return std::string(message.substr(0, start)).append(changed).append(message.substr(end));
  }
}

}  // namespace

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  std::string changed;
  if (size > 0 && random() % 2 == 0) {
    // ONNX begins with its version, and TensorFlow with a node.
    const bool is_message = input[0] == '\x08' || input[0] == '\x0A';
    for (int attempt = 0; attempt < 8 && changed.empty(); ++attempt) {
      try {
        changed = is_message ? with_changed_field(input, random() % size, random)
                             : with_extreme_decimal(std::string(input), random);
      } catch (const protozero::exception&) {
        changed.clear();
      }
    }
  }
  if (changed.empty() || changed == input || changed.size() > room)
    return LLVMFuzzerMutate(data, size, room);
  return changed.copy(reinterpret_cast<char*>(data), room);
}
