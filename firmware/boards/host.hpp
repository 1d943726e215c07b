// A board that is only variables, so that the core runs in a program on a PC.
#pragma once

#include <array>
#include <deque>
#include <functional>

#include "core/board.hpp"

namespace satlin::firmware {

struct HostBoard {
    /// Sets an input pin from outside, and latches its edge as a chip would.
    void drive(uint32_t pin, bool level);
    bool level(uint32_t pin) const { return (levels >> pin & 1) != 0; }

    uint32_t time = 0;
    /// What each look at the timer adds to it.
    uint32_t time_step = 0;
    std::deque<uint8_t> received;
    std::deque<uint8_t> sent;
    uint32_t inputs = 0;
    uint32_t outputs = 0;
    uint32_t levels = 0;
    uint32_t latched_pin = 32;
    bool latches_falling = false;
    bool has_edge = false;
    uint32_t buttons = 0;
    Picture picture;
    std::array<uint32_t, 32> analog{};
    /// Called after the firmware writes its pins.
    std::function<void()> on_write = [] {};
};

/// The one that the board layer's functions use.
extern HostBoard host_board;

}  // namespace satlin::firmware
