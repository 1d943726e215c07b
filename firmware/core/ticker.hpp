#pragma once

#include "core/board.hpp"
#include "core/config.hpp"

namespace satlin::firmware {

/// Says when the timer or the strobe asks for a tick.
class Ticker {
public:
    /// Forgets any tick that is due, or was missed.
    void restart(const Config& config) {
        if (config.strobe.kind != Wire::absent)
            board::latch_edges(config.strobe.pin, config.strobe.inverted);
        strobe_was_on_ = config.strobe.is_on(board::read_pins());
        board::take_edge();
        last_tick_ = board::now();
        fraction_ = 0;
        owes_tick_ = missed_ = false;
    }

    /// If a tick is due, `levels` has the pins as they were when that was seen.
    bool is_due(const Config& config, uint32_t& levels) {
        if (config.strobe.kind != Wire::absent) return strobe_is_due(config.strobe, levels);
        if (!timer_is_due(config.pace)) return false;
        levels = board::read_pins();
        return true;
    }

    /// Call when the tick's outputs are on the pins.
    void finish_tick(const Config& config) {
        if (config.strobe.kind != Wire::absent && board::take_edge()) owes_tick_ = missed_ = true;
    }

    /// Whether a tick was asked for before the last was done.
    bool has_missed() const { return missed_; }

private:
    bool strobe_is_due(const Wire& strobe, uint32_t& levels) {
        const bool latched = owes_tick_ || board::take_edge();
        levels = board::read_pins();
        const bool is_on = strobe.is_on(levels);
        const bool rose = is_on && !strobe_was_on_;
        strobe_was_on_ = is_on;
        owes_tick_ = false;
        // An edge between the two looks above is in the latch too, and must not count twice.
        if (rose && !latched) board::take_edge();
        return latched || rose;
    }

    bool timer_is_due(const Pace& pace) {
        const bool carries = pace.remainder != 0 && fraction_ + pace.remainder >= pace.rate;
        const uint32_t period = pace.period + carries;
        const uint32_t now = board::now();
        if (now - last_tick_ < period) return false;
        fraction_ += pace.remainder - (carries ? pace.rate : 0);
        last_tick_ += period;
        if (now - last_tick_ > pace.period) {
            // The inputs for the ticks that have passed are gone, so there is no catching up.
            missed_ = true;
            last_tick_ = now;
        }
        return true;
    }

    uint32_t last_tick_ = 0;
    uint32_t fraction_ = 0;
    bool strobe_was_on_ = false;
    bool owes_tick_ = false;
    bool missed_ = false;
};

}  // namespace satlin::firmware
