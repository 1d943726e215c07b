#include <fmt/format.h>

#include <algorithm>

#include "backend/verilog/folded_layout.hpp"
#include "backend/verilog/verilog_ports.hpp"
#include "backend/verilog/verilog_sum.hpp"

namespace satlin {
namespace {

using folded::Field;
using folded::Memory;
using folded::write_bits;

/// A concatenation with the first part lowest.
std::string under_spare_bit(std::vector<std::string> parts) {
    parts.emplace_back("1'b0");
    std::ranges::reverse(parts);
    return "{" + verilog::wrapped(parts, ",") + "}";
}

/// Each input in the values' format.
std::string input_list(const FoldedShape& shape, const ArrayNames& names) {
    const Format& value = shape.value;
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < shape.inputs.size(); ++i) {
        parts.push_back(fmt::format("{}'({}) << {}", value.width, names.input_ports[i],
                                    value.fraction - shape.inputs[i].fraction));
    }
    return under_spare_bit(std::move(parts));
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
    parts.reserve(shape.stacks.size());
    for (const auto& [stored, unstored, capacity] : shape.stacks) {
        parts.push_back(fmt::format("32'd{}, 32'd{}, 32'd{}", capacity, stored, unstored));
    }
    return under_spare_bit(std::move(parts));
}

std::string curve_shapes(const folded::Layout& layout) {
    std::vector<std::string> parts;
    std::int64_t base = 0;
    for (const CurveTable& table : layout.tables) {
        parts.push_back(
            fmt::format("32'd{}, 32'd{}, 32'h{:x}, 32'd{}, 32'd{}, 32'd{}, 32'd{}", base,
                        table.segments, static_cast<std::uint32_t>(table.first_segment),
                        table.argument_bits, table.offset_bits, table.guard_bits, table.fraction));
        base += table.segments;
    }
    return under_spare_bit(std::move(parts));
}

/// A RAM has one port, which writing takes over.
std::string memory_text(const Memory& memory, bool is_writable) {
    const Bits top = memory.address_bits() - 1;
    std::string text = fmt::format("    wire [{}:0] {}_address;\n", top, memory.name);
    if (memory.width() == 0) return text;
    if (memory.is_spram) text += "    (* ram_style = \"huge\" *)\n";
    text += fmt::format("    logic [{0}:0] {1}[{2}];\n    logic [{0}:0] {1}_word;\n",
                        memory.width() - 1, memory.name, memory.depth);
    if (!is_writable)
        return text + fmt::format("    always_ff @(posedge i_clk) {0}_word <= {0}[{0}_address];\n",
                                  memory.name);
    const std::string written = fmt::format("i_write_address[{}:0]", top);
    const std::string read = fmt::format("{}_address", memory.name);
    // An SPRAM has one address for both.
    const std::string either = fmt::format("{}_port", memory.name);
    if (memory.is_spram)
        text +=
            fmt::format("    wire [{}:0] {} = i_write ? {} : {};\n", top, either, written, read);
    text += fmt::format(
        "    always_ff @(posedge i_clk) begin\n        if (!i_write) {0}_word <= {0}[{1}];\n",
        memory.name, memory.is_spram ? either : read);
    for (Bits part = 0; part < memory.parts(); ++part) {
        text += fmt::format(
            "        if (i_write && part == {0}) {1}[{2}][{3}+:{4}] <= "
            "i_write_data[0+:{4}];\n",
            memory.first_part + part, memory.name, memory.is_spram ? either : written,
            part * write_bits, std::min(write_bits, memory.width() - part * write_bits));
    }
    return text + "    end\n";
}

/// Each word has its own `initial`, since tools take more than linear time on one long block.
std::string contents(const Memory& memory, const std::vector<Integer>& words) {
    std::string text;
    for (std::size_t i = 0; i < words.size(); ++i) {
        text += fmt::format("    initial {}[{}] = {}'h{};\n", memory.name, i, memory.width(),
                            words[i].get_str(16));
    }
    return text;
}

void connect(std::vector<std::string>& ports, const Memory& memory) {
    ports.push_back(fmt::format(".o_{0}_address({0}_address)", memory.name));
    Bits place = 0;
    for (const Field& field : memory.fields) {
        std::string bits = field.is_stored
                               ? fmt::format("{}_word[{}+:{}]", memory.name, place, field.width)
                               : verilog::constant(0, field.width);
        if (field.port == "weights") bits = field.width == 0 ? "1'b0" : under_spare_bit({bits});
        ports.push_back(fmt::format(".i_{}({})", field.port, bits));
        place += field.is_stored ? field.width : 0;
    }
}

std::string parameters(const folded::Layout& layout) {
    const FoldedShape& shape = layout.shape;
    const std::array<Memory, 3> memories = layout.memories();
    std::vector<std::string> all;
    const auto set = [&](std::string_view name, const auto& value) {
        all.push_back(fmt::format(".{}({})", name, value));
    };
    set("LANES", shape.lanes);
    set("NEURONS", shape.neurons);
    set("WORDS", layout.words);
    set("INPUTS", shape.inputs.size());
    set("OUTPUTS", shape.outputs.size());
    set("VALUE_BITS", shape.value.width);
    set("FRACTION", shape.value.fraction);
    set("WEIGHT_BITS", shape.weight.width);
    set("WEIGHT_FRACTION", shape.weight.fraction);
    set("SUM_BITS", layout.sum_bits);
    set("TOTAL_BITS", layout.total_bits);
    set("PIECE_BITS", layout.lane.is_in_pieces() ? folded::block_bits : 0);
    set("SHIFTS", shape.most_shift > 0 ? 1 : 0);
    set("PRODUCTS", shape.has_products ? 1 : 0);
    set("STACKS", shape.stacks.size());
    set("STACK_SHAPES", stack_shapes(shape));
    set("COPIES", shape.copies);
    set("CURVES", shape.curves.size());
    set("CURVE_SHAPES", curve_shapes(layout));
    set("DEGREE", layout.degree);
    set("OFFSET_BITS", layout.horner.right - 1);
    set("SEGMENT_BITS", layout.segment_bits);
    set("COEFFICIENT_BITS", layout.coefficient_bits);
    set("PARTIAL_BITS", layout.horner.left);
    set("CURVE_PIECE_BITS", layout.horner.is_in_pieces() ? folded::block_bits : 0);
    set("ROW_BITS", memories[0].address_bits());
    set("WIDE_BITS", memories[1].address_bits());
    set("STORE_BITS", memories[2].address_bits());
    set("ADDRESS_BITS", layout.address_bits);
    set("SHIFT_BITS", layout.shift_bits);
    set("PLACE_BITS", layout.place_bits);
    set("PORT_BITS", layout.port_bits);
    set("STACK_BITS", layout.stack_bits);
    set("CURVE_BITS", layout.curve_bits);
    return verilog::wrapped(all, ",");
}

}  // namespace

