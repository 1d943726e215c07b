// The program that runs a net. `satlin build` writes net.h, tables.hpp and nodes.hpp.

#include "core/net.hpp"
#include "core/runner.hpp"
#include "net.h"
#include "nodes.hpp"
#include "tables.hpp"

// From graph_net.c, which is linked only if `follows_graph`.
extern "C" void satlin_walk(net_state* state, const net_input* inputs, uint32_t count);
extern "C" void satlin_show(net_state* state, uint32_t keep);

namespace satlin::firmware::net {
namespace {

net_state state;
net_input inputs[net_INPUTS + 1];
/// False while the neurons in `state` are all cleared, and only its node and stacks say what they
/// are.
bool is_shown = true;

void show() {
    if (follows_graph && !is_shown) satlin_show(&state, UINT32_MAX);
    is_shown = true;
}

}  // namespace

void reset() {
    net_init(&state);
    is_shown = true;
}

satlin_status status() {
    return state.status;
}

void set_input(uint32_t input, uint32_t code) {
    inputs[input] = static_cast<net_input>(code);
}

uint32_t run(uint32_t count) {
    const auto before = static_cast<uint32_t>(state.ticks);
    if constexpr (follows_graph) {
        if (is_shown) satlin_show(&state, 0);
        is_shown = false;
        satlin_walk(&state, inputs, count);
    } else {
        net_run(&state, inputs, count);
    }
    return static_cast<uint32_t>(state.ticks) - before;
}

uint32_t word(uint32_t neuron, uint32_t index) {
    if (uint32_t value = 0; read_from_node(state, neuron, value)) return index == 0 ? value : 0;
    show();
    return net_word(&state, neuron, index);
}

bool is_live(uint32_t neuron) {
    show();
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
