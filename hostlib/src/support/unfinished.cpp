#include "support/unfinished.hpp"

#include <unistd.h>
#include <uv.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "support/files.hpp"

namespace satlin {
namespace {

std::mutex work_guard;
/// The newest is first, so that a program ends before its folder goes.
std::list<std::function<void()>> unfinished_work;
std::atomic<int> ending_signal = 0;
uv_sem_t signal_came;

/// Once a signal has come, no other thread may report the failures that follow from it.
void stand_by_if_ending() {
    while (ending_signal != 0) pause();
}

void wake_watcher(int signal) {
    ending_signal = signal;
    uv_sem_post(&signal_came);
    // This one comes to the thread whose write has failed. Any other may have come inside malloc.
    if (signal == SIGPIPE) stand_by_if_ending();
}

void start_watcher() {
    if (uv_sem_init(&signal_came, 0) != 0) return;
    std::thread([] {
        uv_sem_wait(&signal_came);
        work_guard.lock();
        for (const auto& clear_away : unfinished_work) clear_away();
        std::signal(ending_signal, SIG_DFL);
        std::raise(ending_signal);
    }).detach();
    for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
        if (std::signal(signal, wake_watcher) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
}

}  // namespace

Unfinished::Unfinished(std::function<void()> clear_away) {
    const std::scoped_lock lock(work_guard);
    entry_ = unfinished_work.insert(unfinished_work.begin(), std::move(clear_away));
}

Unfinished::~Unfinished() {
    stand_by_if_ending();
    const std::scoped_lock lock(work_guard);
    (*entry_)();
    unfinished_work.erase(entry_);
}

void remove_drafts_on_signals() {
    start_watcher();
    // A write past the limit on a file's size then fails as one to a full disk does.
    std::signal(SIGXFSZ, [](int) {});
}

}  // namespace satlin
