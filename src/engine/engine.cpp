#include "engine/engine.h"

#include "engine/download.h"
#include "engine/misfits.h"
#include "formats/common/confinement.h"
#include "formats/nnef/nnef.h"
#include "models/privacy_filter/config.h"
#include "models/privacy_filter/privacy_filter.h"

namespace tamis {

namespace fs = std::filesystem;

fs::path locate_model(std::string_view name, const Progress& progress) {
  if (name.empty())
    return fetch_checkpoint(HubModel::parse(default_model_id), reporting_to(progress));
  if (fs::is_directory(name) || nnef::is_model(name)) return name;
  if (fs::exists(name)) {
    refuse_other_kinds(name);
    fail("{} is no checkpoint: name a folder with a config.json, or one that was saved as NNEF",
         name);
  }
  require(looks_like_hub_id(name), "{} is neither a folder nor a hub id such as {}", name,
          default_model_id);
  return fetch_checkpoint(HubModel::parse(name), reporting_to(progress));
}

fs::path pull_model(std::string_view hub_id, const Progress& progress) {
  const HubModel model = HubModel::parse(hub_id.empty() ? default_model_id : hub_id);
  return fetch_checkpoint(model, reporting_to(progress), CacheCheck::thorough);
}

fs::path locate_tokenizer(const fs::path& directory, const Progress& progress) {
  constexpr std::string_view name = "tokenizer.json";
  fs::path own = formats::file_in(directory, name);
  if (fs::exists(own) ||
      privacy_filter::read_config(formats::file_in(directory, "config.json")).layout !=
          privacy_filter::Layout::original) {
    return own;
  }
  const fs::path folder = fs::canonical(directory);
  if (folder.filename() == "original" && fs::exists(folder.parent_path() / name))
    return formats::file_in(folder.parent_path(), name);
  return fetch_file(HubModel::parse(default_model_id), name, reporting_to(progress));
}

Model load_checkpoint_from_bytes(std::string_view config, std::string_view safetensors) {
  return privacy_filter::load(config, safetensors);
}

}  // namespace tamis
