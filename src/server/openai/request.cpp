#include "server/openai/request.h"

#include <map>

#include "server/routes/json_view.h"
#include "text/words.h"

namespace tamis::server::openai {
namespace {

using Type = JsonView::Type;

constexpr int64_t most_choices = 256;

[[noreturn]] void refuse_parameter(const std::string& name) {
  throw ApiError(fmt::format("the parameter {} is not supported", quote_name(name)),
                 is_name(name) ? name : "", "unsupported_parameter");
}

/// Clients send these with values that ask for nothing.
void refuse_unless_idle(const std::string& name, const JsonView& value) {
  static const std::multimap<std::string_view, std::string_view> idle_values = {
      {"annotations", "[]"},
      {"best_of", "1"},
      {"echo", "false"},
      {"function_call", R"("auto")"},
      {"function_call", R"("none")"},
      {"functions", "[]"},
      {"logit_bias", "{}"},
      {"modalities", R"(["text"])"},
      {"response_format", R"({"type":"text"})"},
      {"store", "false"},
      {"suffix", R"("")"},
      {"tool_calls", "[]"},
      {"tool_choice", R"("auto")"},
      {"tool_choice", R"("none")"},
      {"tools", "[]"},
      {"include_obfuscation", "false"}};
  if (value.source().size() >= 100) refuse_parameter(name);
  const Json given = Json::parse(value.source(), nullptr, false);
  const auto [first, last] = idle_values.equal_range(name);
  if (std::none_of(first, last,
                   [&](const auto& idle) { return given == Json::parse(idle.second); })) {
    refuse_parameter(name);
  }
}

/// No value of these can change a reply: there is one model, no tool, and nothing is kept.
bool is_ignored(std::string_view name) {
  constexpr std::string_view names[] = {
      "metadata",     "model", "parallel_tool_calls", "prompt_cache_key", "safety_identifier",
      "service_tier", "user"};
  return std::ranges::count(names, name) > 0;
}

std::string content_of(const JsonView& content) {
  if (content.type() != Type::list) return content.text();
  std::string text;
  for (const JsonView& part : content.elements()) {
    for (const auto& [name, value] : part.members()) {
      if (name == "text") {
        text.append(text.empty() ? "" : "\n") += value.text();
      } else {
        require(name == "type" && value.text() == "text", "only parts of text are supported");
      }
    }
  }
  return text;
}

ChatMessage message_of(const JsonView& message) {
  std::optional<ChatMessage::Role> role;
  std::optional<std::string> content;
  std::string participant;
  for (const auto& [name, value] : message.members()) {
    if (name == "role") {
      role = role_named(value.text());
    } else if (name == "content") {
      content = content_of(value);
    } else if (name == "name") {
      participant = value.text();
    } else {
      refuse_unless_idle(name, value);
    }
  }
  require(role && content, "each needs a role and a content");
  return {*role, std::move(*content), std::move(participant)};
}

Prompt prompt_of(const JsonView& prompt, const LanguageModel& model) {
  if (prompt.type() != Type::list) return model.text_prompt(prompt.text());
  Prompt result;
  for (const JsonView& id : prompt.elements()) {
    result.ids.push_back(number_in(id.source(), 0, INT32_MAX));
  }
  return result;
}

void read_prompts(const JsonView& input, const LanguageModel& model, Request& request) {
  const auto add = [&](const Prompt& prompt) {
    model.check_prompt(prompt.ids);
    request.prompts.insert(request.prompts.end(), request.choices, prompt);
  };
  std::vector<JsonView> items;
  if (request.is_chat || input.type() == Type::list) items = input.elements();
  if (request.is_chat) {
    std::vector<ChatMessage> messages;
    std::ranges::transform(items, std::back_inserter(messages), message_of);
    add(model.chat_prompt(messages, request.options.thinks));
    return;
  }
  if (items.empty() || items[0].type() == Type::number) items = {input};
  require(std::ssize(items) * request.choices <= most_choices,
          "a request may ask for {} choices in all", most_choices);
  for (const JsonView& item : items) add(prompt_of(item, model));
}

/// Those that are not named as they are everywhere else.
void read_own_parameter(const std::string& name, const JsonView& value, Request& request) {
  GenerateOptions& options = request.options;
  if (name == "n") {
    request.choices = number_in<int64_t>(value.source(), 1, most_choices);
  } else if (name == "stream") {
    request.streams = value.boolean();
  } else if (name == "stream_options") {
    for (const auto& [key, option] : value.members()) {
      if (key != "include_usage") refuse_unless_idle(key, option);
      if (key == "include_usage") request.streams_usage = option.boolean();
    }
  } else if (name == "chat_template_kwargs" && request.is_chat) {
    for (const auto& [key, option] : value.members()) {
      if (key != "enable_thinking") refuse_parameter(key);
      options.thinks = option.boolean();
    }
  } else if (name == "logprobs" && request.is_chat) {
    if (value.boolean()) options.log_probabilities = options.log_probabilities.value_or(0);
  } else if (name == (request.is_chat ? "top_logprobs" : "logprobs")) {
    const int64_t count = log_probability_count(value.source());
    // A chat's 0 leaves it to `logprobs`.
    if (count > 0 || !request.is_chat) options.log_probabilities = count;
  } else if (!is_ignored(name)) {
    refuse_unless_idle(name, value);
  }
}

template <typename Action>
void about_parameter(const std::string& name, const Action& action) {
  try {
    action();
  } catch (const ApiError&) {
    throw;
  } catch (const HttpError& error) {
    throw ApiError(error.what(), name);
  } catch (const ContextError& error) {
    throw ApiError(error.what(), name, "context_length_exceeded");
  } catch (const Error& error) {
    throw ApiError(fmt::format("{}: {}", name, error.what()), name);
  }
}

}  // namespace

Request::Request(std::string_view body, bool is_chat_request, const LanguageModel& model)
    : is_chat(is_chat_request) {
  // OpenAI's defaults.
  options.max_tokens = is_chat ? INT32_MAX : 16;
  if (model.conventions().sampling.temperature == 0) options.temperature = 1;

  const std::vector<Setting> settings = generation_settings(options);
  const std::string input_name = is_chat ? "messages" : "prompt";
  std::optional<JsonView> input;
  for (const JsonView::Member& member : JsonView::parse(body).members()) {
    const std::string& name = member.first;
    const JsonView& value = member.second;
    const auto setting = std::ranges::find(
        settings, name == "max_completion_tokens" ? "max_tokens" : name, &Setting::name);
    about_parameter(name, [&] {
      if (name == input_name) {
        input = value;
      } else if (setting == settings.end()) {
        read_own_parameter(name, value, *this);
      } else if (name != "stop") {
        setting->set(value.source());
      } else {
        const bool is_list = value.type() == Type::list;
        for (const JsonView& stop : is_list ? value.elements() : std::vector{value}) {
          setting->set(stop.text());
        }
      }
    });
  }
  about_parameter(input_name, [&] {
    require(input.has_value(), "it is missing");
    read_prompts(*input, model, *this);
  });
}

}  // namespace tamis::server::openai
