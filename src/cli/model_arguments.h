#pragma once

#include <optional>

#include "cli/arguments.h"
#include "engine/checking/tolerance.h"
#include "engine/checking/trial_inputs.h"
#include "engine/saving.h"

namespace tamis::cli {

/// Of `tamis MODEL dump|run|bench|compare`.
struct ModelArguments {
  enum class Command { dump, run, bench, compare };
  enum class Listing { text, json, graphviz, none };

  /// Nothing is asked for but to save the model.
  bool only_saves() const;

  Command command = Command::dump;
  std::filesystem::path model;
  LoadOptions load;
  CompileOptions compile;

  std::filesystem::path facts_bundle;
  std::filesystem::path input_bundle;
  InputSources inputs;

  Listing listing = Listing::text;
  bool shows_cost = false;
  bool profiles = false;
  std::filesystem::path trace;
  double most_milliseconds = 2000;
  int64_t most_runs = 100'000;

  std::vector<std::pair<std::filesystem::path, nnef::Packaging>> saved_models;
  std::filesystem::path saved_outputs;
  std::filesystem::path expected_bundle;
  std::vector<std::string> expected_outputs;
  std::optional<size_t> expected_output_count;
  std::vector<std::pair<std::string, int64_t>> expected_operators;
  bool allows_missing_outputs = false;
  std::optional<Tolerance> tolerance;
};

/// Lends its commands and flags, as the parser has them.
void with_model_grammar(FunctionRef<void(const CLI::App&)> use);

/// Whether the words begin with a model, or its flags, rather than with a command.
bool names_a_model(std::span<const char* const> words);

/// Nothing if it has printed the help.
std::optional<ModelArguments> parse_model_arguments(int count, const char* const* words);

}  // namespace tamis::cli
