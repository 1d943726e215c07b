#pragma once

#include "satlin/page/page.hpp"
#include "satlin/precision/worst_input.hpp"

namespace satlin::page {

/// What was done to an engine. Its time counts ticks, and goes on through a reset.
struct Recording {
    struct Event {
        std::uint64_t time = 0;
        /// None for a reset.
        std::optional<std::vector<Rational>> inputs;
    };

    std::vector<Event> events;
    std::uint64_t length = 0;
    Status status = Status::running;
    bool is_out_of_time = false;
};

/// Lets `stimulus` drive `engine` until it is done, out of space, or at one of the limits.
Recording record(Engine& engine, const Plan& plan, const Stimulus& stimulus,
                 std::uint64_t most_ticks, const CheckLimits& limits);

Recording recording_of(const InputSequence& signal);

/// Does to an engine, from its reset, what was recorded.
class Playback {
public:
    Playback(const Recording& recording, Engine& engine);

    /// Stops after the tick that ends at `time`, before any reset that follows it.
    void run_to(std::uint64_t time);

    /// Whether a reset or the end of the recording comes before the next tick.
    bool ends_sequence() const;

    /// Those of the last tick taken.
    const std::vector<Rational>& inputs() const { return inputs_; }
    std::size_t resets() const { return resets_; }

private:
    const Recording& recording_;
    Engine& engine_;
    std::size_t next_event_ = 0;
    std::uint64_t time_ = 0;
    std::vector<Rational> inputs_;
    std::size_t resets_ = 0;
};

}  // namespace satlin::page
