#include "sim/src/qemu.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "satlin/support/error.hpp"
#include "support/child.hpp"
#include "support/tools.hpp"

namespace satlin {
namespace {

using namespace std::chrono_literals;

/// QEMU takes a while to start, and stands still when the computer is busy. No byte is lost, so
/// there is no gain in giving up on one soon.
constexpr int patience_factor = 10;
constexpr auto harness_patience = 30s;

}  // namespace

/// A pair of joined sockets: ours, and the one that QEMU inherits.
class Qemu::Socket {
public:
    Socket() {
        if (const int failure = uv_socketpair(SOCK_STREAM, 0, ends_.data(), 0, 0))
            throw LimitError("cannot make a socket pair for QEMU: {}", uv_strerror(failure));
    }
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket() {
        close(ours());
        close_theirs();
    }

    int ours() const { return ends_[0]; }
    int theirs() const { return ends_[1]; }
    void close_theirs() {
        if (theirs() >= 0) close(std::exchange(ends_[1], -1));
    }

private:
    std::array<int, 2> ends_{};
};

Qemu::Qemu(const Board& board, const std::filesystem::path& image)
    : uart_(std::make_unique<Socket>()),
      harness_(std::make_unique<Socket>()),
      monitor_(std::make_unique<Socket>()),
      lifeline_(std::make_unique<Socket>()) {
    if (!board.settings.contains("qemu"))
        throw InputError("{}: the file names no 'qemu' or 'chip', so the board needs `port`",
                         board.name);
    std::vector<std::string> arguments{"-nodefaults", "-no-user-config"};
    const std::initializer_list<std::pair<const char*, std::string>> options{
        {"-machine", board.setting("qemu_machine")},
        {"-accel", "tcg,tb-size=32"},
        {"-kernel", image},
        {"-display", "none"},
        {"-nic", "none"},
        {"-chardev", "socket,id=uart,fd=3"},
        {"-serial", "chardev:uart"},
        {"-chardev", "socket,id=harness,fd=4"},
        {"-object", "qtest,id=pins,chardev=harness,log=none"},
        {"-chardev", "socket,id=monitor,fd=5"},
        {"-mon", "chardev=monitor"}};
    for (const auto& [option, value] : options) arguments.insert(arguments.end(), {option, value});
    const ProcessOptions here;
    emulator_ = std::make_unique<Child>(
        tools::qemu(board.setting("qemu")), arguments, here,
        std::vector{uart_->theirs(), harness_->theirs(), monitor_->theirs()});
    // An emulated board spins for ever, so it must not outlive a parent that is killed. This
    // program waits for the end of a socket that only the parent holds open.
    arguments = {"-c", "read -r line <&3; kill -9 \"$0\"", std::to_string(emulator_->id())};
    watchdog_ = std::make_unique<Child>(Tool{"/bin/sh", "dash"}, arguments, here,
                                        std::vector{lifeline_->theirs()});
    for (const auto* socket : {&uart_, &harness_, &monitor_, &lifeline_}) (*socket)->close_theirs();
}

Qemu::~Qemu() = default;

void Qemu::fail() {
    // Once QEMU has been waited for, its number may go to another process.
    watchdog_.reset();
    const std::string said = emulator_->finish(100ms).output.substr(0, 2000);
    throw LimitError("QEMU has stopped{}{}", said.empty() ? "" : ":\n", said);
}

std::optional<std::uint8_t> Qemu::read(const Socket& socket, std::chrono::milliseconds patience) {
    pollfd ready{socket.ours(), POLLIN, 0};
    while (poll(&ready, 1, static_cast<int>(patience.count())) < 0 && errno == EINTR) continue;
    if (ready.revents == 0) return {};
    std::uint8_t byte = 0;
    if (recv(socket.ours(), &byte, 1, 0) != 1) fail();
    return byte;
}

void Qemu::write(const Socket& socket, std::string_view bytes) {
    if (::send(socket.ours(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes))
        fail();
}

void Qemu::send(std::span<const std::uint8_t> bytes) {
    write(*uart_, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::optional<std::uint8_t> Qemu::receive(std::chrono::milliseconds patience) {
    for (int i = 0; i < patience_factor; ++i) {
        if (const std::optional<std::uint8_t> byte = read(*uart_, patience)) return byte;
        // Bytes that came before the UART was on stay unseen until something else wakes QEMU.
        wake();
    }
    return {};
}

std::string Qemu::read_until(const Socket& socket, std::string_view ending) {
    std::string text;
    while (!text.ends_with(ending)) {
        const std::optional<std::uint8_t> byte = read(socket, harness_patience);
        if (!byte) fail();
        text += static_cast<char>(*byte);
    }
    return text;
}

std::string Qemu::ask_harness(const std::string& request) {
    write(*harness_, request + '\n');
    const std::string reply = read_until(*harness_, "\n");
    if (!reply.starts_with("OK")) throw LimitError("QEMU refused '{}': {}", request, reply);
    return reply.substr(2);
}

void Qemu::wake() {
    ask_harness("endianness");
}

void Qemu::set_pin(const std::string& device, unsigned pin, bool level) {
    ask_harness(fmt::format("set_irq_in {} unnamed-gpio-in {} {:d}", device, pin, level));
}

std::uint32_t Qemu::read_word(std::uint32_t address) {
    return std::stoull(ask_harness(fmt::format("readl {:#x}", address)), nullptr, 16);
}

void Qemu::restart() {
    write(*monitor_, "system_reset\n");
    // The monitor echoes the command, and prompts again once it has taken it.
    read_until(*monitor_, "system_reset");
    read_until(*monitor_, "(qemu) ");
    // QEMU resets before it looks at its sockets again.
    wake();
}

}  // namespace satlin
