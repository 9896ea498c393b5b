#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_table.h"
#include "cli/completions.h"
#include "privacy/detector.h"
#include "privacy/evaluation/data_set.h"
#include "privacy/evaluation/scoreboard.h"
#include "privacy/files/input.h"
#include "privacy/policy/policy.h"
#include "server/options.h"
#include "text/offsets.h"

namespace CLI {
class App;
}

namespace tamis::cli {

class UsageError : public Error {
 public:
  using Error::Error;
};

/// What is printed for each input.
enum class Report { text, spans, opf_json, review };

struct EvalArguments {
  std::string_view mode() const { return scoring.is_typed ? "typed" : "untyped"; }

  DataSetOptions data_set;
  ScoringOptions scoring;
  bool per_class = false;
  bool label_counts = false;
  std::filesystem::path metrics;
  std::filesystem::path predictions;
};

struct GenerateArguments {
  LanguageModelOptions model;
  GenerateOptions options;
  std::optional<std::string> system;
  bool has_special_tokens = true;
  bool prints_json = false;
};

enum class KernelsAction { bench, calibrate };

struct Arguments {
  Command command;
  DetectorOptions detector;
  bool raw = false;
  Policy policy;
  std::filesystem::path key_file;
  std::filesystem::path map;

  /// With neither, the input is standard input.
  std::optional<std::string> text;
  std::vector<std::filesystem::path> files;
  /// The policy, its lists and the calibration, which no output may replace.
  std::vector<std::filesystem::path> settings_files;
  InputOptions input;

  std::filesystem::path output;
  Report report = Report::text;
  OffsetUnit offsets = OffsetUnit::codepoint;
  bool includes_original = false;
  bool prints_stats = false;
  int json_indent = 2;

  /// Empty, `bench` or `calibrate`.
  std::optional<KernelsAction> kernels_action;
  Shell shell = Shell::bash;
  EvalArguments eval;
  GenerateArguments generate;
  server::ServiceOptions service;
};

/// Lends the commands with their flags, as the parser has them.
void with_command_grammar(FunctionRef<void(const CLI::App&)> use);

/// Nothing if it has printed the help or the version.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace tamis::cli
