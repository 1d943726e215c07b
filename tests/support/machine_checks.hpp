#pragma once

#include <array>
#include <ostream>

#include "satlin/run/run.hpp"

namespace satlin {

/// For Catch2's messages.
std::ostream& operator<<(std::ostream& out, const Snapshot& snapshot);

namespace testing {

inline constexpr std::array all_methods{Method::compact, Method::four_level, Method::two_level,
                                        Method::real_time};

std::unique_ptr<Engine> exact_engine(const Net& net);

}  // namespace testing
}  // namespace satlin
