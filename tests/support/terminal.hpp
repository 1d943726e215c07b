#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "satlin/link/transport.hpp"
#include "support/testing.hpp"

namespace satlin::testing {

/// Joins a board's UART to a new pseudo-terminal.
class Terminal {
public:
    explicit Terminal(Transport& board) {
        REQUIRE(unlockpt(master_) == 0);
        relay_ = std::jthread([&](const std::stop_token& stop) {
            while (!stop.stop_requested()) relay(board);
        });
    }
    ~Terminal() {
        relay_ = {};
        close(master_);
    }

    std::string device() const { return ptsname(master_); }

private:
    void relay(Transport& board) const {
        pollfd wanted{master_, POLLIN};
        std::uint8_t bytes[64];
        const auto count = poll(&wanted, 1, 10) > 0 ? read(master_, bytes, sizeof bytes) : 0;
        if (count <= 0) return std::this_thread::sleep_for(std::chrono::milliseconds(1));
        board.send({bytes, bytes + count});
        while (const auto byte = board.receive(std::chrono::milliseconds(1))) {
            if (write(master_, &*byte, 1) != 1) return;
        }
    }

    int master_ = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    std::jthread relay_;
};

}  // namespace satlin::testing
