#pragma once

#include "backend/host/dense/kernels.hpp"

namespace satlin::host {

/// Gives pairs to the blocks whose codes and weights all fit 16 bits.
void add_pairs(DenseLayout& layout);

}  // namespace satlin::host
