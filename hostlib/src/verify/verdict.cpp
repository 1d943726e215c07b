#include "satlin/check/verdict.hpp"

#include <array>

namespace satlin {

std::string_view to_string(Verdict verdict) {
    constexpr std::array names{"refuted", "unknown", "tested", "bounded", "proved"};
    return names.at(static_cast<std::size_t>(verdict));
}

std::optional<std::chrono::milliseconds> CheckLimits::time_left() const {
    if (!deadline) return {};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
    return std::max(left, std::chrono::milliseconds{1});
}

CheckResult out_of_time() {
    return {Verdict::unknown, "The time limit was reached."};
}

}  // namespace satlin
