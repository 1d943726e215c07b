// Higher-order nets on the host, beside a stepper in GMP rationals.

#include <fmt/core.h>

#include <cmath>

#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/support/error.hpp"
#include "support/measure.hpp"

using namespace satlin;
using namespace satlin::bench;

namespace {

void compare(std::string_view title, const Net& net, std::uint64_t horizon) {
    HostEngine host(net);
    const std::unique_ptr<Engine> stepper = make_gmp_stepper(net);
    host.run(horizon);
    stepper->run(horizon);
    if (host.state() != stepper->state()) throw LimitError("{}: the engines disagree", title);
    double ours = HUGE_VAL;
    double theirs = HUGE_VAL;
    for (int round = 0; round < 3; ++round) {
        ours = std::min(ours, tick_time(host, horizon));
        theirs = std::min(theirs, tick_time(*stepper, horizon));
    }
    fmt::print("{:<44} {:>12.0f} ns {:>12.0f} ns {:>6.1f} times\n", title, ours, theirs,
               theirs / ours);
}

Net equations(const std::string& text) {
    return read_net_text("satlin 1\n" + text, "bench");
}

/// Logistic maps in a ring, each cut to `bits` by an AND.
Net coupled_maps(int count, Bits bits) {
    std::string text;
    for (int i = 0; i < count; ++i) {
        text += fmt::format(
            "x{0}' = sat(and(7/2*x{0}*(1 - x{0}) + x{1}/16, 1 - 2^-{2}))\ninit x{0} = {3}/256\n", i,
            (i + 1) % count, bits, 1 + 2 * i);
    }
    return equations(text);
}

/// Multiplies two random numbers of this many bits at every tick.
Net products(Bits bits) {
    Net net = equations("x' = sat(x)\ny' = sat(y)\nz' = sat(x*y)");
    gmp_randclass random(gmp_randinit_default);
    for (const std::size_t i : {0, 1}) {
        net.neurons[i].init = scaled(Integer(random.get_z_bits(bits) | 1), -bits);
    }
    return net;
}

}  // namespace

int main() {
    fmt::print("{:<44} {:>15} {:>15}\n", "A tick of", "host", "GMP rationals");
    compare("1 logistic map, 24 bits", coupled_maps(1, 24), 10'000);
    compare("32 coupled maps, 24 bits", coupled_maps(32, 24), 1'000);
    compare("32 coupled maps, 60 bits", coupled_maps(32, 60), 1'000);
    compare("a gated shift and a quotient",
            equations(
                "g' = sat(1 - g)\np' = sat(g*p/2 + (1 - g)*p)\nw' = sat(w)\nb' = sat(and(w, p)/p)\n"
                "init p = 1/2\ninit w = 12345677/2^24"),
            48);
    compare("32 coupled maps, 1,000 bits", coupled_maps(32, 1000), 100);
    compare("products of 100,000 bits", products(100'000), 20);
    compare("products of 1,000,000 bits", products(1'000'000), 10);
    compare("the logistic map, up to 4,000,000 bits",
            equations("x' = sat(3*x*(1 - x))\ninit x = 1/4"), 21);
}
