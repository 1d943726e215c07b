#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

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

}  // namespace satlin
