#pragma once

#include "satlin/board/image.hpp"

namespace satlin::sim {

/// Returns a shared library, in the cache, that makes the image's Chip.
std::filesystem::path build_chip(const Board& board, const Image& image);

}  // namespace satlin::sim
