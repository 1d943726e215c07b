#include "satlin/link/transport.hpp"

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using namespace std::chrono_literals;

/// Patience doubles with each try, so a silent board is given up after about three seconds.
constexpr auto first_patience = 50ms;
constexpr auto most_patience = 400ms;
constexpr int tries = 10;
/// A device that chatters is not a board, and must not keep the host for ever.
constexpr int most_stray_bytes = 64 * link::frame_bytes;

}  // namespace

LinkClient::LinkClient(std::unique_ptr<Transport> transport) : transport_(std::move(transport)) {
    // The board may hold part of a frame, and either turn, from an earlier host. A request that
    // changes nothing settles both.
    transport_->send({&link::flush_byte, 1});
    ask(link::Command::name);
}

link::Frame LinkClient::ask(link::Command command, std::uint32_t data) {
    turn_ ^= link::turn;
    std::uint8_t bytes[link::frame_bytes];
    link::encode({static_cast<std::uint8_t>(static_cast<std::uint8_t>(command) | turn_), data},
                 bytes);
    auto patience = first_patience;
    for (int i = 0; i < tries; ++i) {
        transport_->send(bytes);
        if (const std::optional<link::Frame> reply = await_reply(patience)) return *reply;
        transport_->send({&link::flush_byte, 1});
        patience = std::min(2 * patience, most_patience);
        ++repeats_;
    }
    throw LimitError(
        "the board does not answer; see that it is plugged in, that this is its serial port, and "
        "that `satlin flash` has programmed it");
}

link::Frame LinkClient::ask_linked(link::Command command, std::uint32_t data) {
    const link::Frame reply = ask(command, data);
    if ((reply.head & link::linked) == 0) {
        throw LimitError("the board restarted during the run, and the net's state is lost");
    }
    if ((reply.head & link::refused) != 0) {
        throw LimitError("the board refused command {}", static_cast<int>(command));
    }
    return reply;
}

std::optional<link::Frame> LinkClient::await_reply(std::chrono::milliseconds patience) {
    link::Decoder decoder;
    link::Frame frame;
    for (int i = 0; i < most_stray_bytes; ++i) {
        const std::optional<std::uint8_t> byte = transport_->receive(patience);
        if (!byte) break;
        if (decoder.take(*byte, frame) &&
            (frame.head & (link::is_reply | link::turn)) == (link::is_reply | turn_)) {
            return frame;
        }
    }
    return std::nullopt;
}

}  // namespace satlin
