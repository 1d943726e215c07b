#include "progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

namespace satlin::cli {

void ProgressLine::start() {
    writer_ = std::jthread([this](const std::stop_token& stop) { show_until(stop); });
}

void ProgressLine::stop() {
    writer_ = {};
    pause().unlock();
}

void ProgressLine::update(const Progress& progress) {
    const std::scoped_lock lock(guard_);
    what_ = progress.what;
    done_ = progress.done;
    total_ = progress.total;
}

std::unique_lock<std::mutex> ProgressLine::pause() {
    std::unique_lock lock(guard_);
    if (std::exchange(must_erase_, false)) std::fputs("\r\033[K", stderr);
    return lock;
}

void ProgressLine::show_until(const std::stop_token& stop) {
    using namespace std::chrono_literals;
    const bool is_terminal = isatty(STDERR_FILENO) != 0;
    const std::chrono::duration<double> period = is_terminal ? 500ms : 2s;
    constexpr auto longest_silence = 30s;
    const Clock::time_point began = Clock::now();
    Clock::time_point shown_at;
    std::string shown;
    std::uint64_t ticks = 0;
    std::condition_variable_any sleeper;
    std::unique_lock lock(guard_);
    while (!sleeper.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) {
        std::string text = what_;
        if (done_ > 0) text += fmt::format(": {}", done_);
        if (done_ > 0 && total_ > 0) text += fmt::format(" of {}", total_);
        const std::uint64_t before = std::exchange(ticks, what_ == "ticks" ? done_ : 0);
        if (before > 0 && ticks > before) {
            text += fmt::format(", {:.4g} million a second",
                                static_cast<double>(ticks - before) / period.count() / 1e6);
        }
        const Clock::time_point now = Clock::now();
        if (!is_terminal && text == shown && now - shown_at < longest_silence) continue;
        shown = text;
        shown_at = now;
        text = fmt::format("satlin: [{} s] {}", (now - began) / 1s, text);
        std::fputs((is_terminal ? "\r\033[K" + text : text + "\n").c_str(), stderr);
        must_erase_ = is_terminal;
    }
}

}  // namespace satlin::cli
