#include "report/trace.hpp"

#include <algorithm>

#include "run/samples.hpp"

namespace satlin::page {

Trace trace_of(Engine& engine, const Recording& recording, const ModelPorts* model,
               const std::vector<std::size_t>& neurons, std::uint64_t ticks,
               const CheckLimits& limits) {
    Playback playback(recording, engine);
    Trace trace;
    ticks = std::min(ticks, recording.length);
    for (std::uint64_t time = 0; time <= ticks && (time < 2 || !limits.expired()); ++time) {
        playback.run_to(time);
        Moment& now = trace.emplace_back(
            Moment{engine.ticks(), true, playback.inputs(), State(neurons.size())});
        std::ranges::transform(neurons, now.values.begin(),
                               [&](auto i) { return engine.value(i); });
        if (model == nullptr) continue;
        now.has_result =
            now.tick > 0 && (model->one_result ? playback.ends_sequence()
                                               : ticks_to_wait(*model, now.tick - 1) == 0);
    }
    return trace;
}

}  // namespace satlin::page
