#include "backend/verilog/checker.hpp"

#include <fmt/format.h>

#include <cctype>

namespace satlin::verilog {
namespace {

constexpr std::string_view checker_frame =
    R"(// Watches the ports of {module}_core, or of any module in its place, and ends the simulation with
// $fatal at the first fault. The module may have any latency. Written by satlin.
//
//     bind {module}_core {module}_checker u_checker (.*);
`default_nettype none
/* verilator lint_off DECLFILENAME */
/* verilator lint_off PINCONNECTEMPTY */

module {module}_checker #(
    // The most words that may be inside the module: a power of two, from 2.
    parameter int DEPTH = 1024,
    // The most clocks that the module may take to offer a word that it owes.
    parameter int PATIENCE = 10_000_000
) (
    input wire i_clk, i_rst, i_in_valid, o_in_ready, o_out_valid, i_out_ready, o_halted, o_out_of_space{ports}
);
    wire [{bits}-1:0] array_word, expected, actual;
    wire ticks = i_in_valid && o_in_ready;
    wire array_ready, array_halted, array_out_of_space, owed, taken;
    wire [2:0] fault;
    assign array_word[{bits}-1] = 0;
    satlin_array u_array (
        .i_clk, .i_rst, .o_loading(), .i_tick(ticks), .o_ready(array_ready), .o_halted(array_halted),
        .o_out_of_space(array_out_of_space), .i_peek(1'b0), .i_peek_item(0), .i_peek_index(0),
        {pins}
    );
    satlin_scoreboard #(.BITS({bits}), .DEPTH(DEPTH)) u_scoreboard (
        .i_clk, .i_rst, .i_out_valid(o_out_valid), .i_out_ready, .i_halted(o_halted),
        .i_out_of_space(o_out_of_space), .i_word({{{word}}}),
        .i_tried(ticks && array_ready), .i_array_word(array_word), .i_array_halted(array_halted),
        .i_array_out_of_space(array_out_of_space),
        .o_fault(fault), .o_owed(owed), .o_expected(expected), .o_actual(actual), .o_taken(taken)
    );

`ifndef SYNTHESIS
    // The words that were found right: in all, and since the last reset.
    int checked = 0, words = 0;
    int waited = 0;
    logic started = 0;
    always @(posedge i_clk) begin
        if (fault == 2) begin
{comparisons}        end
{faults}        if (started && !i_rst && ^{{ticks, o_out_valid, o_out_valid && i_out_ready}} === 1'bx)
            $fatal(1, "%m: after word %0d, a valid or a ready is undefined", words);
        if (waited > PATIENCE) $fatal(1, "%m: word %0d has not come in %0d clocks", words + 1, PATIENCE);
        if (i_rst) started <= 1;
        if (started && taken) checked <= checked + 1;
        words <= !started || i_rst ? 0 : words + 32'(taken);
        waited <= started && !i_rst && owed && !o_out_valid ? waited + 1 : 0;
    end
    wire unused = &{{1'b0, checked, expected, actual}};
`endif
endmodule

`default_nettype wire
{parts}/* verilator lint_on PINCONNECTEMPTY */
/* verilator lint_on DECLFILENAME */
)";

/// Puts `to` in place of `from` wherever that begins an identifier.
std::string with_prefix_replaced(std::string_view text, std::string_view from,
                                 std::string_view to) {
    std::string made;
    for (std::size_t at = 0; (at = text.find(from)) != text.npos;) {
        made += text.substr(0, at);
        const unsigned char before = made.empty() ? ' ' : made.back();
        made += std::isalnum(before) != 0 || before == '_' ? from : to;
        text.remove_prefix(at + from.size());
    }
    return made.append(text);
}

std::string reference_modules(const ParallelArray& array) {
    std::string text = library_file("rtl/satlin_scoreboard.sv").text;
    for (const EmittedFile& file : array.files("satlin_array")) {
        if (file.name.ends_with(".sv") && !file.name.starts_with("satlin_tail"))
            text += '\n' + with_prefix_replaced(file.text, "satlin_tail #", "satlin_plain_tail #");
    }
    if (!array.datapath.tails.empty()) text += '\n' + library_file("rtl/satlin_plain_tail.sv").text;
    return text;
}

}  // namespace

std::string checker_modules(const ParallelArray& array, const std::string& name) {
    const ArrayNames names(array.datapath, name), inner(array.datapath, "satlin_array");
    const SignalPorts signals(array.datapath, names);
    std::string ports, comparisons, faults;
    std::vector<std::string> pins{".o_peek_data()"}, word{"1'b0"};
    if (!inner.fault_port.empty()) pins.push_back("." + inner.fault_port + "()");
    for (std::size_t i = 0; i < signals.inputs.size(); ++i) {
        const SignalPort& port = signals.inputs[i];
        ports += fmt::format(",\n    input wire {}{}", range(port.width), port.name);
        pins.push_back(fmt::format(".{}({})", inner.input_ports[i], port.name));
    }
    for (std::size_t i = 0; i < signals.outputs.size(); ++i) {
        const SignalPort& port = signals.outputs[i];
        ports += fmt::format(",\n    input wire {}{}", range(port.width), port.name);
        pins.push_back(fmt::format(".{}({})", inner.output_ports[i], port.in("array_word")));
        word.insert(word.begin() + 1, port.name);
        // Verilator prints no number of more than 2,048 bits.
        SignalPort shown = port;
        shown.width = std::min<Bits>(port.width, 2048);
        comparisons += fmt::format(R"(            if ({} !== {})
                $fatal(1, "%m: in word %0d, {} is %0d, but should be %0d", words + 1, {}, {});
)",
                                   port.in("actual"), port.in("expected"), port.name,
                                   shown.in("actual"), shown.in("expected"));
    }
    for (std::size_t i = 0; i < port_faults.size(); ++i) {
        if (i == 1) continue;
        faults += fmt::format(
            "        if (fault == {}) $fatal(1, \"%m: after word %0d, the module {}\", words);\n",
            i + 1, port_faults[i]);
    }
    // The design's own name is put in last, since it too may begin with the library's prefix.
    const std::string prefix = names.module + "_checker_";
    return fmt::format(fmt::runtime(with_prefix_replaced(checker_frame, "satlin_", prefix)),
                       fmt::arg("module", names.module), fmt::arg("ports", ports),
                       fmt::arg("bits", signals.output_bits + 1),
                       fmt::arg("pins", wrapped(pins, ",")), fmt::arg("word", wrapped(word, ",")),
                       fmt::arg("comparisons", comparisons), fmt::arg("faults", faults),
                       fmt::arg("parts", '\n' + with_prefix_replaced(reference_modules(array),
                                                                     "satlin_", prefix)));
}

}  // namespace satlin::verilog
