// The parts of the board layer that a board may leave out.

#include "core/board.hpp"

namespace satlin::firmware::board {

[[gnu::weak]] void latch_edges(uint32_t /*pin*/, bool /*falling*/) {}

[[gnu::weak]] bool take_edge() {
    return false;
}

[[gnu::weak]] uint32_t buttons() {
    return 0;
}

[[gnu::weak]] void show(const Picture& /*picture*/) {}

[[gnu::weak]] uint32_t read_analog(uint32_t /*pin*/) {
    return 0;
}

[[gnu::weak]] void write_analog(uint32_t /*pin*/, uint32_t /*level*/) {}

}  // namespace satlin::firmware::board

[[gnu::weak]] void satlin_interrupt() {}
