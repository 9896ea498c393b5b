// What the API asks of the engine about checkpoints, in a build that has none.

#include "engine/engine.h"

namespace tamis {

std::filesystem::path locate_model(std::string_view name, const Progress&) { return name; }

Model load_checkpoint_from_bytes(std::string_view, std::string_view) {
  fail("this build reads no checkpoints");
}

}  // namespace tamis
