#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "satlin/datapath/datapath.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/shared/satlin_link.hpp"

namespace satlin {

/// Bytes to and from a board, real or emulated. Bytes may be lost or changed on the way.
class Transport {
public:
    virtual ~Transport() = default;

    virtual void send(std::span<const std::uint8_t> bytes) = 0;
    /// The next byte, or nothing if none comes in time. An emulator may keep its own time.
    virtual std::optional<std::uint8_t> receive(std::chrono::milliseconds patience) = 0;
};

/// Eight bits, no parity, one stop bit, no flow control.
/// Throws LimitError, with what to do about it, if the device cannot be used.
std::unique_ptr<Transport> open_serial_port(const std::string& device, unsigned baud);

/// A serial port on USB.
struct UsbPort {
    std::string device;
    /// The vendor and the product, as 0403:6010.
    std::string id;
    std::string serial_number;
    /// The bus and the address, which the ports of one device share.
    std::pair<int, int> place;
};

/// It opens none of them.
std::vector<UsbPort> list_usb_ports();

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

/// The net on a board. The board goes back to its pins when the engine is destroyed.
/// Throws InputError if the board holds another net, and LimitError if it stops answering.
std::unique_ptr<Engine> make_link_engine(Datapath datapath, LinkClient client);

/// Puts the net on a board that has a folded array and holds another. Returns whether it did.
/// Throws LimitError, naming what is short, if the net does not fit that array.
bool load_weights(LinkClient& client, const Datapath& datapath);

}  // namespace satlin
