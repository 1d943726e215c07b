#pragma once

#include "satlin/emit/folded.hpp"
#include "target/link/client.hpp"

namespace satlin {

/// What a board with this folded array answers to `shape`, for data 0, 1, 2 and so on. The first
/// word counts the others. The pins check samples against `input_range`, so that is part of it.
std::vector<std::uint32_t> shape_words(const FoldedShape& shape, const Range& input_range);

/// Puts the net on a board that has a folded array and holds another. Returns whether it did.
/// Throws LimitError, naming what is short, if the net does not fit that array.
bool load_weights(LinkClient& client, const Datapath& datapath);

}  // namespace satlin
