#pragma once

// The commands, and what the help says of them.

#include <algorithm>
#include <string_view>

namespace tamis::cli {

enum class Command {
  redact,
  detect,
  restore,
  serve,
  eval,
  generate,
  chat,
  pull,
  kernels,
  list_ops,
  completions
};

struct CommandEntry {
  Command command;
  const char* name;
  const char* help;
  const char* examples = "";
};

inline constexpr CommandEntry commands[] = {
    {Command::redact, "redact", "Replace personal data with placeholders",
     R"(The default model's labels are private_person, private_address, private_email, private_phone,
private_date, private_url, account_number and secret. Types, such as CREDIT_CARD, are finer.

Examples:
  tamis redact "My name is Alice Smith"
  tamis redact -f exports/ -o redacted/ --skip private_date
  tamis redact -f users.json --field email --action mask)"},
    {Command::detect, "detect", "List the personal data, as one line of JSON for each input"},
    {Command::restore, "restore", "Put back what placeholders stand for", R"(Example:
  tamis redact --map chat.map < prompt.txt | llm | tamis restore --map chat.map)"},
    {Command::serve, "serve", "Serve redaction or a language model over HTTP",
     R"(A flag outranks the variable in its brackets. The redactor also answers Presidio's API, and a
language model answers OpenAI's. GET /openapi.json describes the routes.)"},
    {Command::eval, "eval", "Score the detection on labelled data", R"(A line of DATA:
  {"text": "I am Ann", "spans": {"private_person": [[5, 8]]}})"},
    {Command::generate, "generate", "Continue a text with a language model", R"(Example:
  tamis generate --model HuggingFaceTB/SmolLM2-360M-Instruct "Once upon a time")"},
    {Command::chat, "chat", "Talk with a language model", R"(Example:
  tamis chat --model HuggingFaceTB/SmolLM2-360M-Instruct)"},
    {Command::pull, "pull", "Download a model, or check and repair it, and print where it is"},
    {Command::kernels, "kernels", "Show which instructions this CPU will use"},
    {Command::list_ops, "list-ops", "List the operators that can be imported"},
    {Command::completions, "completions", "Print the script that lets a shell complete commands",
     R"text(In the shell's start-up file:
  bash    eval "$(tamis completions bash)"
  zsh     eval "$(tamis completions zsh)"
  fish    tamis completions fish | source)text"},
};

inline constexpr const char* overview = R"(For an ONNX, NNEF, TensorFlow or TFLite model:
  tamis MODEL [OPTIONS] dump|run|bench|compare

Each command has its own help, such as `tamis redact --help` and `tamis dump --help`.)";

inline bool is_command(std::string_view word) {
  return std::ranges::count(commands, word, &CommandEntry::name) > 0;
}

}  // namespace tamis::cli
