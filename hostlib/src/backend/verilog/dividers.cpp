#include "backend/verilog/dividers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "backend/verilog/verilog_ports.hpp"

namespace satlin {
namespace {

/// For each let, how many quotients in series lead to it, itself included. The quotients of one
/// depth are divided together.
std::vector<std::size_t> division_depths(const Datapath& datapath) {
    std::vector<std::size_t> depths;
    depths.reserve(datapath.lets.size());
    for (const Sum& let : datapath.lets) {
        std::size_t depth = 0;
        for (const Addend& addend : let.addends) {
            if (addend.source.kind == Signal::Kind::let)
                depth = std::max(depth, depths[addend.source.index]);
        }
        depths.push_back(depth + (let.operation == Operation::quotient ? 1 : 0));
    }
    return depths;
}

}  // namespace

Bits operand_bits(const Datapath& datapath, const Addend& operand) {
    const Format& format = datapath.format(operand.source);
    return format.width + operand.shift + (format.is_signed ? 0 : 1);
}

std::uint64_t stepped_clocks(const Datapath& datapath) {
    const std::vector<std::size_t> depths = division_depths(datapath);
    std::vector<Bits> clocks(depths.size() + 1);
    for (std::size_t i = 0; i < depths.size(); ++i) {
        const Sum& let = datapath.lets[i];
        if (let.operation != Operation::quotient) continue;
        clocks[depths[i]] =
            std::max(clocks[depths[i]], operand_bits(datapath, let.addends.front()) + 2);
    }
    return std::accumulate(clocks.begin(), clocks.end(), Bits{1});
}

DividerPrinter::DividerPrinter(const Datapath& datapath, ArrayNames& names, Dividers dividers)
    : datapath_(datapath),
      names_(names),
      is_stepped_(dividers == Dividers::stepped),
      depths_(division_depths(datapath)) {}

/// A stepped divider waits until a tick is asked for, and the dividers before it are done.
std::string DividerPrinter::may_start(std::size_t index) const {
    std::vector<std::string> signals{"i_tick", "!o_ready", "!i_rst"};
    for (const auto& [let, done] : done_) {
        if (depths_[let] + 1 == depths_[index]) signals.push_back(done);
    }
    return verilog::joined(std::move(signals), " &", "");
}

std::string DividerPrinter::divider(std::size_t index, std::vector<std::string>& no_room) {
    const std::string& name = names_.lets[index];
    const Sum& let = datapath_.lets[index];
    std::string text = fmt::format("    wire {}{};\n", verilog::range(let.format.width), name);
    const auto wire = [&](const std::string& role, Bits width = 1, const std::string& value = "") {
        std::string named = names_.identifiers.claim(role + "_" + name);
        text += fmt::format("    wire {}{}{}{};\n", verilog::range(width), named,
                            value.empty() ? "" : " = ", value);
        return named;
    };
    // The operands need wires, since Yosys 0.23 fails on a signed cast in a port's connection.
    const auto operand = [&](const std::string& role, const Addend& addend) {
        const Bits width = operand_bits(datapath_, addend);
        return std::pair(width, wire(role, width,
                                     verilog::operand_expression(names_.of(addend.source),
                                                                 datapath_.format(addend.source),
                                                                 addend.shift, width)));
    };
    const auto [top_width, top] = operand("numerator", let.addends.front());
    const auto [bottom_width, bottom] = operand("denominator", let.addends.back());
    const std::string zero = wire("zero");
    const std::string remainder = let.low_bits == LowBits::checked ? wire("remainder") : "";
    const std::string done = is_stepped_ ? done_[index] = wire("done") : "";
    text += fmt::format(
        R"(    satlin_divider #(.NUMERATOR({}), .DENOMINATOR({}), .QUOTIENT({}), .STEPPED({:d})) {} (
        .i_clk, .i_run({}), .o_done({}),
        .i_numerator({}), .i_denominator({}),
        .o_quotient({}), .o_zero_denominator({}), .o_has_remainder({})
    );
)",
        top_width, bottom_width, let.format.width, is_stepped_,
        names_.identifiers.claim("u_" + name), is_stepped_ ? may_start(index) : "1'b1", done, top,
        bottom, name, zero, remainder);
    // A denominator means nothing once the tick is refused, so it is then no fault if it is 0.
    faults_.push_back(no_room.empty() ? zero : fmt::format("({} & ~{})", zero, no_room.back()));
    no_room.push_back(zero);
    if (!remainder.empty()) no_room.push_back(remainder);
    no_room = {wire("failed_by", 1, verilog::any_of(no_room))};
    return text;
}

std::string DividerPrinter::busy() const {
    std::string terms;
    for (const auto& [let, done] : done_) terms += " || !" + done;
    return terms;
}

std::string DividerPrinter::fault_register() const {
    if (faults_.empty()) return "";
    return fmt::format(R"(    logic {1};
    assign {0} = {1};
    always_ff @(posedge i_clk) {1} <= !i_rst && ({1} || (i_tick && o_ready && ({2})));
)",
                       names_.fault_port, names_.fault_bit, verilog::any_of(faults_));
}

}  // namespace satlin
