#pragma once

#include "satlin/emit/folded.hpp"
#include "satlin/link/transport.hpp"

namespace satlin {

/// What a board with this folded array answers to `shape`, for data 0, 1, 2 and so on. The first
/// word counts the others.
std::vector<std::uint32_t> shape_words(const FoldedShape& shape);

}  // namespace satlin
