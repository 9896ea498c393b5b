#include "formats/gguf/gguf.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "base/arithmetic.h"
#include "formats/common/confinement.h"

namespace tamis {
namespace {

using ops::BlockFormat;

constexpr std::string_view gguf_magic = "GGUF";
// The largest vocabularies have about a million values, with their merges, types and scores.
constexpr uint64_t most_gguf_values = 1 << 23;
constexpr uint64_t most_gguf_tensors = 1 << 16;
constexpr int deepest_gguf_array = 8;

class GgufCursor {
 public:
  explicit GgufCursor(std::string_view bytes) : bytes_(bytes) {}

  int64_t offset() const { return static_cast<int64_t>(offset_); }

  std::string_view take(uint64_t count) {
    require(count <= bytes_.size() - offset_,
            "it ends within its header: it is cut short or damaged");
    offset_ += count;
    return bytes_.substr(offset_ - count, count);
  }

  template <typename Number>
  Number read() {
    Number number;
    take(sizeof(number)).copy(reinterpret_cast<char*>(&number), sizeof(number));
    return number;
  }

  std::string read_string() { return std::string(take(read<uint64_t>())); }

  Json read_value(uint32_t type, int depth = 0) {
    require(++values_ <= most_gguf_values, "its metadata has more than {} values",
            most_gguf_values);
    // clang-format off
    switch (type) {
      case 0: return read<uint8_t>();
      case 1: return read<int8_t>();
      case 2: return read<uint16_t>();
      case 3: return read<int16_t>();
      case 4: return read<uint32_t>();
      case 5: return read<int32_t>();
      case 6: return read<float>();
      case 7: return read<uint8_t>() != 0;
      case 8: return read_string();
      case 9: return read_array(depth + 1);
      case 10: return read<uint64_t>();
      case 11: return read<int64_t>();
      case 12: return read<double>();
      default: fail("its metadata has a value of the unknown type {}", type);
    }
    // clang-format on
  }

 private:
  Json read_array(int depth) {
    require(depth <= deepest_gguf_array, "its metadata nests more than {} deep",
            deepest_gguf_array);
    const auto type = read<uint32_t>();
    Json array = Json::array();
    for (auto left = read<uint64_t>(); left > 0; --left) array.push_back(read_value(type, depth));
    return array;
  }

