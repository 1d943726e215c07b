#pragma once

#include "satlin/link/transport.hpp"
#include "satlin/shared/satlin_link.hpp"

namespace satlin {

/// The host's end of the link. Each request takes effect once, however often it must be sent.
class LinkClient {
public:
    /// Throws LimitError, as `ask` does, if no board answers.
    explicit LinkClient(std::unique_ptr<Transport> transport);

    /// Returns the reply.
    link::Frame ask(link::Command command, std::uint32_t data = 0);
    /// The same, but throws LimitError if the board refuses, or has restarted since `reset`.
    link::Frame ask_linked(link::Command command, std::uint32_t data = 0);

    /// How many requests had to be sent again.
    std::uint64_t repeats() const { return repeats_; }

private:
    std::optional<link::Frame> await_reply(std::chrono::milliseconds patience);

    std::unique_ptr<Transport> transport_;
    std::uint8_t turn_ = 0;
    std::uint64_t repeats_ = 0;
};

}  // namespace satlin
