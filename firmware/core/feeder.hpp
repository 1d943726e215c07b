#pragma once

#include "core/config.hpp"
#include "core/panel.hpp"

namespace satlin::firmware {

/// The firmware that has no net, but puts words to one on another chip. It drives that chip's D and
/// V from its own first two outputs, and its strobe, and reads data and valid on its first two
/// inputs. A word is a line of 0s and 1s on the UART, or comes from the buttons. Each gets a line
/// on the UART: the answer's bits, which may be none, or `?` for a line that is not a word.
class Feeder {
public:
    /// The board must have been started.
    explicit Feeder(const Config& config);

    /// One pass of the main loop, which takes as long as an answer does if a word is ready.
    void poll();

private:
    void take(uint8_t byte);
    void ask(const BitWord& word);
    /// Returns the pins' levels after the tick.
    uint32_t tick(bool data, bool valid);
    void drive(bool data, bool valid, bool strobe) const;
    void pause();
    void keep_lit();
    void print(char character);

    const Config& config_;
    BitWord line_;
    Panel panel_;
};

}  // namespace satlin::firmware
