#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "privacy/documents/format.h"

namespace tamis {

enum class FormatKind { text, json, jsonl, csv, tsv, chat };

/// In the order of `FormatKind`.
std::span<const std::string_view> format_names();
/// By the extension, in any case and through `.gz`. Anything unknown is text.
FormatKind format_of_path(const std::filesystem::path& path);

struct FormatOptions {
  FormatKind kind = FormatKind::text;

  /// Keys, dotted paths, headers or column numbers. If there are any, only these are chosen.
  std::vector<std::string> fields;
  std::vector<std::string> skipped_fields;
  /// A document that lacks one of `fields` fails, unless this is set: then it gathers those that
  /// were seen, for `require_fields_seen` after the last document.
  std::set<std::string>* seen_fields = nullptr;

  /// JSON Lines, whatever the kind, where each record's one chosen field is its top-level `text`.
  bool text_records = false;
  /// The document is a redacted one: every field is chosen, and no content is refused.
  bool restoring = false;
  /// Fields are handed out exactly as they are. Otherwise NUL is shown as a space.
  bool raw = false;
  /// What a plain text is called, such as its column's name. The model sees it before the text.
  std::string context;
};

/// For one document. It copies the options.
std::unique_ptr<Format> make_format(const FormatOptions& options);

void require_fields_seen(std::span<const std::string> fields, const std::set<std::string>& seen);

}  // namespace tamis
