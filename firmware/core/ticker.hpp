#pragma once

#include "core/config.hpp"

namespace satlin::firmware {

/// Says when the timer or the strobe asks for a tick.
class Ticker {
public:
    explicit Ticker(const Config& config) : config_(config) {}

    /// Forgets any tick that is due, or was missed.
    void restart();
    /// If a tick is due, `levels` has the pins as they were when that was seen.
    bool is_due(uint32_t& levels);
    /// Call when the tick's outputs are on the pins.
    void finish_tick();
    /// Whether a tick was asked for before the last was done.
    bool has_missed() const { return missed_; }

private:
    bool strobe_is_due(uint32_t& levels);
    bool timer_is_due();

    const Config& config_;
    uint32_t last_tick_ = 0;
    uint32_t fraction_ = 0;
    bool strobe_was_on_ = false;
    bool owes_tick_ = false;
    bool missed_ = false;
};

}  // namespace satlin::firmware
