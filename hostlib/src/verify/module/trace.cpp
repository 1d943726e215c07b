#include "verify/module/trace.hpp"

#include <fmt/format.h>

#include <map>

namespace satlin::checking {
namespace {

using verilog::SignalPort;
using verilog::SignalPorts;

/// The bench's outputs in one clock.
using Clock = std::map<std::string, Integer>;

/// From the clock after power-on to the first fault. The scoreboard's outputs are moved back, to
/// the clock that they are about.
std::vector<Clock> replay(Circuit& bench, std::span<const std::string> inputs) {
    std::vector<Clock> clocks;
    bench.power_on(false);
    bench.step(inputs.front());
    for (const std::string& bits : inputs.subspan(1)) {
        bench.step(bits);
        if (!clocks.empty()) {
            for (const char* late : {"fault", "owed", "expected", "actual"})
                clocks.back()[late] = shown(bench, late);
            if (clocks.back()["fault"] != 0) return clocks;
        }
        Clock& now = clocks.emplace_back();
        for (const char* name : {"i_rst", "i_in_valid", "o_in_ready", "o_out_valid", "i_out_ready",
                                 "o_halted", "o_out_of_space", "row"})
            now[name] = shown(bench, name);
    }
    clocks.pop_back();
    return clocks;
}

/// At 10 ns a clock. The reference's outputs are undefined while no word is due.
std::string waveform_of(const SignalPorts& signals, const std::vector<Clock>& clocks) {
    struct Variable {
        std::string scope, source;
        SignalPort port;
        std::string value = "x";
    };
    std::vector<Variable> variables{{"module", "i_rst", {"i_rst"}}};
    for (const char* flag :
         {"i_in_valid", "o_in_ready", "o_out_valid", "i_out_ready", "o_halted", "o_out_of_space"})
        variables.push_back({"module", flag, {flag}});
    for (const SignalPort& port : signals.inputs) variables.push_back({"module", "row", port});
    for (const SignalPort& port : signals.outputs) variables.push_back({"module", "actual", port});
    for (const SignalPort& port : signals.outputs)
        variables.push_back({"reference", "expected", port});
    variables.push_back({"reference", "owed", {"word_is_due"}});
    variables.push_back({"reference", "fault", {"fault", 3}});

    std::string text =
        "$version satlin $end\n$timescale 1ns $end\n$scope module module $end\n"
        "$var wire 1 c i_clk $end\n";
    for (std::size_t i = 0; i < variables.size(); ++i) {
        if (i > 0 && variables[i].scope != variables[i - 1].scope)
            text += "$upscope $end\n$scope module reference $end\n";
        text += fmt::format("$var wire {} v{} {} $end\n", variables[i].port.width, i,
                            variables[i].port.name);
    }
    text += "$upscope $end\n$enddefinitions $end\n#0\n1c\nb1 v0\n#5\n0c\n";
    std::size_t time = 10;
    for (const Clock& clock : clocks) {
        text += fmt::format("#{}\n1c\n", time);
        for (std::size_t i = 0; i < variables.size(); ++i) {
            Variable& variable = variables[i];
            const bool is_defined = variable.source != "expected" || clock.at("owed") != 0;
            const std::string value =
                is_defined ? variable.port.code_in(clock.at(variable.source)).get_str(2) : "x";
            if (std::exchange(variable.value, value) != value)
                text += fmt::format("b{} v{}\n", value, i);
        }
        text += fmt::format("#{}\n0c\n", time + 5);
        time += 10;
    }
    return text + fmt::format("#{}\n", time);
}

/// The port that is at fault in the last clock, with its two values.
void name_port(Counterexample& found, const SignalPorts& signals, const Clock& last) {
    constexpr std::array flags{"o_out_valid", "o_out_valid", "o_out_valid",    "o_out_valid",
                               "o_halted",    "o_halted",    "o_out_of_space", "o_in_ready"};
    found.neuron = flags.at(last.at("fault").get_ui());
    found.actual = last.at(found.neuron);
    found.expected = 1 - found.actual;
    if (last.at("fault") != 2) return;
    for (const SignalPort& port : signals.outputs) {
        found.neuron = port.name;
        found.actual = scaled(port.code_in(last.at("actual")), -port.fraction);
        found.expected = scaled(port.code_in(last.at("expected")), -port.fraction);
        if (found.actual != found.expected) return;
    }
}

}  // namespace

ModuleResult report_run(const Datapath& datapath, Circuit& bench,
                        std::span<const std::string> inputs) {
    const SignalPorts signals(datapath);
    const std::vector<Clock> clocks = replay(bench, inputs);
    Counterexample found;
    std::uint64_t words = 0;
    for (const Clock& clock : clocks) {
        if (clock.at("i_rst") != 0) {
            found.signal.clear();
            words = 0;
            continue;
        }
        if (clock.at("i_in_valid") != 0 && clock.at("o_in_ready") != 0) {
            std::vector<Rational>& row = found.signal.emplace_back();
            for (const SignalPort& port : signals.inputs)
                row.push_back(scaled(port.code_in(clock.at("row")), -port.fraction));
        }
        if (clock.at("o_out_valid") != 0 && clock.at("i_out_ready") != 0 && clock.at("fault") == 0)
            ++words;
    }
    found.tick = std::min<std::uint64_t>(words + 1, found.signal.size());
    if (signals.inputs.empty()) found.signal.clear();
    name_port(found, signals, clocks.back());
    const std::size_t fault = clocks.back().at("fault").get_ui();
    const std::string method =
        fmt::format("In clock {} after power-on, with {} right word{} since reset, the module {}.",
                    clocks.size(), words, words == 1 ? "" : "s",
                    fault == 0 ? "has hung: its state repeats, and it gives no word"
                               : verilog::port_faults.at(fault - 1));
    return {{Verdict::refuted, method, std::move(found)}, waveform_of(signals, clocks)};
}

}  // namespace satlin::checking
