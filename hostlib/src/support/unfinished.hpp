#pragma once

#include <functional>
#include <list>

namespace satlin {

/// Work that leaves a file or a running program behind unless it is cleared away. That is done when
/// this goes out of scope or, after `remove_drafts_on_signals`, when a signal ends the program.
class Unfinished {
public:
    /// `clear_away` must not throw, and may be called on another thread.
    explicit Unfinished(std::function<void()> clear_away);
    Unfinished(const Unfinished&) = delete;
    Unfinished& operator=(const Unfinished&) = delete;
    ~Unfinished();

private:
    std::list<std::function<void()>>::iterator entry_;
};

}  // namespace satlin
