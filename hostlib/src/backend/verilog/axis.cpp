#include "backend/verilog/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <nlohmann/json.hpp>

#include "backend/verilog/verilog_ports.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"

namespace satlin::verilog {
namespace {

constexpr std::string_view axis_frame =
    R"(// {module}_core with AXI4-Stream ports. A transfer is a row of signed samples, and TLAST ends a
// sequence. Written by satlin.
`default_nettype none

module {module}_axis (
    input  wire  aclk,
    // Sampled on the rising edge of aclk.
    input  wire  aresetn,
{write_ports}    input  wire  s_axis_tvalid,
    output logic s_axis_tready,
{in_layout}    input  wire  [{in_bits}-1:0] s_axis_tdata,
    input  wire  s_axis_tlast,
    output logic m_axis_tvalid,
    input  wire  m_axis_tready,
{out_layout}    output logic [{out_bits}-1:0] m_axis_tdata,
    output logic m_axis_tlast,
    // Bit 0: there is no result, since a row of this sequence was refused or there were too few.
    // Bit 1: the net has halted, and its outputs stay as they are.
    output logic [1:0] m_axis_tuser
);
    /* verilator lint_off PINCONNECTEMPTY */
    wire [{row_bits}-1:0] row, waiting_row;
    wire [{inputs}-1:0] in_range;
    wire [{out_bits}-1:0] result;
{conversions}
    wire rst, in_valid, in_ready, out_valid, out_ready, loading, halted, out_of_space;
    satlin_axis_port #(
        .IN_BITS({row_bits}), .OUT_BITS({out_bits}), .DELAY({delay}), .FIRST({first}), .STRIDE({stride}), .LAST_ONLY({last_only:d}),
        .LEAST_ROWS({least_rows})
    ) u_port (
        .i_row(row), .i_in_range(&in_range), .o_row(waiting_row), .i_result(result), .o_rst(rst),
        .o_in_valid(in_valid), .i_in_ready(in_ready), .i_out_valid(out_valid), .o_out_ready(out_ready),
        .i_loading(loading), .i_halted(halted), .i_out_of_space(out_of_space), .*
    );
    {module}_core u_core (
        .i_clk(aclk), .i_rst(rst), .o_loading(loading), .o_halted(halted), .o_out_of_space(out_of_space),
        .i_in_valid(in_valid), .o_in_ready(in_ready), .o_out_valid(out_valid), .i_out_ready(out_ready),
        {pins}
    );
endmodule

`default_nettype wire
)";

/// The largest step of which both numbers are multiples: a power of two, if there is one.
Rational common_step(const Rational& offset, const Rational& step) {
    Rational found(gcd(offset.get_num(), step.get_num()), lcm(offset.get_den(), step.get_den()));
    found.canonicalize();
    if (mpz_popcount(found.get_den_mpz_t()) != 1) return found;
    return scaled(1, lowest_bit(found));
}

void add_sample(Beat& beat, const std::string& name, const Scaling& scaling, Bits fraction,
                const Integer& first_code, const Integer& last_code) {
    const Rational place = scaled(scaling.scale, -fraction);
    const Rational step = common_step(scaling.offset, place);
    const StreamSample& sample = beat.samples.emplace_back(StreamSample{
        name, step, floor(scaling.offset / step), floor(place / step), first_code, last_code});
    for (const Integer& code : {first_code, last_code}) {
        const Integer value = sample.base + sample.factor * code;
        const Bits bits = 1 + bit_length(Integer(value < 0 ? Integer(-value - 1) : value));
        const Bits whole =
            bits <= 64 ? std::bit_ceil(static_cast<unsigned>(bits)) : (bits + 7) / 8 * 8;
        beat.sample_bits = std::max(beat.sample_bits, whole);
    }
}

std::string twos_complement(const Integer& value, Bits width) {
    return constant(low_bits(value, width), width);
}

std::string layout_comment(const Beat& beat) {
    std::string text;
    Bits low = 0;
    for (const StreamSample& sample : beat.samples) {
        text += comment_lines(
            fmt::format("Bits {}:{} are {}, signed, in steps of {}.", low + beat.sample_bits - 1,
                        low, sample.name,
                        is_power_of_two(sample.step) ? fmt::format("2^{}", lowest_bit(sample.step))
                                                     : sample.step.get_str()),
            indent);
        low += beat.sample_bits;
    }
    return text;
}

/// The wires between TDATA and the core's signals.
struct Conversions {
    Conversions(const Datapath& datapath, const ArrayNames& names, const StreamFormat& format) {
        const SignalPorts ports(datapath, names);
        row_bits = std::max<Bits>(ports.input_bits, 1);
        for (std::size_t i = 0; i < ports.inputs.size(); ++i)
            add_input(format.in, i, ports.inputs[i]);
        if (format.in.samples.empty()) {
            text += "    assign {row, in_range} = 2'b01;\n";
            text += "    wire unused = &{1'b0, s_axis_tdata, waiting_row};\n";
        }
        for (std::size_t i = 0; i < ports.outputs.size(); ++i)
            add_output(format.out, i, ports.outputs[i]);
        if (format.out.samples.empty()) text += "    assign result = 0;\n";
    }

