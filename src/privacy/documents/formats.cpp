#include "privacy/documents/formats.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "privacy/documents/csv_format.h"
#include "privacy/documents/field_choice.h"
#include "privacy/documents/json_format.h"
#include "privacy/documents/text_format.h"

namespace tamis {

std::span<const std::string_view> format_names() {
  static constexpr std::array<std::string_view, 6> names{"text", "json", "jsonl",
                                                         "csv",  "tsv",  "chat"};
  return names;
}

FormatKind format_of_path(const std::filesystem::path& path) {
  static constexpr std::pair<std::string_view, FormatKind> extensions[] = {
      {".json", FormatKind::json},       {".geojson", FormatKind::json},
      {".har", FormatKind::json},        {".ipynb", FormatKind::json},
      {".jsonld", FormatKind::json},     {".jsonl", FormatKind::jsonl},
      {".jsonlines", FormatKind::jsonl}, {".ndjson", FormatKind::jsonl},
      {".ldjson", FormatKind::jsonl},    {".csv", FormatKind::csv},
      {".psv", FormatKind::csv},         {".tsv", FormatKind::tsv},
      {".tab", FormatKind::tsv}};
  std::string extension = path.extension();
  if (is_same_name(extension, ".gz")) extension = path.stem().extension();
  for (const auto& [known, kind] : extensions) {
    if (is_same_name(extension, known)) return kind;
  }
  return FormatKind::text;
}

std::unique_ptr<Format> make_format(const FormatOptions& options) {
  if (!options.text_records) {
    if (options.kind == FormatKind::text) return std::make_unique<TextFormat>(options);
    if (options.kind == FormatKind::csv || options.kind == FormatKind::tsv) {
      return std::make_unique<CsvFormat>(options);
    }
  }
  return std::make_unique<JsonFormat>(options);
}

void require_fields_seen(std::span<const std::string> fields, const std::set<std::string>& seen) {
  for (const std::string& field : fields) {
    require(seen.contains(field), "the input has no field '{}'", field);
  }
}

}  // namespace tamis
