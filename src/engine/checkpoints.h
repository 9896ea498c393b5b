#pragma once

// Models with the files that belong with them.

#include "graph/model.h"

namespace tamis {

/// The property that holds a language model's context length.
inline constexpr const char* context_length_property = "tamis.context_length";
/// The companion that holds a GGUF file's metadata, and so its tokenizer.
inline constexpr const char* gguf_companion = "gguf.json";

/// Whether the folder's `config.json` is that of a language model.
bool is_language_checkpoint(const std::filesystem::path& folder);

/// Where the files that belong with an exported decoder lie.
std::filesystem::path folder_of_export(const std::filesystem::path& path);

/// One that is a decoder gets its tokenizer and settings as companions.
Model load_onnx(const std::filesystem::path& file, const LoadOptions& options);
Model load_checkpoint(const std::filesystem::path& folder, const LoadOptions& options);
Model load_gguf(const std::filesystem::path& file, const LoadOptions& options);

}  // namespace tamis
