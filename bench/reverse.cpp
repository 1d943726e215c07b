// From nets back to machines: a machine's space beside its net's precision, and a vector program's
// steps beside its net's ticks. Both are counted by the interpreters, with no net.

#include <fmt/core.h>

#include <cmath>

#include "satlin/engine/exact.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/vector/interpreter.hpp"
#include "satlin/vector/text.hpp"
#include "support/paths.hpp"
#include "theory/writers/writers.hpp"

using namespace satlin;

namespace {

/// The most fraction bits that a neuron has while the net reads so many ones.
Bits precision(const Net& net, std::size_t length) {
    ExactEngine engine(net);
    engine.set_inputs(State{1, 1});
    Bits most = 0;
    for (std::size_t tick = 0; tick < length; ++tick) {
        engine.run(1);
        for (const Rational& value : engine.state()) most = std::max(most, fraction_bits(value));
    }
    return most;
}

bool print_space(const char* name, const Net& net, std::initializer_list<std::size_t> lengths) {
    const writers::Protocol protocol(net);
    const ReadingMachine machine = writers::simulator_of({net, protocol}).machine;
    fmt::print("{}: {} neurons, {} rules\n{:>8} {:>8} {:>8} {:>12}\n", name, net.neurons.size(),
               machine.heads.size(), "letters", "S(n)", "cells", "steps");
    std::vector<std::pair<double, double>> bits_and_cells;
    for (const std::size_t length : lengths) {
        const Word word(length, 1);
        const ReadingRun run = interpret(machine, word, for_ever);
        ExactEngine engine(net);
        if (put_word(engine, protocol.lines.value(), word) != run.accepted) return false;
        const Bits bits = precision(net, length);
        fmt::print("{:8} {:8} {:8} {:12}\n", length, bits, run.cells, run.steps);
        bits_and_cells.emplace_back(bits, run.cells);
    }
    const auto [first, last] = std::pair(bits_and_cells.front(), bits_and_cells.back());
    fmt::print("{:.1f} more cells for each bit\n",
               (last.second - first.second) / (last.first - first.first));
    return true;
}

bool print_steps(const char* name, const std::string& equations, std::size_t most_ticks) {
    const Net net = read_net_text("satlin 1\n" + equations + "init x = 3/4\noutput x\n", name);
    const std::string text = writers::vector_text_of({net, writers::Protocol(net)});
    fmt::print("{}\n{:>8} {:>8} {:>8} {:>8}\n", name, "ticks", "bits", "steps", "degree");
    double before = 0;
    for (std::size_t ticks = 2; ticks <= most_ticks; ticks += 2) {
        const VectorSource source = read_vector_text(text, name, std::string(ticks, '0'));
        VectorInterpreter interpreter(source.program, source.input);
        interpreter.run(for_ever);
        ExactEngine engine(net);
        engine.run(ticks);
        const Bits places = fraction_bits(engine.value(0));
        if (interpreter.state().registers[0] != scaled(engine.value(0) + 2, places)) return false;
        const auto steps = static_cast<double>(interpreter.state().steps);
        const double growth = static_cast<double>(ticks) / static_cast<double>(ticks - 2);
        fmt::print(
            "{:8} {:8} {:8} {:>8}\n", ticks, places, steps,
            ticks > 2 ? fmt::format("{:.2f}", std::log(steps / before) / std::log(growth)) : "");
        before = steps;
    }
    return true;
}

}  // namespace

int main() {
    const Net length =
        std::get<Net>(load_source(testing::source_dir() / "examples/space/length.net").content);
    const Net stack = read_net_text(
        "satlin 1\ninput D V\nq' = sat(q/4 + D/2 + V - 3/4)\ndata' = sat(4*q - 2)\n"
        "valid' = sat(1 - V)\noutput data valid\n",
        "stack");
    const bool agree = print_space("length.net", length, {4, 16, 64, 256}) &&
                       print_space("a stack", stack, {4, 16, 64, 256}) &&
                       print_steps("a product", "x' = sat(x*x)\n", 12) &&
                       print_steps("a quotient", "x' = sat(x*x*x/x)\n", 8);
    if (!agree) fmt::print("the net gives another result\n");
    return agree ? 0 : 1;
}
