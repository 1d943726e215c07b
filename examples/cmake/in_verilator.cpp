// Also writes the waveforms to delay.vcd.
#include <verilated_vcd_c.h>

#include <iostream>
#include <string>

#include "Vdelay.h"

int main(int argc, char** argv) {
    Verilated::traceEverOn(true);
    Vdelay array;
    VerilatedVcdC waves;
    array.trace(&waves, 1);
    waves.open("delay.vcd");

    std::uint64_t time = 0;
    const auto clock = [&] {
        for (const bool level : {false, true}) {
            array.i_clk = level;
            array.eval();
            waves.dump(time++);
        }
    };
    array.i_peek = 0;
    array.i_rst = 1;
    clock();
    array.i_rst = 0;
    array.i_tick = 1;
    for (const char bit : std::string(argc > 1 ? argv[1] : "")) {
        array.i_x = bit == '1';
        clock();
        std::cout << int{array.o_y};
    }
    std::cout << '\n';
}
