#include "backend/verilog/verilog_ports.hpp"

#include <fmt/core.h>

#include "ir/input_grid.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/support/error.hpp"

namespace satlin::verilog {

std::string SignalPort::in(std::string_view word) const {
    return fmt::format("{}[{}+:{}]", word, first_bit, width);
}

SignalPorts::SignalPorts(const Datapath& datapath, const ArrayNames& names) {
    for (std::size_t i = 0; i < names.input_ports.size(); ++i) {
        const Format& format = datapath.inputs[i];
        inputs.push_back({names.input_ports[i], format.width, format.fraction, input_bits});
        input_bits += format.width;
    }
    for (std::size_t i = 0; i < names.output_ports.size(); ++i) {
        const Format& format = datapath.registers[datapath.net().outputs[i]].format;
        outputs.push_back({names.output_ports[i], format.width, format.fraction, output_bits});
        output_bits += format.width;
    }
}

void check_capacity(const Tail& tail) {
    if (tail.capacity <= max_tail_digits) return;
    throw LimitError("stack '{}' has {} cells, and an array's limit is {}", tail.name,
                     tail.capacity, max_tail_digits);
}

std::string range(Bits width) {
    return width == 1 ? "" : fmt::format("[{}:0] ", width - 1);
}

std::string describe(const Format& format) {
    const auto bits = [](Bits count, std::string_view kind) {
        return fmt::format("{} {}bit{}", count, kind, count == 1 ? "" : "s");
    };
    return bits(format.width, format.is_signed ? "signed " : "") +
           (format.fraction == 0 ? "" : ", with " + bits(format.fraction, "fraction "));
}

std::string in_range(const Datapath& datapath, const std::vector<std::string>& inputs) {
    std::vector<std::string> tests;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Bits width = datapath.inputs[i].width;
        const auto [first, last] = input_grid(datapath.net().inputs[i], datapath.plan->input_range);
        if (first > 0) tests.push_back(fmt::format("{} >= {}", inputs[i], constant(first, width)));
        if (last + 1 < std::int64_t{1} << width)
            tests.push_back(fmt::format("{} <= {}", inputs[i], constant(last, width)));
    }
    return joined(std::move(tests), " &&", "");
}

std::string conditions(const Datapath& datapath, const ArrayNames& names) {
    const std::string test = in_range(datapath, names.input_ports);
    const std::optional<std::uint64_t> horizon = datapath.plan->horizon();
    if (test.empty() && !horizon) return "";
    return fmt::format(R"(    wire breaks;
    // Peek item -1: bit 0 if the horizon was reached, and bit 1 if an input was out of range.
    wire [1:0] broken;
    satlin_conditions #(.BITS({}), .HORIZON(64'd{})) u_conditions (
        .i_clk, .i_rst, .i_tried(i_tick && o_ready), .o_breaks(breaks), .o_broken(broken),
        .i_in_range({})
    );
)",
                       horizon ? bit_length(*horizon | 1) : 0, horizon.value_or(0),
                       test.empty() ? "1'b1" : test);
}

std::string signal_ports(const Datapath& datapath, const ArrayNames& names) {
    const Net& net = datapath.net();
    std::string text;
    if (!names.fault_port.empty()) {
        text = fmt::format(
            "    // High beside o_out_of_space if that tick would have divided by zero.\n"
            "    output logic {},\n",
            names.fault_port);
    }
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        const Range allowed = input_range_of(net.inputs[i], datapath.plan->input_range);
        text +=
            comment_lines(fmt::format("Input {}: {}. It must lie in [{}, {}].",
                                      format_name(net.inputs[i].name), describe(datapath.inputs[i]),
                                      allowed.low.get_str(), allowed.high.get_str()),
                          indent);
        text += fmt::format("    input  wire  {}{},\n", range(datapath.inputs[i].width),
                            names.input_ports[i]);
    }
    for (std::size_t i = 0; i < net.outputs.size(); ++i) {
        const Register& neuron = datapath.registers[net.outputs[i]];
        text += comment_lines(
            fmt::format("Output {}: {}.", format_name(net.neurons[net.outputs[i]].name),
                        describe(neuron.format)),
            indent);
        text += fmt::format("    output logic {}{},\n", range(neuron.format.width),
                            names.output_ports[i]);
    }
    return text;
}

}  // namespace satlin::verilog
