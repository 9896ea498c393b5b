#pragma once

#include "runtime/session.h"

namespace tamis {

/// Runs made-up inputs through two sessions of one graph, and fails unless the one with a device
/// agrees with the other at every node, within that share of a row's largest value. Ragged inputs
/// are ids below `vocabulary_size`.
void probe_device(Session tested, Session trusted, double tolerance, int64_t vocabulary_size);

}  // namespace tamis
