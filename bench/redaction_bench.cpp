// Tamis's side of compare.py: redaction_bench PRECISION THREADS
//
// Answers each line of JSON on standard input with one on standard output, so that the driver can
// take turns between Tamis and its peer.

#include <chrono>
#include <iostream>

#include "base/json.h"
#include "kernels/calibration/peak.h"
#include "kernels/instruction_sets.h"
#include "privacy/pipeline.h"
#include "text/words.h"

namespace tamis::bench {
namespace {

/// The seconds that each kind of operator has taken so far.
std::map<std::string, double> profile_of(const Scheduler& scheduler) {
  std::map<std::string, double> profile;
  for (size_t step = 0; const std::chrono::duration<double> time : scheduler.step_times()) {
    profile[std::string(scheduler.plan().steps[step++].node->operation->name())] += time.count();
  }
  return profile;
}

Json answer(const Json& request, Detector& detector, int threads) {
  const std::string command = request.at("command");
  if (command == "instruction_set") return kernels::best_kernels().name;
  if (command == "peaks") return kernels::measure_peaks(kernels::best_kernels().name, threads);
  if (command == "profile") return profile_of(detector.scheduler());

  const auto texts = request.at("texts").get<std::vector<std::string>>();
  if (command == "detect") return kernels::seconds_of([&] { detect(detector, texts); });
  require(command == "tokenize", "unknown command '{}'", command);
  return kernels::seconds_of([&] {
    for (const std::string& text : texts) detector.tokenizer().encode(text);
  });
}

void serve(std::span<char*> arguments) {
  require(arguments.size() == 3, "usage: redaction_bench PRECISION THREADS");
  const int threads = std::stoi(arguments[2]);
  const auto precision = static_cast<Precision>(choose("precision", arguments[1], precision_names));
  Detector detector({.engine = {.precision = precision, .threads = threads}});
  for (std::string line; getline(std::cin, line);) {
    std::cout << answer(parse_json(line), detector, threads) << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace tamis::bench

int main(int count, char** arguments) {
  try {
    tamis::bench::serve({arguments, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
