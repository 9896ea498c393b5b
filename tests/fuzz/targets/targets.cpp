#include "fuzz/targets/targets.h"

#include "base/error.h"

namespace tamis::fuzz {

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all = {{"chat_template", try_chat_template},
                                                    {"checkpoint", try_checkpoint},
                                                    {"csv", try_csv},
                                                    {"facts", try_facts},
                                                    {"gguf", try_gguf},
                                                    {"json", try_json},
                                                    {"map", try_map},
                                                    {"nnef", try_nnef},
                                                    {"npz", try_npz},
                                                    {"onnx", try_onnx},
                                                    {"policy", try_policy},
                                                    {"rules", try_rules},
                                                    {"safetensors", try_safetensors},
                                                    {"storage", try_storage},
                                                    {"tar", try_tar},
                                                    {"tensorflow", try_tensorflow},
                                                    {"tflite", try_tflite},
                                                    {"tokenizer", try_tokenizer}};
  return all;
}

std::string refusal_of(Target target, std::string_view input) {
  try {
    target(input);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace tamis::fuzz
