#pragma once

#include <chrono>
#include <functional>

#include "satlin/engine/engine.hpp"

namespace satlin {

/// Runs an engine in slices that are long enough to cost nothing, and reports between them.
class Pace {
public:
    Pace(Engine& engine, std::function<void(std::uint64_t)> on_progress)
        : engine_(engine), on_progress_(std::move(on_progress)) {}

    /// Stops sooner if the engine does.
    void run_to(std::uint64_t tick);

private:
    using Clock = std::chrono::steady_clock;

    Engine& engine_;
    std::function<void(std::uint64_t)> on_progress_;
    /// The ticks between looks at the clock, which grows until they take long enough.
    std::uint64_t slice_ = 64;
    std::uint64_t slice_end_ = 0;
    Clock::time_point slice_start_ = Clock::now();
};

}  // namespace satlin
