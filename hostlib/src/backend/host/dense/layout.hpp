#pragma once

#include "backend/host/dense/kernels.hpp"
#include "backend/host/dense/rows.hpp"

namespace satlin::host {

/// The tick that `left` more follow.
inline Phases phase_before_end(std::uint64_t left) {
    return Phases{1} << std::min(left, far_from_end);
}

/// What that tick must compute if the outputs are read after it and after each later one.
inline Phases phases_to_end(std::uint64_t left) {
    return 2 * phase_before_end(left) - 1;
}

/// Groups rows that read the same cells and matter at the same times.
DenseLayout lay_out(const Net& net, const DenseRows& rows);

}  // namespace satlin::host
