#include "boards/host.hpp"

namespace satlin::firmware {

HostBoard host_board;

void HostBoard::drive(uint32_t pin, bool high) {
    if (high == level(pin)) return;
    levels ^= uint32_t{1} << pin;
    if (pin == latched_pin && high != latches_falling) has_edge = true;
}

namespace board {

void start() {
    host_board = {};
}

uint32_t now() {
    return host_board.time += host_board.time_step;
}

bool receive(uint8_t& byte) {
    if (host_board.received.empty()) return false;
    byte = host_board.received.front();
    host_board.received.pop_front();
    return true;
}

bool send(uint8_t byte) {
    host_board.sent.push_back(byte);
    return true;
}

void use_pins(uint32_t inputs, uint32_t outputs) {
    host_board.inputs |= inputs;
    host_board.outputs |= outputs;
}

uint32_t read_pins() {
    return host_board.levels & host_board.inputs;
}

void write_pins(uint32_t mask, uint32_t levels) {
    host_board.levels = (host_board.levels & ~mask) | (levels & mask);
    host_board.on_write();
}

void latch_edges(uint32_t pin, bool falling) {
    host_board.latched_pin = pin;
    host_board.latches_falling = falling;
}

bool take_edge() {
    const bool had_edge = host_board.has_edge;
    host_board.has_edge = false;
    return had_edge;
}

uint32_t buttons() {
    return host_board.buttons;
}

void show(const Picture& picture) {
    host_board.picture = picture;
}

uint32_t read_analog(uint32_t pin) {
    return host_board.analog.at(pin);
}

void write_analog(uint32_t pin, uint32_t level) {
    host_board.analog.at(pin) = level;
}

}  // namespace board
}  // namespace satlin::firmware
