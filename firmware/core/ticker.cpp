#include "core/ticker.hpp"

#include "core/board.hpp"

namespace satlin::firmware {

void Ticker::restart() {
    if (config_.strobe.kind != Wire::absent)
        board::latch_edges(config_.strobe.pin, config_.strobe.inverted);
    strobe_was_on_ = config_.strobe.is_on(board::read_pins());
    board::take_edge();
    last_tick_ = board::now();
    fraction_ = 0;
    owes_tick_ = missed_ = false;
}

bool Ticker::is_due(uint32_t& levels) {
    if (config_.strobe.kind != Wire::absent) return strobe_is_due(levels);
    if (!timer_is_due()) return false;
    levels = board::read_pins();
    return true;
}

bool Ticker::strobe_is_due(uint32_t& levels) {
    const bool latched = owes_tick_ || board::take_edge();
    levels = board::read_pins();
    const bool is_on = config_.strobe.is_on(levels);
    const bool rose = is_on && !strobe_was_on_;
    strobe_was_on_ = is_on;
    owes_tick_ = false;
    // An edge between the two looks above is in the latch too, and must not count twice.
    if (rose && !latched) board::take_edge();
    return latched || rose;
}

bool Ticker::timer_is_due() {
    const Pace& pace = config_.pace;
    const bool carries = fraction_ + pace.remainder >= pace.rate;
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

void Ticker::finish_tick() {
    if (config_.strobe.kind != Wire::absent && board::take_edge()) owes_tick_ = missed_ = true;
}

}  // namespace satlin::firmware
