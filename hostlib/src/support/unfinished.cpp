#include "support/unfinished.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>

#include "support/files.hpp"

namespace satlin {
namespace {

/// A set that a signal handler may read.
template <typename Item>
struct Slots : std::array<std::atomic<Item>, 256> {
    void replace(Item old_item, Item new_item) {
        for (std::atomic<Item>& slot : *this) {
            Item expected = old_item;
            if (slot.compare_exchange_strong(expected, new_item)) return;
        }
    }
};

Slots<const char*> unfinished_paths;
Slots<pid_t> running_programs;

/// With system calls only, since a handler may not allocate.
void remove_tree(int parent, const char* name) {
    if (unlinkat(parent, name, 0) == 0) return;
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (folder < 0) return;
    alignas(dirent64) std::array<char, 1024> entries{};
    for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
            const std::string_view child = entry->d_name;
            if (child != "." && child != "..") remove_tree(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void clear_away_and_end(int signal) {
    for (const std::atomic<pid_t>& slot : running_programs) {
        if (const pid_t program = slot.load()) kill(program, SIGTERM);
    }
    for (const std::atomic<const char*>& slot : unfinished_paths) {
        if (const char* path = slot.load()) remove_tree(AT_FDCWD, path);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace

void unfinished::remember(const char* path) {
    unfinished_paths.replace(nullptr, path);
}

void unfinished::forget(const char* path) {
    unfinished_paths.replace(path, nullptr);
}

void unfinished::remember(pid_t program) {
    running_programs.replace(0, program);
}

void unfinished::forget(pid_t program) {
    running_programs.replace(program, 0);
}

void remove_drafts_on_signals() {
    for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
        if (std::signal(signal, clear_away_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
    // A write past the limit on a file's size then fails as one to a full disk does.
    std::signal(SIGXFSZ, [](int) {});
}

}  // namespace satlin
