#pragma once

#include "core/link_server.hpp"
#include "core/panel.hpp"
#include "core/ticker.hpp"

namespace satlin::firmware {

/// The firmware that runs a net: on the pins, or for a computer that has taken it over the link.
class Runner {
public:
    /// The board must have been started.
    explicit Runner(const Config& config);

    /// One pass of the main loop.
    void poll();

private:
    void restart();
    void tick(uint32_t levels);
    void play_word();
    void draw();
    uint8_t top_digits(const StackCopy& copy) const;

    const Config& config_;
    /// How much of the panel's word has gone to the net.
    uint32_t played_ = 0;
    Ticker ticker_;
    LinkServer link_;
    Panel panel_;
};

}  // namespace satlin::firmware