    /// An input's `factor` is 1. The spare bit keeps a sample from wrapping into range.
    void add_input(const Beat& beat, std::size_t i, const SignalPort& port) {
        const StreamSample& sample = beat.samples[i];
        const Bits wide = std::max(beat.sample_bits, port.width) + 1;
        text += fmt::format(
            R"(    wire [{1}-1:0] above_least_{0} = {1}'($signed(s_axis_tdata[{2}+:{3}])) + {4};
    assign in_range[{0}] = above_least_{0} <= {5};
    assign {6} = above_least_{0}[0+:{7}] + {8};
)",
            i, wide, static_cast<Bits>(i) * beat.sample_bits, beat.sample_bits,
            twos_complement(-sample.base - sample.first_code, wide),
            constant(sample.last_code - sample.first_code, wide), port.in("row"), port.width,
            constant(sample.first_code, port.width));
        pins.push_back(fmt::format(".{}({})", port.name, port.in("waiting_row")));
    }

    void add_output(const Beat& beat, std::size_t i, const SignalPort& port) {
        const StreamSample& sample = beat.samples[i];
        const Bits bits = beat.sample_bits;
        text += fmt::format("    wire {0}{1};\n    assign result[{2}+:{3}] = {3}'({1}){4} + {5};\n",
                            range(port.width), port.name, static_cast<Bits>(i) * bits, bits,
                            sample.factor == 1 ? "" : " * " + twos_complement(sample.factor, bits),
                            twos_complement(sample.base, bits));
        if (port.width > bits) text += fmt::format("    wire unused_{} = |{};\n", i, port.name);
        pins.push_back("." + port.name);
    }

    std::string text;
    std::vector<std::string> pins;
    Bits row_bits = 0;
};

}  // namespace

StreamFormat::StreamFormat(const Datapath& datapath, const ModelPorts& ports) {
    const Net& net = datapath.net();
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        const auto [first, last] = input_grid(net.inputs[i], datapath.plan->input_range);
        add_sample(in, net.inputs[i].name, ports.inputs[i], datapath.inputs[i].fraction, first,
                   last);
    }
    for (std::size_t i = 0; i < net.outputs.size(); ++i) {
        const auto [width, fraction, is_signed] = datapath.registers[net.outputs[i]].format;
        const Integer most =
            width > fraction ? Integer(Integer(1) << fraction) : Integer((Integer(1) << width) - 1);
        add_sample(out, net.neurons[net.outputs[i]].name, ports.outputs[i], fraction, 0, most);
    }
}

void StreamFormat::describe(Json& samples) const {
    samples = Json::array();
    for (const auto& [port, beat] : {std::pair("s_axis_tdata", &in), {"m_axis_tdata", &out}}) {
        Bits first_bit = 0;
        for (const StreamSample& sample : beat->samples) {
            samples.push_back(
                {{"name", sample.name},
                 {"port", port},
                 {"first_bit", std::exchange(first_bit, first_bit + beat->sample_bits)},
                 {"bits", beat->sample_bits},
                 {"step", sample.step.get_d()}});
        }
    }
}

std::vector<EmittedFile> emit_axis(const Datapath& datapath, const ArrayNames& names,
                                   const ModelPorts& ports, bool has_write_port) {
    const StreamFormat format(datapath, ports);
    Conversions wires(datapath, names, format);
    if (!names.fault_port.empty()) wires.pins.push_back("." + names.fault_port + "()");
    if (has_write_port)
        wires.pins.emplace_back(".o_busy, .i_write, .i_write_address, .i_write_data");
    wires.pins.emplace_back(".i_peek(1'b0), .i_peek_item(0), .i_peek_index(0), .o_peek_data()");

    const std::uint64_t least_rows = ports.takes_whole_sequences() ? ports.least_rows() : 1;
    const std::uint64_t stride = ports.one_result ? 1 : ports.row_stride;
    const std::uint64_t longest = std::max(least_rows, ports.first_row + ports.delay + stride);
    if (longest >= std::numeric_limits<std::int32_t>::max())
        throw LimitError("the stream port cannot wait {} rows for a result", longest);
    using fmt::arg;
    const std::string top =
        fmt::format(axis_frame, arg("module", names.module),
                    arg("write_ports", has_write_port ? write_ports : ""),
                    arg("in_layout", layout_comment(format.in)), arg("in_bits", format.in.bits()),
                    arg("out_layout", layout_comment(format.out)),
                    arg("out_bits", format.out.bits()), arg("row_bits", wires.row_bits),
                    arg("inputs", std::max<std::size_t>(1, format.in.samples.size())),
                    arg("conversions", wires.text), arg("delay", ports.delay),
                    arg("first", ports.first_row + ports.delay), arg("least_rows", least_rows),
                    arg("stride", stride), arg("last_only", ports.one_result),
                    arg("pins", wrapped(wires.pins, ",")));
    return {library_file("rtl/satlin_skid_buffer.sv"),
            library_file("rtl/satlin_axis_port.sv"),
            {names.module + "_axis.sv", top}};
}

}  // namespace satlin::verilog
