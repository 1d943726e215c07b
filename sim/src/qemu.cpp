#include "satlin/sim/qemu.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "satlin/support/error.hpp"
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
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends_.data()) != 0)
            throw LimitError("cannot make a socket pair for QEMU: {}", std::strerror(errno));
    }
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket() {
        close(ours());
        close_theirs();
    }

    int ours() const { return ends_[0]; }
    int theirs() const { return ends_[1]; }
    std::string device(std::string_view id) const {
        return fmt::format("socket,id={},fd={}", id, theirs());
    }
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
      messages_(std::make_unique<Socket>()) {
    if (!board.settings.contains("qemu"))
        throw InputError("{}: the file names no 'qemu', so the board needs --port", board.name);
    std::vector<std::string> arguments{find_tool(tools::qemu(board.setting("qemu")))};
    const std::initializer_list<std::pair<const char*, std::string>> options{
        {"-machine", board.setting("qemu_machine")},
        {"-accel", "tcg,tb-size=32"},
        {"-kernel", image},
        {"-display", "none"},
        {"-nic", "none"},
        {"-chardev", uart_->device("uart")},
        {"-serial", "chardev:uart"},
        {"-chardev", harness_->device("harness")},
        {"-object", "qtest,id=pins,chardev=harness,log=none"},
        {"-chardev", monitor_->device("monitor")},
        {"-mon", "chardev=monitor"}};
    for (const auto& [option, value] : options) arguments.insert(arguments.end(), {option, value});
    arguments.insert(arguments.end(), {"-nodefaults", "-no-user-config"});
    std::vector<char*> argv(arguments.size() + 1);
    std::ranges::transform(arguments, argv.begin(), [](std::string& text) { return text.data(); });

    // An emulated board spins for ever, so it must not outlive a parent that is killed. Only the
    // child can ask for that, which rules out posix_spawn.
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw LimitError("cannot start QEMU: {}", std::strerror(errno));
    if (pid_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (const int standard : {0, 1, 2}) dup2(messages_->theirs(), standard);
        for (const auto* socket : {&uart_, &harness_, &monitor_})
            fcntl((*socket)->theirs(), F_SETFD, 0);
        if (getppid() == parent) execv(argv[0], argv.data());
        _exit(1);
    }
    for (const auto* socket : {&uart_, &harness_, &monitor_, &messages_}) (*socket)->close_theirs();
}

Qemu::~Qemu() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

void Qemu::fail() const {
    std::string said(2000, '\0');
    const ssize_t size = recv(messages_->ours(), said.data(), said.size(), MSG_DONTWAIT);
    said.resize(std::max<ssize_t>(size, 0));
    throw LimitError("QEMU has stopped{}{}", said.empty() ? "" : ":\n", said);
}

std::optional<std::uint8_t> Qemu::read(const Socket& socket, std::chrono::milliseconds patience) {
    pollfd ready{socket.ours(), POLLIN, 0};
    if (poll(&ready, 1, static_cast<int>(patience.count())) <= 0) return {};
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
