#include "backend/verilog/verilog_ports.hpp"

#include <fmt/core.h>

#include "satlin/formats/net_text.hpp"
#include "satlin/support/error.hpp"

namespace satlin::verilog {

void check_capacity(const Tail& tail) {
    if (tail.capacity <= max_tail_digits) return;
    throw LimitError("stack '{}' has {} cells, and an array's limit is {}", tail.name,
                     tail.capacity, max_tail_digits);
}

std::string range(Bits width) {
    return width == 1 ? "" : fmt::format("[{}:0] ", width - 1);
}

std::string describe(const Format& format) {
    return fmt::format("{} {}, {} after the point", format.width,
                       format.is_signed    ? "signed bits"
                       : format.width == 1 ? "bit"
                                           : "bits",
                       format.fraction);
}

std::string signal_ports(const Datapath& datapath, const ArrayNames& names) {
    const Net& net = datapath.net();
    const Range& allowed = datapath.plan->input_range;
    std::string text;
    if (!names.fault_port.empty()) {
        text = fmt::format(
            "    // High beside o_out_of_space if that tick would have divided by zero.\n"
            "    output logic {},\n",
            names.fault_port);
    }
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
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
            fmt::format("Output {}: {}.{}", format_name(net.neurons[net.outputs[i]].name),
                        describe(neuron.format),
                        neuron.copy ? " Its stack's tail is left out." : ""),
            indent);
        text += fmt::format("    output logic {}{},\n", range(neuron.format.width),
                            names.output_ports[i]);
    }
    return text;
}

}  // namespace satlin::verilog
