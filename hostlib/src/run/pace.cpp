#include "run/pace.hpp"

namespace satlin {

void Pace::run_to(std::uint64_t tick) {
    using namespace std::chrono_literals;
    while (engine_.ticks() < tick && engine_.status() == Status::running) {
        if (on_progress_ && engine_.ticks() >= slice_end_) {
            const Clock::time_point now = Clock::now();
            if (now - slice_start_ < 100ms) {
                slice_ *= 2;
            } else {
                on_progress_(engine_.ticks());
                if (now - slice_start_ > 1s) slice_ = slice_ / 2 + 1;
            }
            slice_start_ = now;
            slice_end_ = engine_.ticks() + slice_;
        }
        engine_.run((on_progress_ ? std::min(tick, slice_end_) : tick) - engine_.ticks());
    }
}

}  // namespace satlin
