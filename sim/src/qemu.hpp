#pragma once

#include "satlin/board/board.hpp"
#include "satlin/link/transport.hpp"

namespace satlin {

class Child;

/// A microcontroller's image running in QEMU, with its UART as the transport. It speaks only over
/// socket pairs of its own, and ends with this object or this process.
class Qemu final : public Transport {
public:
    /// Throws InputError if the board's file names no machine, and LimitError if QEMU is missing.
    Qemu(const Board& board, const std::filesystem::path& image);
    Qemu(const Qemu&) = delete;
    Qemu& operator=(const Qemu&) = delete;
    ~Qemu() override;

    /// These throw LimitError, with what QEMU said, if it has ended.
    void send(std::span<const std::uint8_t> bytes) override;
    std::optional<std::uint8_t> receive(std::chrono::milliseconds patience) override;

    /// Drives a pin of the device at this path in QEMU's tree, such as /machine/nrf51.
    void set_pin(const std::string& device, unsigned pin, bool level);
    std::uint32_t read_word(std::uint32_t address);
    /// As the board's reset button does.
    void restart();

private:
    class Socket;

    std::optional<std::uint8_t> read(const Socket& socket, std::chrono::milliseconds patience);
    void write(const Socket& socket, std::string_view bytes);
    std::string read_until(const Socket& socket, std::string_view ending);
    std::string ask_harness(const std::string& request);
    /// Returns once QEMU has been round its main loop.
    void wake();
    [[noreturn]] void fail();

    std::unique_ptr<Socket> uart_, harness_, monitor_, lifeline_;
    std::unique_ptr<Child> emulator_, watchdog_;
};

}  // namespace satlin
