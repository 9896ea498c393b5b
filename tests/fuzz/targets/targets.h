#pragma once

// What the fuzzer calls. A target may refuse its input with an `Error`. Any other exception, a
// crash, a hang or a great allocation is a fault.

#include <map>
#include <string>
#include <string_view>

namespace tamis::fuzz {

using Target = void (*)(std::string_view input);

const std::map<std::string, Target>& targets();

/// Empty if the target takes the input.
std::string refusal_of(Target target, std::string_view input);

void try_safetensors(std::string_view input);
/// A `config.json`, and then the file `model.safetensors`.
void try_checkpoint(std::string_view input);
void try_gguf(std::string_view input);
void try_onnx(std::string_view input);
/// A `graph.nnef`, and then the other files.
void try_nnef(std::string_view input);
void try_tar(std::string_view input);
void try_tensorflow(std::string_view input);
void try_tflite(std::string_view input);
/// A bundle, or one array.
void try_npz(std::string_view input);
/// One input's description on the first line, and an assertion on each further one.
void try_facts(std::string_view input);

/// A `tokenizer.json`, and then the file `text`.
void try_tokenizer(std::string_view input);
void try_chat_template(std::string_view input);

/// JSON, or else a key, a space and the value of its flag.
void try_policy(std::string_view input);
void try_map(std::string_view input);
void try_json(std::string_view input);
void try_csv(std::string_view input);
/// Compressed text, or text in another encoding.
void try_storage(std::string_view input);
/// Plain text, in which the rules look for personal data.
void try_rules(std::string_view input);

}  // namespace tamis::fuzz
