#pragma once

#include <functional>
#include <memory>

#include "satlin/engine/engine.hpp"

namespace satlin::bench {

/// The least wall time of `repeats` calls.
double seconds(const std::function<void()>& work, int repeats = 1);

/// The processor time of the programs that `work` starts.
double child_seconds(const std::function<void()>& work);

/// Nanoseconds a tick, over at least `duration` seconds. The engine is reset whenever it stops or
/// reaches `horizon`, so that two engines can be timed on the same ticks.
double tick_time(Engine& engine, std::uint64_t horizon, double duration = 0.2);

/// The baseline: a sparse stepper in GMP rationals that skips zeros and allocates nothing.
std::unique_ptr<Engine> make_gmp_stepper(const Net& net);

}  // namespace satlin::bench
