#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>

namespace satlin {

/// How far a long job has got.
struct Progress {
    /// What is being counted, such as "ticks" or "widths tried".
    std::string_view what;
    std::uint64_t done = 0;
    /// 0 if it is not known.
    std::uint64_t total = 0;
};

/// What the library tells its caller while it works, and how the caller stops it. A callback may
/// be called from any thread, but by one at a time.
struct Context {
    /// Told what the user should know, such as that a column is not read.
    std::function<void(const std::string&)> on_note;
    /// Called often, so it should return quickly.
    std::function<void(const Progress&)> on_progress;
    /// Once a stop is requested, the work throws Cancelled at its next report of progress.
    std::stop_token stop;
    /// Where builds are kept. The default is $SATLIN_CACHE, or `satlin` in the user's cache.
    std::filesystem::path cache;
};

/// It is not an Error, so that nothing which recovers from those can swallow it.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

/// While this lives, the library's work on this thread, and on those that it starts, uses
/// `context`, which must live as long. Each method of a Compilation sets its own.
class ContextScope {
public:
    explicit ContextScope(const Context& context);
    ContextScope(const ContextScope&) = delete;
    ContextScope& operator=(const ContextScope&) = delete;
    ~ContextScope();

private:
    const Context* outer_;
};

/// Outside any scope it is one that says nothing and never stops.
const Context& current_context();

void note(const std::string& text);

/// Throws Cancelled if the caller has asked to stop.
void report_progress(std::string_view what, std::uint64_t done = 0, std::uint64_t total = 0);

}  // namespace satlin
