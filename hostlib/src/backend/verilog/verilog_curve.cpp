#include "backend/verilog/verilog_curve.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/datapath/operations.hpp"

namespace satlin::verilog {

Bits argument_width(const CurveTable& table, Bits whole_bits) {
    const Bits own = bit_length(std::abs(table.first_segment) + table.segments) + table.offset_bits;
    return 1 + std::max(1 + own, whole_bits + table.argument_bits);
}

Bits coefficient_width(const CurveTable& table) {
    return std::max(horner_bits(table, 0), table.fraction + 2);
}

EmittedFile curve_module(const CurveTable& table, const std::string& module) {
    const Bits width = coefficient_width(table);
    std::string cases;
    for (std::int64_t segment = 0; segment < table.segments; ++segment) {
        std::vector<std::string> terms;
        for (int power = table.degree; power >= 0; --power) {
            const std::int64_t term = table.coefficient(segment, power);
            terms.push_back(fmt::format("{}{}'d{}", term < 0 ? "-" : "", width, std::abs(term)));
        }
        cases +=
            fmt::format("        {}: coefficients = {{{}}};\n", segment, fmt::join(terms, ", "));
    }
    return {
        module + ".sv",
        fmt::format(R"(// The {} with {} fraction bits, of an argument with {}. Written by satlin.
`default_nettype none

module {} #(parameter int ARGUMENT_BITS = {}) (
    input  wire  [ARGUMENT_BITS-1:0] i_argument,
    output logic [{}:0] o_value
);
    wire [{}:0] segment;
    logic [{}:0] coefficients;
    always @* case (segment)
{}        default: coefficients = 0;
    endcase
    satlin_curve #(
        .ARGUMENT_BITS(ARGUMENT_BITS), .OFFSET_BITS({}), .FIRST_SEGMENT({}), .SEGMENTS({}),
        .DEGREE({}), .WIDTH({}), .FRACTION({}), .GUARD_BITS({})
    ) u_curve (.i_argument, .o_segment(segment), .i_coefficients(coefficients), .o_value);
endmodule

`default_nettype wire
)",
                    to_string(table.curve.function), table.fraction, table.argument_bits, module,
                    argument_width(table, 0), table.fraction, bit_length(table.segments - 1) - 1,
                    (table.degree + 1) * width - 1, cases, table.offset_bits, table.first_segment,
                    table.segments, table.degree, width, table.fraction, table.guard_bits)};
}

}  // namespace satlin::verilog
