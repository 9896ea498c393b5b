#include "fuzz/targets/inputs.h"
#include "fuzz/targets/targets.h"
#include "text/chat/chat_template.h"
#include "text/codec.h"
#include "text/tokenizer.h"
#include "text/utf8.h"

namespace tamis::fuzz {

void try_tokenizer(std::string_view input) {
  auto files = files_of(input, "tokenizer.json");
  const MemoryFile file(files["tokenizer.json"]);
  const std::string_view text = files["text"];
  const Codec codec(Vocabulary(file.path(), std::nullopt));
  codec.decode(codec.encode({"<s> Zoë's 1234 cats\r\n\n  <|end|>!😀", false}));
  if (is_utf8(text)) codec.decode(codec.encode({text, true}));

  const Tokenizer tokenizer(file.path(), std::nullopt);
  const Tokens whole = tokenizer.encode(text);
  check_property(text.empty() ||
                     (whole.ranges.at(0).start == 0 && whole.ranges.back().end == std::ssize(text)),
                 "the tokens cover the text");
  Tokens streamed;
  TokenStream stream(tokenizer);
  cut_at_random(text, [&](std::string_view piece) { stream.push(piece, streamed); });
  stream.finish(streamed);
  check_property(streamed == whole, "cuts change no token");
}

void try_chat_template(std::string_view input) {
  using enum ChatMessage::Role;
  const std::string secret(marker);
  const std::vector<ChatMessage> messages = {{system, " " + secret + "\n"},
                                             {user, "Zoë, " + secret},
                                             {assistant, "<think>a</think>"},
                                             {user}};
  const ChatTemplate chat(input, {{"bos_token", "<s>"}, {"eos_token", "</s>"}});
  // A template may quote itself.
  if (input.find(marker) == input.npos) keeping_secrets([&] { chat.apply(messages, true); });
}

}  // namespace tamis::fuzz
