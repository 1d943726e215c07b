// A signed quotient, rounded towards zero, within one cycle.
//
// It takes a subtractor as wide as the denominator for each bit of the numerator, one after
// another, so it sets the clock of any array that has it.
`default_nettype none

module satlin_divider #(
    // All three are signed. The quotient must fit.
    parameter int NUMERATOR = 2,
    parameter int DENOMINATOR = 2,
    parameter int QUOTIENT = 2
) (
    input  wire  [  NUMERATOR-1:0] i_numerator,
    input  wire  [DENOMINATOR-1:0] i_denominator,
    output logic [   QUOTIENT-1:0] o_quotient,
    // While this is high, the other outputs mean nothing.
    output logic                   o_zero_denominator,
    output logic                   o_has_remainder
);
    wire top_negative = i_numerator[NUMERATOR-1];
    wire bottom_negative = i_denominator[DENOMINATOR-1];
    wire [NUMERATOR-1:0] top = top_negative ? -i_numerator : i_numerator;
    wire [DENOMINATOR-1:0] bottom = bottom_negative ? -i_denominator : i_denominator;

    logic [NUMERATOR-1:0] magnitude;
    logic [DENOMINATOR-1:0] rest;
    logic [DENOMINATOR:0] less;
    always_comb begin
        rest = 0;
        for (int place = NUMERATOR - 1; place >= 0; place--) begin
            // The rest is below the denominator's magnitude, so its top bit is free.
            rest = DENOMINATOR'({rest, top[place]});
            less = {1'b0, rest} - {1'b0, bottom};
            magnitude[place] = !less[DENOMINATOR];
            if (!less[DENOMINATOR]) rest = less[DENOMINATOR-1:0];
        end
    end

    wire [QUOTIENT-1:0] kept = QUOTIENT'(magnitude);
    assign o_quotient = top_negative != bottom_negative ? -kept : kept;
    assign o_zero_denominator = i_denominator == 0;
    assign o_has_remainder = rest != 0;

    wire unused = &{1'b0, magnitude};
endmodule

`default_nettype wire
