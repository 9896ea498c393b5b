#include <algorithm>
#include <optional>

#include "base/byte_order_mark.h"
#include "base/error.h"
#include "fuzz/targets/inputs.h"
#include "fuzz/targets/targets.h"
#include "privacy/documents/csv_layout.h"
#include "privacy/documents/storage.h"
#include "privacy/documents/toy_redactor.h"
#include "privacy/find/finder.h"
#include "privacy/policy/placeholder_map.h"
#include "privacy/policy/settings.h"
#include "text/utf8.h"

namespace tamis::fuzz {
namespace {

const LabelSet& few_labels() {
  static const LabelSet labels(
      std::vector<std::string>{"O", "B-secret", "I-secret", "E-secret", "S-secret"});
  return labels;
}

/// Nothing if the input is refused.
template <typename Action>
auto outcome_of(const Action& action) {
  std::optional<decltype(action())> result;
  try {
    keeping_secrets([&] { result = action(); });
  } catch (const Error&) {
    result.reset();
  }
  return result;
}

void try_rewriting(FormatKind kind, std::string_view input) {
  ToyMap map;
  const auto rewritten = [&](const ToyFinder& finder, unsigned seed) {
    return outcome_of([&] { return rewrite({kind}, input, finder, map, seed); });
  };
  const unsigned seed = seed_of(input);
  const auto kept = rewritten(find_words({}), seed);
  check_property(!kept || *kept == input, "without findings every byte stays");
  const auto redacted = rewritten(find_at_random, 0);
  check_property(rewritten(find_at_random, seed) == redacted, "cuts change nothing");
  if (!redacted) return;

  const auto texts_of = [&](std::string_view document) {
    return outcome_of(
        [&] { return ToyRun({kind}, find_words({}), map).read(document).finish().texts; });
  };
  const Strings texts = texts_of(input).value();
  // The toy takes all that looks like a placeholder for one.
  if (std::ranges::any_of(texts, [](auto& text) { return text.find('<') != text.npos; })) return;
  // Findings may take away what a table's separator was guessed from.
  const auto separator_of = [&](std::string_view table) {
    table = without_byte_order_mark(table);
    return CsvSniffer().sniff(table, true, kind == FormatKind::tsv, {})->separator;
  };
  if (kind == FormatKind::csv || kind == FormatKind::tsv) {
    const char separator = separator_of(input);
    if (separator_of(*redacted) != separator) return;
    // A placeholder that holds the separator needs quotes, and those stay.
    if (std::string_view("<P0123456789>").find(separator) != std::string_view::npos) return;
  }
  check_property(outcome_of([&] { return restore(kind, *redacted, map, seed); }) == input,
                 "restoring gives back every byte");
}

std::vector<Finding> findings_in(std::string_view text, const Rulebook& rulebook, bool is_cut) {
  Finder finder(rulebook);
  finder.begin_field({});
  int64_t start = 0;
  for (std::minstd_rand random(seed_of(text)); is_cut && start < std::ssize(text);) {
    Passage passage = {start};
    do {
      passage.text += text.substr(passage.end(), first_character(text.substr(passage.end())).size);
    } while (passage.end() < std::ssize(text) && random() % 8 != 0);
    start = passage.end();
    finder.push(std::move(passage));
  }
  finder.push({start, std::string(text.substr(start)), {}, true});
  finder.finish();

  std::string joined;
  std::vector<Finding> findings;
  for (Passage passage; finder.pop(passage);) {
    for (int64_t reached = passage.start; const Finding& finding : passage.findings) {
      check_property(
          reached <= finding.start && finding.start < finding.end && finding.end <= passage.end(),
          "findings ascend within their passage");
      reached = findings.emplace_back(finding).end;
    }
    joined += passage.text;
  }
  check_property(joined == text, "the passages make up the text");
  return findings;
}

}  // namespace

void try_policy(std::string_view input) {
  Policy policy;
  if (input.starts_with('{')) {
    policy = parse_policy(input);
  } else {
    const std::string_view key = input.substr(0, input.find(' '));
    apply_setting(policy, key, input.substr(std::min(key.size() + 1, input.size())));
  }
  findings_in("Bluebird, EMP-0042 and Zoë: z@mail.example", Rulebook(policy, few_labels()), false);
}

void try_map(std::string_view input) {
  const auto check = [](const std::optional<std::string>& json) {
    if (!json) return;
    PlaceholderMap map = PlaceholderMap::from_json(*json);
    check_property(map.to_json() == *json, "a map comes back");
    const Value value = {"a value that no seed holds"};
    const Value* found = map.find(map.placeholder_of({.stem = "PRIVATE_PERSON"}, value));
    check_property(found != nullptr && *found == value, "a new value can be found");
  };
  check(outcome_of([&] { return PlaceholderMap::from_json(input).to_json(); }));
  check(
      outcome_of([&] { return PlaceholderMap::open_to_read(MemoryFile(input).path()).to_json(); }));
}

void try_json(std::string_view input) {
  for (const FormatKind kind : {FormatKind::json, FormatKind::jsonl, FormatKind::chat})
    try_rewriting(kind, input);
}

void try_csv(std::string_view input) {
  for (const FormatKind kind : {FormatKind::csv, FormatKind::tsv}) try_rewriting(kind, input);
}

void try_storage(std::string_view input) {
  const auto decoded = [&](bool is_cut) {
    return outcome_of([&] {
      StorageDecoder decoder;
      std::string text;
      const auto keep = [&](std::string_view piece) { text += piece; };
      const auto push = [&](std::string_view bytes) { decoder.push(bytes, keep); };
      is_cut ? cut_at_random(input, push) : push(input);
      decoder.finish(keep);
      return std::pair(text, decoder.storage());
    });
  };
  const auto whole = decoded(false);
  check_property(decoded(true) == whole, "cuts change nothing");
  if (!whole || whole->second.gzip) return;
  StorageEncoder encoder(whole->second);
  std::string bytes;
  const auto keep = [&](std::string_view piece) { bytes += piece; };
  encoder.push(whole->first, keep);
  encoder.finish(keep);
  check_property(bytes == input, "encoding gives back every byte");
}

void try_rules(std::string_view input) {
  static const Rulebook rulebook({}, few_labels());
  check_property(findings_in(input, rulebook, true) == findings_in(input, rulebook, false),
                 "cuts change no finding");
}

}  // namespace tamis::fuzz
