#include "formats/nnef/manifest.h"

#include "base/json.h"

namespace tamis::nnef {
namespace {

/// Companions are written out under their names.
void check_companion(std::string_view name) {
  const bool is_plain = std::ranges::all_of(name, [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.';
  });
  require(
      is_plain && name != Manifest::member && (name.ends_with(".json") || name.ends_with(".jinja")),
      "{:?} cannot name a companion", name);
}

int64_t whole_number_at(const Json& json, const char* key) {
  return whole_number(json.at(key), key, 0, INT64_MAX);
}

Manifest manifest_in(const Json& json) {
  const int64_t version = whole_number_at(json, "format_version");
  require(version >= 1 && version <= Manifest::format_version,
          "it is of format version {}, and this release reads up to {}: upgrade Tamis", version,
          Manifest::format_version);
  Manifest manifest;
  json.at("names").get_to(manifest.names);
  json.at("properties").get_to(manifest.properties);
  json.at("class_names").get_to(manifest.class_names);
  manifest.vocabulary_size = whole_number_at(json, "vocabulary_size");
  json.at("companions").get_to(manifest.companions);
  std::ranges::for_each(manifest.companions, check_companion);
  return manifest;
}

}  // namespace

Manifest Manifest::of(const Archive& archive) {
  const auto file = archive.find(member);
  if (!file) return {};
  return with_context(member, [&] { return read_json(file->bytes, manifest_in); });
}

std::string Manifest::text() const {
  std::ranges::for_each(companions, check_companion);
  const Json json = {{"format_version", format_version},   {"names", names},
                     {"properties", properties},           {"class_names", class_names},
                     {"vocabulary_size", vocabulary_size}, {"companions", companions}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tamis::nnef
