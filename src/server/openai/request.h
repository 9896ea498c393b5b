#pragma once

#include "generate/generation.h"
#include "server/http/message.h"

namespace tamis::server::openai {

/// An error that also has OpenAI's `param` and `code`. Either may be empty.
class ApiError : public HttpError {
 public:
  ApiError(const std::string& message, std::string about, const char* kind = "", int status = 400)
      : HttpError(status, message), parameter(std::move(about)), code(kind) {}

  std::string parameter;
  std::string code;
};

struct Request {
  /// Throws `HttpError`, for a parameter that is not implemented too.
  Request(std::string_view body, bool is_chat_request, const LanguageModel& model);

  bool is_chat;
  /// Each as many times as there are choices for it.
  std::vector<Prompt> prompts;
  int64_t choices = 1;
  GenerateOptions options;
  bool streams = false;
  bool streams_usage = false;
};

}  // namespace tamis::server::openai
