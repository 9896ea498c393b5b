#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>

#include "base/error.h"
#include "text/chat/parser.h"
#include "text/marked_text.h"

namespace tamis {

/// A prompt, or a conversation, that the model cannot take.
class PromptError : public Error {
 public:
  using Error::Error;
};

struct ChatMessage {
  enum class Role { system, user, assistant };
  static constexpr std::array<std::string_view, 3> role_names = {"system", "user", "assistant"};

  Role role;
  std::string content;
  /// Of the speaker, or empty. Few templates show it.
  std::string name = {};
};

/// Throws `PromptError`.
ChatMessage::Role role_named(std::string_view name);

/// A model's Jinja template, which lays a conversation out as a prompt. Threads may share one.
class ChatTemplate {
 public:
  /// `tokens` are variables such as `bos_token`.
  ChatTemplate(std::string_view source, std::map<std::string, std::string> tokens);

  /// The prompt for the assistant's next message. `thinks` is the variable `enable_thinking`.
  MarkedText apply(std::span<const ChatMessage> messages, std::optional<bool> thinks = {}) const;

 private:
  jinja::Node root_;
  std::map<std::string, std::string> tokens_;
};

}  // namespace tamis
