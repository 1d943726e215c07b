#pragma once

#include "core/lines.hpp"
#include "core/link_server.hpp"
#include "core/panel.hpp"
#include "core/ticker.hpp"

namespace satlin::firmware {

/// The firmware that runs a net: on the pins, or for a computer that has taken it over the link.
class Runner {
public:
    /// The board must have been started.
    explicit Runner(const Config& config);

    /// One pass of the main loop. It takes the constructor's Config again, and all that a tick
    /// calls is in headers, so that an image's compiler folds its constant tables into straight
    /// code.
    void poll(const Config& config) {
        if (link_.serve(ticker_.has_missed())) restart();
        if (link_.is_linked()) {
            link_.advance();
        } else {
            // Ticks that are already due go before the link and the lights.
            uint32_t levels = 0;
            for (uint32_t left = config.pace.in_a_row;
                 left != 0 && net::status() == SATLIN_RUNNING && ticker_.is_due(config, levels);
                 --left) {
                tick(config, levels);
            }
        }
        if (panel_.refresh()) follow_panel();
    }

private:
    void tick(const Config& config, uint32_t levels) {
        sample_inputs(config, levels);
        if (panel_.has_word()) play_word();
        net::run(config.pace.ticks);
        const bool can_answer = config.outputs.count > valid_line;
        const bool data = can_answer && is_on(config.outputs[data_line]);
        const bool valid = can_answer && is_on(config.outputs[valid_line]);
        drive_outputs(config);
        ticker_.finish_tick(config);
        panel_.watch(data, valid);
    }

    void restart();
    void follow_panel();
    void play_word();
    void draw();
    uint8_t top_digits(const StackCopy& copy) const;

    const Config& config_;
    /// How much of the panel's word has gone to the net.
    uint32_t played_ = 0;
    Ticker ticker_;
    Panel panel_;
    LinkServer link_;
};

}  // namespace satlin::firmware
