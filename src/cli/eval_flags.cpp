#include "cli/eval_flags.h"

#include "cli/options.h"

namespace tamis::cli {
namespace {

void add_data_set(CLI::App& app, Arguments& arguments) {
  DataSetOptions& data_set = arguments.eval.data_set;
  app.option_defaults()->group("Data");
  app.add_option("DATA", arguments.files, "JSON Lines, as for opf eval: files or globs")
      ->type_name("PATH")
      ->transform(dash_means(standard_input_path))
      ->required();
  add_choice<bool>(app, "--dataset-variant", data_set.splits_messages, {"full", "message"},
                   "message scores each turn of a chat by itself");
  app.add_option("--max-examples", data_set.most_examples, "Stop after this many")
      ->type_name("N")
      ->check(counts_up_to(INT32_MAX));
  app.add_flag("--skip-non-ascii-examples", data_set.skips_non_ascii, "Score only ASCII texts");
  // opf's, which tune its own machinery.
  app.add_flag("--attn-low-precision,--moe-triton")->group("");
  for (const char* flag : {"--window-batch-size", "--preprocess-workers", "--preprocess-chunksize",
                           "--prediction-write-workers", "--progress-every"}) {
    app.add_option(flag)->group("");
  }
}

void add_scoring(CLI::App& app, Arguments& arguments) {
  EvalArguments& eval = arguments.eval;
  ScoringOptions& scoring = eval.scoring;
  app.option_defaults()->group("Scores");
  add_choice<bool>(app, "--eval-mode", scoring.is_typed, {"untyped", "typed"},
                   "typed, the default, needs the model's labels in the data");
  add_choice<bool>(app, "--span-metrics-space", scoring.compares_tokens, {"char", "token"},
                   "What spans are compared in; char by default");
  app.add_flag("--discard-overlapping-ground-truth-spans", scoring.discards_overlapping_gold,
               "Keep the first of the data's spans that overlap");
  app.add_flag("--discard-overlapping-predicted-spans", scoring.discards_overlapping_predictions,
               "The same, of the spans that were found");
  app.add_option("--neutral", scoring.neutral,
                 "Categories that recall leaves out, instead of CITY, URL and the like")
      ->type_name("NAMES")
      ->delimiter(',')
      ->transform([](const std::string& name) { return std::string(trimmed(name)); })
      ->allow_extra_args(false);
  app.add_flag("--per-class", eval.per_class, "If typed: print the figures of each label");
  app.add_flag("--label-counts", eval.label_counts, "If typed: print how often each is given");
  app.add_option("--metrics-out", eval.metrics, "Save all figures as JSON")->type_name("FILE");
  CLI::Option* original = app.add_flag("--include-original", arguments.includes_original,
                                       "Let --predictions-out repeat the original text");
  app.add_option("--predictions-out", eval.predictions, "Save each text with its spans")
      ->type_name("FILE")
      ->needs(original);
}

}  // namespace

void add_eval_flags(CLI::App& app, Arguments& arguments) {
  add_data_set(app, arguments);
  add_scoring(app, arguments);
}

}  // namespace tamis::cli