std::vector<EmittedFile> emit_folded(const Datapath& datapath, const FoldedArray& array,
                                     const std::string& name, const std::string& promise) {
    const ArrayNames names(datapath, name);
    const FoldedShape& shape = array.shape;
    const folded::Layout layout(shape);
    const std::array<Memory, 3> memories = layout.memories();
    const Memory table = layout.table_memory();
    std::string declarations, words;
    std::vector<std::string> ports;
    for (std::size_t m = 0; m < memories.size(); ++m) {
        declarations += memory_text(memories[m], true);
        if (!memories[m].is_spram) words += contents(memories[m], array.memories[m]);
        connect(ports, memories[m]);
    }
    connect(ports, table);

    const std::string conditions = verilog::conditions(datapath, names);
    using fmt::arg;
    const std::string top = fmt::format(
        R"({title}`default_nettype none

module {module} (
{control}{write}{signals}{peek});
    // The program. A write reaches one part of a word, which is 16 bits.
    wire [{part_bits}-1:0] part = i_write_address[{word_bits}+:{part_bits}];
{memories}
{conditions}    wire [31:0] peeked;
    assign o_peek_data = &i_peek_item ? 32'(broken) : peeked;
    wire [{output_bits}:0] outputs;
    satlin_folded_array #(
        {parameters}
    ) u_array (
        .i_clk, .i_rst, .o_loading, .o_busy, .i_tick, .o_ready, .o_halted, .o_out_of_space,
        .i_refuse(|broken), .i_writing(i_write), .i_inputs({inputs}), .o_outputs(outputs),
        {ports},
        .i_peek, .i_peek_item, .i_peek_index, .o_peek_data(peeked)
    );
{outputs}    wire unused = &{{1'b0, outputs, breaks, i_write_address, weights_address, coefficients_address}};

{words}endmodule

`default_nettype wire
)",
        arg("title",
            comment_lines(fmt::format(
                "A folded array of {} lanes, with room for {} neurons. Written by satlin. {}",
                shape.lanes, shape.neurons, promise))),
        arg("conditions",
            conditions.empty() ? "    wire breaks = 0;\n    wire [1:0] broken = 0;\n" : conditions),
        arg("module", names.module), arg("control", verilog::control_ports),
        arg("write", verilog::write_ports), arg("signals", verilog::signal_ports(datapath, names)),
        arg("peek", verilog::peek_ports), arg("word_bits", layout.word_bits()),
        arg("part_bits", bit_length(memories.back().first_part + memories.back().parts() - 1)),
        arg("memories", declarations + memory_text(table, false)),
        arg("output_bits", static_cast<Bits>(shape.outputs.size()) * shape.value.width),
        arg("parameters", parameters(layout)), arg("inputs", input_list(shape, names)),
        arg("ports", verilog::wrapped(ports, ",")), arg("outputs", output_wiring(shape, names)),
        arg("words", words + contents(table, layout.table_words())));

    std::vector<EmittedFile> files{{names.module + ".sv", top}};
    for (const char* module :
         {"folded_array", "folded_control", "folded_cursor", "folded_values", "folded_lanes",
          "folded_total", "folded_curves", "folded_stacks", "folded_stack", "multiplier",
          "conditions", "delay", "tail", "tail_loader", "tail_ram"}) {
        files.push_back(library_file(fmt::format("rtl/satlin_{}.sv", module)));
    }
    return files;
}

}  // namespace satlin