  std::string_view bytes_;
  size_t offset_ = 0;
  uint64_t values_ = 0;
};

struct GgufEntry {
  std::string name;
  Shape shape;
  uint32_t type;
  int64_t offset;
};

GgufEntry read_gguf_entry(GgufCursor& cursor) {
  GgufEntry entry = {cursor.read_string()};
  const auto rank = cursor.read<uint32_t>();
  require(entry.name.size() <= 256 && rank >= 1 && rank <= 4,
          "a tensor has too long a name, or not 1 to 4 axes");
  for (uint32_t axis = 0; axis < rank; ++axis)
    entry.shape.insert(entry.shape.begin(), cursor.read<int64_t>());
  entry.type = cursor.read<uint32_t>();
  entry.offset = cursor.read<int64_t>();
  return entry;
}

[[noreturn]] void refuse_gguf_type(uint32_t type) {
  static const std::map<uint32_t, std::string_view> names = {
      {9, "Q8_1"},     {10, "Q2_K"},   {11, "Q3_K"},    {15, "Q8_K"},
      {16, "IQ2_XXS"}, {17, "IQ2_XS"}, {18, "IQ3_XXS"}, {19, "IQ1_S"},
      {20, "IQ4_NL"},  {21, "IQ3_S"},  {22, "IQ2_S"},   {23, "IQ4_XS"},
      {29, "IQ1_M"},   {34, "TQ1_0"},  {35, "TQ2_0"},   {39, "MXFP4"}};
  fail(
      "its type {} is not supported: choose a file of F32, F16, BF16, Q8_0, Q6_K, Q5_K, Q5_0, "
      "Q5_1, "
      "Q4_K, Q4_0 or Q4_1",
      names.contains(type) ? std::string(names.at(type)) : std::to_string(type));
}

StoredWeights locate_gguf_tensor(const GgufEntry& entry, int64_t start,
                                 const std::shared_ptr<const MappedFile>& file) {
  static const std::map<uint32_t, ElementType> floats = {
      {0, ElementType::f32}, {1, ElementType::f16}, {30, ElementType::bf16}};
  static const std::map<uint32_t, BlockFormat> blocks = {
      {2, BlockFormat::q4_0},  {3, BlockFormat::q4_1}, {6, BlockFormat::q5_0},
      {7, BlockFormat::q5_1},  {8, BlockFormat::q8_0}, {12, BlockFormat::q4_k},
      {13, BlockFormat::q5_k}, {14, BlockFormat::q6_k}};

  StoredWeights stored = {entry.shape};
  Shape shape = entry.shape;
  ElementType type = ElementType::u8;
  if (floats.contains(entry.type)) {
    type = floats.at(entry.type);
  } else {
    if (!blocks.contains(entry.type)) refuse_gguf_type(entry.type);
    stored.format = blocks.at(entry.type);
    const auto [values, bytes] = ops::size_of_block(*stored.format);
    require(shape.back() % values == 0, "its rows of {} are no whole blocks of {}", shape.back(),
            values);
    shape.back() = checked_multiply(shape.back() / values, bytes);
  }
  const int64_t bytes = checked_multiply(element_count(shape), size_of(type));
  require(entry.offset >= 0 &&
              checked_add(checked_add(start, entry.offset), bytes) <= std::ssize(file->bytes()),
          "it lies past the end of the file, which is cut short or damaged");
  stored.data = Tensor::stored(type, shape, file->bytes().data() + start + entry.offset, file);
  return stored;
}

void read_gguf_part(const std::shared_ptr<const MappedFile>& file, Gguf& gguf) {
  require(file->text().starts_with(gguf_magic), "it is no GGUF file");
  GgufCursor cursor(file->text());
  cursor.take(gguf_magic.size());
  const auto version = cursor.read<uint32_t>();
  require(version == 2 || version == 3, "only little-endian GGUF of version 2 or 3 is supported");
  const auto tensor_count = cursor.read<uint64_t>();
  require(tensor_count <= most_gguf_tensors, "it has more than {} tensors", most_gguf_tensors);

  Json metadata = Json::object();
  for (auto left = cursor.read<uint64_t>(); left > 0; --left) {
    const std::string key = cursor.read_string();
    require(!metadata.contains(key), "its metadata has {:?} twice", key.substr(0, 80));
    metadata[key] = cursor.read_value(cursor.read<uint32_t>());
  }
  std::vector<GgufEntry> entries;
  while (entries.size() < tensor_count) entries.push_back(read_gguf_entry(cursor));

  constexpr const char* alignment = "general.alignment";
  const int64_t start = round_up(
      cursor.offset(), whole_number(metadata.value(alignment, Json(32)), alignment, 1, 1 << 30));
  // Tensors that overlap would let a small file ask for any amount of packing.
  int64_t total = 0;
  for (const GgufEntry& entry : entries) {
    with_context(fmt::format("tensor {:?}", entry.name), [&] {
      const auto [stored, is_new] =
          gguf.tensors.emplace(entry.name, locate_gguf_tensor(entry, start, file));
      require(is_new, "it occurs twice");
      total += stored->second.data.byte_count();
      require(total <= std::ssize(file->bytes()), "it overlaps another");
    });
  }
  if (gguf.files.empty()) gguf.metadata = std::move(metadata);
  gguf.files.push_back(file);
}

}  // namespace

bool Gguf::is_one(const std::filesystem::path& path) {
  return path.extension() == ".gguf" ||
         (is_regular_file(path) && MappedFile(path).text().starts_with(gguf_magic));
}

std::vector<std::string> Gguf::part_names(const std::string& name) {
  constexpr std::string_view example = "-00001-of-00003.gguf";
  if (name.size() < example.size()) return {name};
  const std::string_view stem(name.data(), name.size() - example.size());
  int count = 0;
  const char* digits = &name[stem.size() + example.rfind('-') + 1];
  std::from_chars(digits, digits + 5, count);
  std::vector<std::string> names;
  for (int part = 1; part <= count; ++part)
    names.push_back(fmt::format("{}-{:05}-of-{:05}.gguf", stem, part, count));
  return std::ranges::count(names, name) > 0 ? names : std::vector{name};
}

Gguf Gguf::open(const std::filesystem::path& path) {
  Gguf gguf;
  for (const std::string& name : part_names(path)) {
    // The user chose the part that is named, wherever it leads.
    if (name != path)
      formats::file_in(path.parent_path(), std::filesystem::path(name).filename().native());
    const auto file = std::make_shared<const MappedFile>(name);
    with_context(name, [&] { read_gguf_part(file, gguf); });
  }
  return gguf;
}

}  // namespace tamis
