#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/link/client.hpp"

namespace satlin {

/// What a board answers to `name`: a hash of all that decides the Datapath's behaviour. Never 0.
std::uint32_t net_name(const Datapath& datapath);

/// The words that all the inputs take, side by side with the first lowest.
std::size_t packed_input_words(const Datapath& datapath);

/// Throws LimitError if some of the state lies beyond the link's addresses.
void check_link_reaches(const Datapath& datapath);

/// The net on a board. The board goes back to its pins when the engine is destroyed.
/// Throws InputError if the board holds another net, and LimitError if it stops answering.
std::unique_ptr<Engine> make_link_engine(Datapath datapath, LinkClient client);

/// Gives a folded array of this shape the weights of the net with this name, unless it has them.
/// Returns whether it wrote them. A board of another shape is left alone.
bool load_weights(LinkClient& client, std::uint32_t shape, std::uint32_t name,
                  std::span<const std::uint32_t> words);

}  // namespace satlin
