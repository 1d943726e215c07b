#pragma once

#include <cstddef>
#include <functional>

namespace satlin {

/// Calls `job` with each index below `count`, on all cores. If a job throws, no more are started,
/// and the exception is thrown here.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace satlin
