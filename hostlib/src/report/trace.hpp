#pragma once

#include "report/recording.hpp"
#include "satlin/net/ports.hpp"

namespace satlin::page {

/// A recorded run at one time.
struct Moment {
    /// Since the last reset.
    std::uint64_t tick = 0;
    /// Whether the outputs are a row of the result. A model gives none while it fills its delay,
    /// between its strides, or before the end of a sequence that has one result.
    bool has_result = true;
    /// Those that the last tick read.
    State inputs;
    /// Of the neurons that were asked for.
    State values;
};

/// By time from 0.
using Trace = std::vector<Moment>;

/// Replays the first `ticks` of a recording, or fewer if the time runs out. `model` may be null.
Trace trace_of(Engine& engine, const Recording& recording, const ModelPorts* model,
               const std::vector<std::size_t>& neurons, std::uint64_t ticks,
               const CheckLimits& limits = {});

}  // namespace satlin::page
