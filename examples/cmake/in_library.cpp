// Reads delay.net as it runs, and compares the host engine with the Verilated array at each tick.
#include <iostream>
#include <string>

#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/sim/rtl_engine.hpp"

int main(int argc, char** argv) {
    using namespace satlin;
    const Net net = read_net_text(read_text_file("delay.net"), "delay.net");
    const Datapath datapath = lower(make_plan(net, {}));
    HostEngine host(net);
    const std::unique_ptr<Engine> array = make_verilator_engine(datapath);

    for (const char bit : std::string(argc > 1 ? argv[1] : "")) {
        for (Engine* engine : {static_cast<Engine*>(&host), array.get()}) {
            engine->set_inputs(State{bit == '1' ? 1 : 0});
            engine->run(1);
        }
        if (host.state() != array->state()) return 1;
        std::cout << host.state()[net.outputs[0]];
    }
    std::cout << '\n';
}
