// The program that runs a net. `satlin build` writes net.h and tables.hpp.

#include "core/net.hpp"
#include "core/runner.hpp"
#include "net.h"
#include "tables.hpp"

namespace satlin::firmware::net {
namespace {

net_state state;
net_input inputs[net_INPUTS + 1];

}  // namespace

void reset() {
    net_init(&state);
}

satlin_status status() {
    return state.status;
}

void set_input(uint32_t input, uint32_t code) {
    inputs[input] = static_cast<net_input>(code);
}

uint32_t run(uint32_t count) {
    const auto before = static_cast<uint32_t>(state.ticks);
    net_run(&state, inputs, count);
    return static_cast<uint32_t>(state.ticks) - before;
}

uint32_t word(uint32_t neuron, uint32_t index) {
    return net_word(&state, neuron, index);
}

bool is_live(uint32_t neuron) {
    return net_is_live(&state, neuron) != 0;
}

uint32_t tail_height(uint32_t tail) {
    return net_tail_height(&state, tail);
}

uint32_t tail_digit(uint32_t tail, uint32_t place) {
    return net_tail_digit(&state, tail, place);
}

}  // namespace satlin::firmware::net

extern "C" [[gnu::flatten]] void satlin_main() {
    using namespace satlin::firmware;
    board::start();
    for (Runner runner(config);;) runner.poll(config);
}
