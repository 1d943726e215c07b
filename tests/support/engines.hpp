#pragma once

#include <random>

#include "satlin/engine/engine.hpp"
#include "support/beaver.hpp"

namespace satlin::testing {

/// Runs both engines for up to `ticks`, in uneven slices with random inputs to `net`, and requires
/// the same status, tick count and state after each slice.
void require_same_run(Engine& engine, Engine& reference, const Net& net, std::uint64_t ticks,
                      std::mt19937_64& random);

}  // namespace satlin::testing
