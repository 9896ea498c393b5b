#include "formats/safetensors/safetensors.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "formats/common/confinement.h"
#include "formats/safetensors/header.h"

namespace tamis {
namespace {

namespace fs = std::filesystem;

// A link that dangles counts, so that it is reported and no other file is taken in its place.
bool is_listed(const fs::path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing));
}

std::vector<fs::path> list_safetensors(const fs::path& directory) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(directory, error)) {
    // macOS leaves a hidden `._` twin beside each file that it copies.
    const bool is_hidden = path.filename().native().starts_with('.');
    if (path.extension() == ".safetensors" && !is_hidden)
      files.push_back(formats::file_in(directory, path.filename().native()));
  }
  require(!error, "cannot open {}: {}", directory.native(), error.message());
  require(!files.empty(), "{} holds no .safetensors file", directory.native());
  std::ranges::sort(files);
  return files;
}

Tensor load(const StoredTensor& stored, const std::shared_ptr<const MappedFile>& mapping) {
  if (mapping && reinterpret_cast<uintptr_t>(stored.bytes.data()) % size_of(stored.type) == 0) {
    return Tensor::view(stored.type, stored.shape, stored.bytes.data(), mapping);
  }
  Tensor copy = Tensor::uninitialized(stored.type, stored.shape);
  std::ranges::copy(std::as_bytes(std::span(stored.bytes)), copy.data());
  return copy;
}

}  // namespace

Safetensors::Safetensors(fs::path source, std::vector<fs::path> files)
    : source_(std::move(source)), files_(std::move(files)) {
  for (const fs::path& file : files_) {
    const auto& mapping = mappings_.emplace_back(std::make_shared<MappedFile>(file));
    with_context(file.native(), [&] {
      for (const StoredTensor& stored : read_safetensors_header(mapping->text())) {
        const bool is_new = tensors_.emplace(stored.name, load(stored, mapping)).second;
        require(is_new, "tensor {:?} is also in another file of this folder", stored.name);
      }
    });
  }
}

Safetensors Safetensors::open_file(const fs::path& path) { return {path, {path}}; }

Safetensors Safetensors::open_directory(const fs::path& directory) {
  if (const fs::path index = formats::file_in(directory, "model.safetensors.index.json");
      is_listed(index)) {
    std::vector<fs::path> shards;
    for (const std::string& name : read_shard_names(index))
      shards.push_back(formats::file_in(directory, name));
    return {index, shards};
  }
  if (const fs::path file = formats::file_in(directory, "model.safetensors"); is_listed(file)) {
    return open_file(file);
  }
  return {directory, list_safetensors(directory)};
}

Safetensors Safetensors::from_bytes(std::string_view bytes) {
  Safetensors result("the safetensors", {});
  with_context(result.source_.native(), [&] {
    for (const StoredTensor& stored : read_safetensors_header(bytes)) {
      result.tensors_.emplace(stored.name, load(stored, nullptr));
    }
  });
  return result;
}

const Tensor& Safetensors::at(std::string_view name) const {
  const auto found = tensors_.find(name);
  require(found != tensors_.end(), "{}: tensor {:?} is missing", source_.native(), name);
  return found->second;
}

void Safetensors::release_pages() const {
  for (const auto& mapping : mappings_) mapping->release_pages();
}

}  // namespace tamis
