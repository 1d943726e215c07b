#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "satlin/support/context.hpp"

namespace satlin::cli {

/// Shows the library's latest report of progress on standard error, with the time so far. A thread
/// of its own writes it, since a solver or a synthesis tool may work for minutes without a report.
/// A terminal gets one line that is rewritten, and a log a new line now and then. Short work shows
/// nothing.
class ProgressLine {
public:
    void start();
    /// Erases the line, and shows no more.
    void stop();
    void update(const Progress& progress);
    /// Erases the line, and keeps it away for as long as the result lives.
    [[nodiscard]] std::unique_lock<std::mutex> pause();

private:
    using Clock = std::chrono::steady_clock;

    void show_until(const std::stop_token& stop);

    std::mutex guard_;
    std::string what_ = "working";
    std::uint64_t done_ = 0;
    std::uint64_t total_ = 0;
    bool must_erase_ = false;
    std::jthread writer_;
};

}  // namespace satlin::cli
