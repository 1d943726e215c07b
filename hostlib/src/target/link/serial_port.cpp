#include <fcntl.h>
#include <libserialport.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/serial.h>
#endif

#include <cstring>
#include <filesystem>

#include "satlin/link/transport.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// An open device, which is closed with the last copy.
struct Handle {
    int descriptor = -1;
    std::shared_ptr<void> owner;
};

[[noreturn]] void fail(const std::string& device) {
    throw LimitError("{}: {}{}", device, std::strerror(errno),
                     errno == EACCES ? "; on Debian or Ubuntu, join the group dialout" : "");
}

/// An FTDI chip holds each short reply back for 16 ms, or 1 ms if asked. Other devices may refuse.
void ask_for_low_latency([[maybe_unused]] int descriptor) {
#ifdef __linux__
    serial_struct settings{};
    if (ioctl(descriptor, TIOCGSERIAL, &settings) != 0) return;
    settings.flags |= ASYNC_LOW_LATENCY;
    ioctl(descriptor, TIOCSSERIAL, &settings);
#endif
}

Handle open_uart(const std::string& device, unsigned baud) {
    const auto check = [&](sp_return result) {
        if (result == SP_ERR_FAIL) fail(device);
        if (result != SP_OK) throw LimitError("{}: this is not a serial port", device);
    };
    sp_port* port = nullptr;
    check(sp_get_port_by_name(device.c_str(), &port));
    Handle handle{.owner = {port, [](sp_port* opened) {
                                sp_close(opened);
                                sp_free_port(opened);
                            }}};
    check(sp_open(port, SP_MODE_READ_WRITE));
    check(sp_set_baudrate(port, static_cast<int>(baud)));
    check(sp_set_bits(port, 8));
    check(sp_set_parity(port, SP_PARITY_NONE));
    check(sp_set_stopbits(port, 1));
    check(sp_set_flowcontrol(port, SP_FLOWCONTROL_NONE));
    check(sp_get_port_handle(port, &handle.descriptor));
    ask_for_low_latency(handle.descriptor);
    return handle;
}

/// Emulators and network bridges offer these. libserialport refuses them, as they have no UART.
Handle open_pseudo_terminal(const std::string& device) {
    const int descriptor = open(device.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) fail(device);
    Handle handle{descriptor, {nullptr, [descriptor](void*) { close(descriptor); }}};
    termios settings{};
    if (tcgetattr(descriptor, &settings) != 0) fail(device);
    cfmakeraw(&settings);
    if (tcsetattr(descriptor, TCSANOW, &settings) != 0) fail(device);
    return handle;
}

class SerialPort final : public Transport {
public:
    SerialPort(std::string device, Handle handle)
        : device_(std::move(device)), handle_(std::move(handle)) {
        // Two hosts on one port would take each other's replies.
        if (flock(handle_.descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            throw LimitError("{}: another program is using the port", device_);
        tcflush(handle_.descriptor, TCIOFLUSH);
    }

    /// What the device will not take is lost, like any other byte on a bad line.
    void send(std::span<const std::uint8_t> bytes) override {
        if (write(handle_.descriptor, bytes.data(), bytes.size()) < 0 && errno != EAGAIN) {
            unplugged();
        }
    }

    std::optional<std::uint8_t> receive(std::chrono::milliseconds patience) override {
        pollfd wanted{handle_.descriptor, POLLIN};
        if (poll(&wanted, 1, static_cast<int>(patience.count())) <= 0) return {};
        std::uint8_t byte = 0;
        if (read(handle_.descriptor, &byte, 1) == 1) return byte;
        if ((wanted.revents & (POLLHUP | POLLERR)) != 0) unplugged();
        return {};
    }

private:
    [[noreturn]] void unplugged() const {
        throw LimitError("{}: the device has gone; see that the board is plugged in", device_);
    }

    std::string device_;
    Handle handle_;
};

}  // namespace

std::unique_ptr<Transport> open_serial_port(const std::string& device, unsigned baud) {
    std::error_code error;
    const std::filesystem::path path = std::filesystem::canonical(device, error);
    if (error) {
        throw LimitError("{}: no such device; plug the board in, and look in /dev/serial/by-id",
                         device);
    }
    const bool is_pseudo = path.parent_path() == "/dev/pts";
    return std::make_unique<SerialPort>(
        device, is_pseudo ? open_pseudo_terminal(path) : open_uart(path, baud));
}

std::vector<UsbPort> list_usb_ports() {
    std::vector<UsbPort> found;
    sp_port** ports = nullptr;
    if (sp_list_ports(&ports) != SP_OK) return found;
    for (sp_port** port = ports; *port != nullptr; ++port) {
        int vendor = 0, product = 0;
        if (sp_get_port_usb_vid_pid(*port, &vendor, &product) != SP_OK) continue;
        const char* const serial = sp_get_port_usb_serial(*port);
        found.push_back({sp_get_port_name(*port), fmt::format("{:04x}:{:04x}", vendor, product),
                         serial != nullptr ? serial : ""});
        sp_get_port_usb_bus_address(*port, &found.back().place.first, &found.back().place.second);
    }
    sp_free_port_list(ports);
    return found;
}

}  // namespace satlin
