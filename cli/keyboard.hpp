#pragma once

#include <termios.h>

#include <chrono>
#include <optional>
#include <string>

#include "support/unfinished.hpp"

namespace satlin::cli {

/// The terminal during `satlin try`. If standard input is not one, its characters are the keys,
/// nothing is drawn, and the board's time is not held to the clock's.
class Keyboard {
public:
    /// Draws over the last picture, once the clock has caught up with the board.
    void show(const std::string& picture, double seconds);
    std::optional<char> next_key();

private:
    using Clock = std::chrono::steady_clock;

    termios saved_{};
    std::optional<Unfinished> restore_;
    Clock::time_point shown_at_;
    double shown_seconds_ = 0;
    std::ptrdiff_t shown_lines_ = 0;
};

}  // namespace satlin::cli
