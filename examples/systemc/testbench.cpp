// Pushes bits on the stack in stack.net, checks its top after each, and goes on until it is full.
#include <cmath>
#include <iostream>
#include <systemc>

#include "stack_array.hpp"

using namespace sc_core;

class Testbench : public sc_module {
public:
    SC_HAS_PROCESS(Testbench);

    explicit Testbench(const sc_module_name& name) : sc_module(name) {
        array.i_clk(clock);
        array.i_rst(reset);
        array.o_loading(loading);
        array.i_tick(tick);
        array.o_ready(ready);
        array.o_halted(halted);
        array.o_out_of_space(out_of_space);
        array.i_D(data);
        array.i_V(valid);
        array.o_top(top);
        array.i_peek(peek);
        array.i_peek_item(peek_item);
        array.i_peek_index(peek_index);
        array.o_peek_data(peek_data);
        SC_THREAD(run);
        sensitive << clock.negedge_event();
    }

    int errors = 0;

private:
    void run() {
        reset = true;
        wait();
        reset = false;
        while (!ready) wait();

        tick = true;
        for (int count = 0; count < 100; ++count) {
            const bool bit = count % 3 == 0;
            data = bit;
            valid = true;
            wait();
            // The neuron `top` follows the stack a tick later.
            valid = false;
            wait();
            if (out_of_space) break;
            const double value = std::ldexp(top.read(), -int{stack_array::fraction_bits::o_top});
            std::cout << "pushed " << bit << ", top " << value << '\n';
            if ((value == 1) != bit) ++errors;
        }

        peek = true;
        peek_item = stack_array::peek_item::neuron_pushed;
        for (int cycle = 0; cycle < 3; ++cycle) wait();
        std::cout << (out_of_space ? "full" : "not full") << ", pushed = " << std::hex << peek_data
                  << '\n';
        sc_stop();
    }

    stack_array array{"array"};
    sc_clock clock{"clock", 10, SC_NS};
    sc_signal<bool> reset, loading, tick, ready, halted, out_of_space, data, valid, peek;
    sc_signal<std::uint32_t> top, peek_item, peek_index, peek_data;
};

int sc_main(int /*argc*/, char* /*argv*/[]) {
    Testbench testbench("testbench");
    sc_start();
    return testbench.errors == 0 ? 0 : 1;
}
