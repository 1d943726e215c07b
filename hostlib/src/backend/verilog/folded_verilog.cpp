#include <fmt/format.h>

#include <algorithm>

#include "backend/verilog/folded_program.hpp"
#include "backend/verilog/verilog_ports.hpp"
#include "backend/verilog/verilog_sum.hpp"

namespace satlin {
namespace {

using namespace folded;
using verilog::constant;

/// Each input in the values' format, after the two constants, as a concatenation.
std::string input_list(const FoldedShape& shape, const ArrayNames& names) {
    const Format& value = shape.value;
    std::vector<std::string> parts{constant(1, value.width, value.fraction),
                                   constant(1, value.width)};
    for (std::size_t i = 0; i < shape.inputs.size(); ++i) {
        parts.push_back(fmt::format("{}'({}) << {}", value.width, names.input_ports[i],
                                    value.fraction - shape.inputs[i].fraction));
    }
    std::ranges::reverse(parts);
    return verilog::wrapped(parts, ",");
}

std::string output_wiring(const FoldedShape& shape, const ArrayNames& names) {
    std::string text;
    for (std::size_t i = 0; i < shape.outputs.size(); ++i) {
        const Format& format = shape.outputs[i];
        text += fmt::format(
            "    assign {} = outputs[{}+:{}];\n", names.output_ports[i],
            static_cast<Bits>(i) * shape.value.width + shape.value.fraction - format.fraction,
            format.width);
    }
    return text;
}

std::string stack_shapes(const FoldedShape& shape) {
    std::vector<std::string> parts;
    parts.reserve(shape.stacks.size() + 1);
    for (const auto& [stored, unstored, capacity] : shape.stacks) {
        parts.push_back(fmt::format("32'd{}, 32'd{}, 32'd{}", capacity, stored, unstored));
    }
    parts.emplace_back("1'b0");
    std::ranges::reverse(parts);
    return verilog::wrapped(parts, ",");
}

std::string row_ram(const FoldedArray& array, const RowLayout& layout) {
    std::string text = fmt::format(
        R"(    // The program. A write's address is its part of the row, times {0}, plus the row.
    logic [{1}:0] rows[{2}];
    logic [{1}:0] row;
    wire [{3}:0] row_address;
    wire [{3}:0] write_row = i_write_address[{3}:0];
    always_ff @(posedge i_clk) begin
        if (!i_write) row <= rows[row_address];
)",
        Bits{1} << layout.address, layout.width - 1, array.shape.rows, layout.address - 1);
    for (Bits part = 0; part * write_bits < layout.width; ++part) {
        text += fmt::format(
            "        if (i_write && i_write_address >> {0} == {1}) rows[write_row][{2}+:{3}] <= "
            "i_write_data[0+:{3}];\n",
            layout.address, part, part * write_bits,
            std::min(write_bits, layout.width - part * write_bits));
    }
    return text + "    end\n";
}

/// Tools take time that grows faster than a block's length, so each row has its own.
std::string first_rows(const FoldedArray& array, const RowLayout& layout) {
    std::string text;
    for (std::size_t r = 0; r < array.rows.size(); ++r) {
        text += fmt::format("    initial rows[{}] = {}'h{};\n", r, layout.width,
                            array.rows[r].get_str(16));
    }
    return text;
}

std::string engine(const FoldedShape& shape, const RowLayout& layout, const ArrayNames& names) {
    return fmt::format(
        R"(    wire [{}:0] outputs;
    satlin_folded_array #(
        .LANES({}), .ROW_BITS({}), .ROW_WIDTH({}), .NEURONS({}), .SLOTS({}),
        .VALUE_BITS({}), .FRACTION({}), .WEIGHT_BITS({}), .WEIGHT_FRACTION({}), .SUM_BITS({}),
        .PIECE_BITS({}), .INPUTS({}), .OUTPUTS({}), .STACKS({}), .COPIES({}),
        .STACK_SHAPES({{{}}}),
        .SOURCE_BITS({}), .PLACE_BITS({}), .PORT_BITS({}), .STACK_BITS({})
    ) u_array (
        .i_clk, .i_rst, .o_loading, .o_busy, .i_tick, .o_ready, .o_halted, .o_out_of_space,
        .i_inputs({{{}}}),
        .o_outputs(outputs), .o_row_address(row_address), .i_row(row), .i_writing(i_write),
        .i_peek, .i_peek_item, .i_peek_index, .o_peek_data
    );
{}    wire unused = &{{1'b0, outputs}};
)",
        static_cast<Bits>(shape.outputs.size()) * shape.value.width, shape.lanes, layout.address,
        layout.width, shape.neurons, shape.neurons + shape.lets, shape.value.width,
        shape.value.fraction, shape.weight.width, shape.weight.fraction,
        shape.sum_whole_bits + shape.value.fraction + shape.weight.fraction,
        multiplies_in_pieces(shape) ? block_bits : 0, constant_inputs + shape.inputs.size(),
        shape.outputs.size(), shape.stacks.size(), shape.copies, stack_shapes(shape), layout.source,
        layout.place, layout.port, layout.stack, input_list(shape, names),
        output_wiring(shape, names));
}

}  // namespace

std::vector<EmittedFile> emit_folded(const Datapath& datapath, const FoldedArray& array,
                                     const std::string& name, const std::string& promise) {
    const ArrayNames names(datapath, name);
    const RowLayout layout(array.shape);
    const std::string top = fmt::format(
        R"(// A folded array of {} lanes, with room for {} neurons. Written by satlin.
{}`default_nettype none

module {} (
{}{}{}{});
{}
{}
{}endmodule

`default_nettype wire
)",
        array.shape.lanes, array.shape.neurons, promise.empty() ? "" : comment_lines(promise),
        names.module, verilog::control_ports, verilog::write_ports,
        verilog::signal_ports(datapath, names), verilog::peek_ports, row_ram(array, layout),
        engine(array.shape, layout, names), first_rows(array, layout));

    std::vector<EmittedFile> files{{names.module + ".sv", top}};
    for (const char* module : {"folded_array", "folded_control", "folded_lanes", "folded_stack",
                               "tail", "tail_loader", "tail_ram"}) {
        files.push_back(library_file(fmt::format("rtl/satlin_{}.sv", module)));
    }
    return files;
}

}  // namespace satlin
