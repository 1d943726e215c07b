/* The emitted C of a net that follows its tick graph, with the two halves of its `run` made public.
 * Writing out every neuron takes most of one tick's time, and the pins need only the outputs. */
#include "net.inc"

void satlin_walk(net_state* state, const net_input* inputs, uint32_t count) {
    net_walk_(state, inputs, count);
}

void satlin_show(net_state* state, uint32_t keep) {
    net_show_(state, keep);
}
