#pragma once

#include "graph/graph.h"

namespace tamis::gpu {

/// Puts transfers around the nodes that are to run on the GPU: those that have a kernel there, and
/// are connected through others of that kind to one with multiply-adds. For less, the way there and
/// back would not pay.
Graph split(const Graph& fused);

}  // namespace tamis::gpu
