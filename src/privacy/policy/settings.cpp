#include "privacy/policy/settings.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "privacy/policy/names.h"
#include "privacy/policy/private_json.h"
#include "privacy/policy/text_file.h"
#include "text/utf8.h"

namespace tamis {
namespace {

using Lists = std::map<std::string, std::vector<std::string>>;
template <size_t Count>
using Words = std::array<std::string_view, Count>;

// The words of an enumeration are in its order.
enum class Setting {
  preset,
  only,
  skip,
  threshold,
  allow,
  allow_patterns,
  deny,
  patterns,
  action,
  mask_character,
  output_mode,
  version
};
constexpr Words<12> keys = {"preset", "only",           "skip",        "threshold",
                            "allow",  "allow_patterns", "deny",        "patterns",
                            "action", "mask_character", "output_mode", "version"};
constexpr Words<3> presets = {"loose", "standard", "strict"};
constexpr Words<7> actions = {"placeholder", "numbered", "mask", "remove",
                              "hash",        "encrypt",  "keep"};
constexpr Words<2> output_modes = {"typed", "redacted"};

constexpr std::string_view every_label = "default";
constexpr const char* unnamed_label = "custom";
constexpr size_t most_labels = 1000;

const std::string& text_of(const Json& value) {
  require(value.is_string(), "expected a string");
  return value.get_ref<const std::string&>();
}

Action action_of(const Json& value) { return Action(choose("action", text_of(value), actions)); }

float threshold_of(const Json& value) {
  require(value.is_number() && value.get<double>() >= 0 && value.get<double>() <= 1,
          "expected a number from 0 to 1");
  return value.get<float>();
}

const std::string& mask_of(const Json& value) {
  const std::string& mask = text_of(value);
  require(!mask.empty() && is_utf8(mask) && first_character(mask).size == mask.size(),
          "expected one character");
  // Other marks are some format's syntax, begin a formula, or cannot be seen.
  constexpr std::string_view marks = "*#_.?!~^%$·•×";
  const auto category = utf8proc_category(first_character(mask).code_point);
  require(marks.find(mask) != marks.npos || category == UTF8PROC_CATEGORY_LU ||
              category == UTF8PROC_CATEGORY_LL || category == UTF8PROC_CATEGORY_ND ||
              category == UTF8PROC_CATEGORY_SO,
          "expected a letter, a digit, a shape such as █, or one of {}", marks);
  return mask;
}

// A stray space would keep a word from matching, but in a pattern it may be meant.
enum class Spaces { trim, keep };

void add_entries(std::vector<std::string>& entries, const Json& list, Spaces spaces) {
  require(list.is_array(), "expected a list of strings");
  for (size_t index = 0; index < list.size(); ++index) {
    require(list[index].is_string(), "entry {} is not a string", index + 1);
    const std::string_view written = text_of(list[index]);
    const std::string_view entry = spaces == Spaces::trim ? trimmed(written) : written;
    require(!entry.empty(), "entry {} is empty", index + 1);
    require(is_utf8(entry), "entry {} is not UTF-8", index + 1);
    entries.emplace_back(entry);
  }
}

std::vector<std::string> names_in(const Json& list) {
  std::vector<std::string> names;
  add_entries(names, list, Spaces::trim);
  require(names.size() <= most_labels, "more than {} labels", most_labels);
  return names;
}

void add_lists(Lists& lists, const Json& value, Spaces spaces) {
  if (!value.is_object()) return add_entries(lists[unnamed_label], value, spaces);
  require(value.size() <= most_labels, "more than {} labels", most_labels);
  for (const auto& item : value.items()) {
    require(is_name(item.key()) && !equal_but_for_case(item.key(), every_label),
            "a label is a letter, then up to {} letters, digits, _ and -, and not \"{}\"",
            longest_name - 1, every_label);
    add_entries(lists[item.key()], item.value(), spaces);
  }
}

template <typename Choice>
void set_by_name(std::map<std::string, Choice>& choices, Choice& fallback, const Json& value,
                 Choice (*read)(const Json&)) {
  if (!value.is_object()) {
    fallback = read(value);
    return;
  }
  require(value.size() <= most_labels, "more than {} labels", most_labels);
  std::vector<std::string> given;
  for (const auto& item : value.items()) {
    const std::string& name = item.key();
    const auto is_same = [&](const std::string& other) { return equal_but_for_case(name, other); };
    require(std::ranges::none_of(given, is_same), "{} is given twice", quote_name(name));
    given.push_back(name);
    std::erase_if(choices, [&](const auto& earlier) { return is_same(earlier.first); });
    if (equal_but_for_case(name, every_label)) {
      fallback = read(item.value());
    } else {
      choices[name] = with_context(quote_name(name), [&] { return read(item.value()); });
    }
  }
}

void apply(Policy& policy, Setting setting, const Json& value) {
  switch (setting) {
    case Setting::preset: policy.preset = Preset(choose("preset", text_of(value), presets)); return;
    case Setting::only:
      for (const std::string& name : names_in(value)) {
        policy.only.insert(name);
        std::erase_if(policy.skip, [&](auto& other) { return equal_but_for_case(name, other); });
      }
      return;
    case Setting::skip:
      for (const std::string& name : names_in(value)) policy.skip.insert(name);
      return;
    case Setting::threshold:
      return set_by_name(policy.thresholds, policy.default_threshold, value, threshold_of);
    case Setting::allow: return add_entries(policy.allow, value, Spaces::trim);
    case Setting::allow_patterns: return add_entries(policy.allow_patterns, value, Spaces::keep);
    case Setting::deny: return add_lists(policy.deny, value, Spaces::trim);
    case Setting::patterns: return add_lists(policy.patterns, value, Spaces::keep);
    case Setting::action:
      return set_by_name(policy.actions, policy.default_action, value, action_of);
    case Setting::mask_character: policy.mask_character = mask_of(value); return;
    case Setting::output_mode:
      policy.output_mode = OutputMode(choose("output mode", text_of(value), output_modes));
      return;
    case Setting::version: return check_version({{"version", value}});
  }
}

std::pair<std::string, std::string_view> split_label(std::string_view text,
                                                     std::string_view otherwise) {
  const size_t sign = text.find('=');
  if (sign == text.npos) return {std::string(otherwise), text};
  return {std::string(trimmed(text.substr(0, sign))), text.substr(sign + 1)};
}

Json number_or_text(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? Json(number) : Json(text);
}

// What a file would hold for the flag, so that one piece of code checks both.
Json flag_as_json(Setting setting, std::string_view value) {
  switch (setting) {
    case Setting::only:
    case Setting::skip: return split_at_commas(value);
    case Setting::threshold:
    case Setting::action: {
      Json choices;
      for (const std::string_view part : split_at_commas(value)) {
        const auto [name, choice] = split_label(part, every_label);
        require(!choices.contains(name), "{} is given twice", quote_name(name));
        choices[name] =
            setting == Setting::threshold ? number_or_text(trimmed(choice)) : Json(trimmed(choice));
      }
      return choices;
    }
    case Setting::allow:
    case Setting::allow_patterns: return Json::array({value});
    case Setting::deny:
    case Setting::patterns: {
      const auto [label, entry] = split_label(value, unnamed_label);
      return {{label, Json::array({entry})}};
    }
    default: return value;
  }
}

}  // namespace

std::span<const std::string_view> policy_keys() {
  return std::span(keys).first(static_cast<size_t>(Setting::version));
}

Policy parse_policy(std::string_view json, Policy policy) {
  require(json.size() <= largest_text_file, "the policy is larger than {} MiB",
          largest_text_file >> 20);
  const Json document = parse_private_json(json);
  require(document.is_object(), "a policy is a JSON object");
  check_version(document);  // First, since a later version may have other keys.

  std::map<size_t, const Json*> values;
  for (const auto& item : document.items()) {
    require(values.emplace(choose("key", item.key(), keys), &item.value()).second,
            "the key {} is given twice", quote_name(item.key()));
  }
  for (const auto& value : values) {
    with_context(keys[value.first], [&] { apply(policy, Setting(value.first), *value.second); });
  }
  return policy;
}

Policy read_policy(const std::filesystem::path& path) {
  const std::string text = read_text_file(path);
  return with_context(path.native(), [&] { return parse_policy(text); });
}

void apply_setting(Policy& policy, std::string_view key, std::string_view value,
                   std::string_view spelling) {
  const auto setting = Setting(choose("key", key, keys));
  with_context(spelling.empty() ? key : spelling,
               [&] { apply(policy, setting, flag_as_json(setting, value)); });
}

void apply_allow_file(Policy& policy, const std::filesystem::path& path) {
  apply(policy, Setting::allow, read_list(path));
}

void apply_deny_file(Policy& policy, std::string_view labelled_path) {
  const auto [label, path] = split_label(labelled_path, unnamed_label);
  apply(policy, Setting::deny, Json::object({{label, read_list(path)}}));
}

}  // namespace tamis
