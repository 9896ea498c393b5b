#include "text/chat/chat_template.h"

#include <algorithm>

#include "text/chat/builtins.h"
#include "text/chat/renderer.h"
#include "text/utf8.h"
#include "text/words.h"

namespace tamis {
namespace {

constexpr size_t longest_template = 256 << 10;
constexpr const char* template_context = "the chat template";

bool reads_messages(const jinja::Node& node) {
  return (node.kind == jinja::Node::Kind::name && node.text == "messages") ||
         std::ranges::any_of(node.parts, reads_messages);
}

jinja::Node parse_template(std::string_view source) {
  require(source.size() <= longest_template, "it is longer than {} bytes", longest_template);
  require(is_utf8(source), "it is not UTF-8");
  jinja::Node root = jinja::parse(source);
  // Some files hold the name of a layout instead.
  require(reads_messages(root), "it never reads the messages");
  return root;
}

}  // namespace

ChatMessage::Role role_named(std::string_view name) {
  const size_t index = find_choice(name == "developer" ? "system" : name, ChatMessage::role_names);
  if (index == ChatMessage::role_names.size()) {
    throw PromptError("a message's role must be system, user or assistant");
  }
  return static_cast<ChatMessage::Role>(index);
}

ChatTemplate::ChatTemplate(std::string_view source, std::map<std::string, std::string> tokens)
    : root_(with_context(template_context, [&] { return parse_template(source); })),
      tokens_(std::move(tokens)) {}

MarkedText ChatTemplate::apply(std::span<const ChatMessage> messages,
                               std::optional<bool> thinks) const {
  using jinja::Value;
  if (messages.empty()) throw PromptError("there are no messages");
  Value::List list;
  int64_t budget = 16 << 20;
  for (const auto& [role, content, name] : messages) {
    if (!is_utf8(content) || !is_utf8(name)) throw PromptError("a message is not UTF-8");
    Value::Members members = {
        {"role", Value::of(ChatMessage::role_names[static_cast<size_t>(role)])},
        {"content", MarkedText(content, true)}};
    if (!name.empty()) members.emplace_back("name", MarkedText(name, true));
    list.emplace_back(std::move(members));
    budget += 64 * (std::ssize(content) + std::ssize(name) + 256);
  }
  Value::Members variables = {{"messages", list},
                              {"add_generation_prompt", true},
                              {"tools", nullptr},
                              {"documents", nullptr}};
  for (const auto& [name, token] : tokens_) variables.emplace_back(name, Value::of(token));
  if (thinks) variables.emplace_back("enable_thinking", *thinks);
  try {
    return with_context(template_context, [&] {
      return jinja::render(root_, std::move(variables), jinja::Budget(budget));
    });
  } catch (const jinja::Objection& objection) {
    throw PromptError(fmt::format("{} refuses these messages: {:?}", template_context,
                                  repaired(objection.message.substr(0, 500))));
  }
}

}  // namespace tamis
