#include "models/llama/settings.h"

#include <fmt/format.h>

namespace tamis::llama {

Settings::Settings(const Json& object, std::string prefix)
    : object_(object), prefix_(std::move(prefix)) {
  require(object.is_object(), "expected an object of settings");
}

Json Settings::get(const std::string& key, const Json& fallback) const {
  const auto found = object_.find(prefix_ + key);
  return found == object_.end() || found->is_null() ? fallback : *found;
}

int64_t Settings::size(const std::string& key, const Json& fallback, int64_t least,
                       int64_t most) const {
  return whole_number(get(key, fallback), prefix_ + key, least, most);
}

double Settings::positive(const std::string& key, const Json& fallback) const {
  return positive_number(get(key, fallback), prefix_ + key);
}

void Settings::expect(const std::string& key, const Json& only) const {
  if (get(key, only) != only) refuse(key);
}

void Settings::refuse(const std::string& key) const {
  const std::string value = get(key).dump(-1, ' ', true, Json::error_handler_t::replace);
  fail("{:?}: {} is not supported", (prefix_ + key).substr(0, 80), value.substr(0, 80));
}

ops::Rotary plain_rotary(double base, int64_t head_size, double slowing) {
  std::vector<double> frequencies;
  for (int64_t index = 0; index + 1 < head_size; index += 2)
    frequencies.push_back(std::pow(base, -static_cast<double>(index) / head_size) / slowing);
  return {frequencies, 1};
}

}  // namespace tamis::llama
