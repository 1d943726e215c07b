#include "satlin/support/context.hpp"

#include <mutex>
#include <utility>

namespace satlin {
namespace {

thread_local const Context* innermost_context = nullptr;
std::recursive_mutex callback_turn;

}  // namespace

ContextScope::ContextScope(const Context& context)
    : outer_(std::exchange(innermost_context, &context)) {}

ContextScope::~ContextScope() {
    innermost_context = outer_;
}

const Context& current_context() {
    static const Context silent;
    return innermost_context != nullptr ? *innermost_context : silent;
}

void note(const std::string& text) {
    const std::scoped_lock turn(callback_turn);
    if (const auto& tell = current_context().on_note) tell(text);
}

void report_progress(std::string_view what, std::uint64_t done, std::uint64_t total) {
    const Context& context = current_context();
    if (context.on_progress) {
        const std::scoped_lock turn(callback_turn);
        context.on_progress({what, done, total});
    }
    if (context.stop.stop_requested()) throw Cancelled();
}

}  // namespace satlin
