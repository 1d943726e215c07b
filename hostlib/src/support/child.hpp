#pragma once

#include <uv.h>

#include <atomic>

#include "satlin/support/process.hpp"
#include "support/unfinished.hpp"

namespace satlin {

/// A running program, which is killed when this goes out of scope. It stays in the caller's process
/// group, so that Ctrl-C reaches it and whatever it starts.
class Child {
public:
    /// The descriptors in `lent` become the program's 3, 4 and so on. The time limit is `finish`'s.
    Child(const Tool& tool, std::vector<std::string> arguments, ProcessOptions options = {},
          const std::vector<int>& lent = {});
    ~Child() { close(); }

    int id() const { return process_.pid; }
    /// Waits for the program and its output to end, or for the time to pass. Throws Cancelled if
    /// the context asks to stop.
    ProcessResult finish(std::optional<std::chrono::milliseconds> time_limit);

private:
    void close();

    uv_loop_t loop_{};
    uv_process_t process_{};
    uv_pipe_t output_{};
    uv_timer_t timer_{};
    uv_async_t cancellation_{};
    std::string chunk_;
    ProcessResult result_;
    std::atomic<bool> is_running_ = false;
    Unfinished on_signal_{[this] {
        if (is_running_) uv_kill(id(), SIGTERM);
    }};
};

}  // namespace satlin
