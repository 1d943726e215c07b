#include "keyboard.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <thread>
#include <utility>

namespace satlin::cli {

void Keyboard::show(const std::string& picture, double seconds) {
    if (!restore_) {
        if (tcgetattr(STDIN_FILENO, &saved_) != 0) return;
        restore_.emplace([this] { tcsetattr(STDIN_FILENO, TCSANOW, &saved_); });
        termios keywise = saved_;
        keywise.c_lflag &= ~(ICANON | ECHO);
        keywise.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &keywise);
    }
    const std::chrono::duration<double> passed(seconds - std::exchange(shown_seconds_, seconds));
    shown_at_ =
        std::max(Clock::now(), shown_at_ + std::chrono::duration_cast<Clock::duration>(passed));
    std::this_thread::sleep_until(shown_at_);
    // Up, and clear below. Long lines are cut, since one that wrapped would spoil the count.
    const std::string erase = shown_lines_ == 0 ? "\r" : fmt::format("\033[{}F", shown_lines_);
    fmt::print(stderr, "{}\033[J\033[?7l{}\033[?7h", erase, picture);
    shown_lines_ = std::ranges::count(picture, '\n');
}

std::optional<char> Keyboard::next_key() {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (restore_ && poll(&input, 1, 0) <= 0) return std::nullopt;
    constexpr unsigned char control_d = 4;
    unsigned char key = 0;
    if (read(STDIN_FILENO, &key, 1) != 1 || key == control_d) return 'q';
    return static_cast<char>(std::tolower(key));
}

}  // namespace satlin::cli
