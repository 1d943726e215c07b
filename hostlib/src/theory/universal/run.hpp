#pragma once

#include <functional>

#include "frontend/machine/construct/universal.hpp"
#include "frontend/machine/construct/universal_tag.hpp"
#include "satlin/engine/engine.hpp"

namespace satlin {

/// A run stops at whichever comes first. Steps are the loaded program's own.
struct UniversalLimits {
    std::uint64_t ticks = for_ever;
    std::uint64_t steps = for_ever;
};

/// A tag system at the end of a step.
struct TagSnapshot {
    std::uint64_t steps = 0;
    bool halted = false;
    Word word;
};

/// Each runs an engine that is at tick 0 of `loaded.net()`, and returns the last whole step, as
/// read from the neurons. `on_step` is called with the start and with the end of each step.
Snapshot run_universal(Engine& engine, const UniversalMachine& loaded,
                       const UniversalLimits& limits = {},
                       const std::function<void(const Snapshot&)>& on_step = {});
TagSnapshot run_universal(Engine& engine, const UniversalTagSystem& loaded,
                          const UniversalLimits& limits = {},
                          const std::function<void(const TagSnapshot&)>& on_step = {});

}  // namespace satlin
