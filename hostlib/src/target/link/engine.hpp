#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/link/transport.hpp"
#include "support/cache.hpp"

namespace satlin {

/// A hash of the key and the link's version. Never 0.
std::uint32_t link_name(CacheKey key);

/// What a board answers to `name`: a hash of all that decides the Datapath's behaviour.
std::uint32_t net_name(const Datapath& datapath);

/// The words that all the inputs take, side by side with the first lowest.
std::size_t packed_input_words(const Datapath& datapath);

/// Throws LimitError if some of the state lies beyond the link's addresses.
void check_link_reaches(const Datapath& datapath);

}  // namespace satlin
