#include "privacy/variables.h"

#include "privacy/policy/names.h"

namespace tamis {

std::vector<Variable> model_variables(DetectorOptions& detector) {
  using Text = const std::string&;
  return {
      {"--model,--checkpoint", "PF_MODEL_DIR", "DIR|HUB_ID", "openai/privacy-filter by default",
       [&](Text text) { detector.model = text; }},
      {"--precision", "PF_PRECISION", "exact|balanced|fast",
       "Trades accuracy for speed; balanced by default",
       [&](Text text) {
         detector.engine.precision =
             static_cast<Precision>(choose("precision", text, precision_names));
       }},
      {"--device", "PF_DEVICE", "cpu|cuda", "Where the model runs; cpu by default",
       [&](Text text) {
         detector.engine.device = static_cast<DeviceKind>(choose("device", text, device_names));
       }},
      {"--threads", "PF_THREADS", "N", "By default, the CPUs that the process may use",
       [&](Text text) { detector.engine.threads = number_in(text, 1, ThreadPool::most_threads); }},
      {"--max-batch-tokens", "PF_MAX_BATCH_TOKENS", "N", "The most tokens in one forward pass",
       count(detector.batch.most_tokens, 1 << 17)},
      {"--decode-mode", "PF_DECODE_MODE", "viterbi|argmax",
       "viterbi, the default, allows only well-formed spans",
       [&](Text text) {
         constexpr std::string_view modes[] = {"viterbi", "argmax"};
         detector.decode_mode = static_cast<DecodeMode>(choose("decode mode", text, modes));
       }},
  };
}

}  // namespace tamis
