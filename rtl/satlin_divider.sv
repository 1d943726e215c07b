// A signed quotient, rounded towards zero, by long division.
//
// In one cycle it takes a subtractor as wide as the denominator for each bit of the numerator, one
// after another, so it sets the clock of any array that has it. STEPPED has one subtractor, and
// takes NUMERATOR + 2 cycles.
`default_nettype none

module satlin_divider #(
    // All three are signed. The quotient must fit.
    parameter int NUMERATOR = 2,
    parameter int DENOMINATOR = 2,
    parameter int QUOTIENT = 2,
    parameter bit STEPPED = 0
) (
    input  wire                    i_clk,
    // The operands hold still while this is high. It must be low for a cycle between divisions.
    input  wire                    i_run,
    input  wire  [  NUMERATOR-1:0] i_numerator,
    input  wire  [DENOMINATOR-1:0] i_denominator,
    // The other outputs are valid.
    output logic                   o_done,
    output logic [   QUOTIENT-1:0] o_quotient,
    // While this is high, the quotient and the remainder mean nothing.
    output logic                   o_zero_denominator,
    output logic                   o_has_remainder
);
    wire top_negative = i_numerator[NUMERATOR-1];
    wire bottom_negative = i_denominator[DENOMINATOR-1];
    wire [NUMERATOR-1:0] top = top_negative ? -i_numerator : i_numerator;
    wire [DENOMINATOR-1:0] bottom = bottom_negative ? -i_denominator : i_denominator;

    // The numerator's bits leave `digits` at the top as the quotient's enter at the bottom.
    logic [NUMERATOR-1:0] digits_before, digits;
    logic [DENOMINATOR-1:0] divisor, rest_before, rest;
    logic [DENOMINATOR:0] less;
    // Icarus 11 complains of constant selects in an always_comb.
    always @* begin
        digits = digits_before;
        rest = rest_before;
        for (int step = 0; step < (STEPPED ? 1 : NUMERATOR); step++) begin
            // The rest is below the denominator's magnitude, so its top bit is free.
            rest = DENOMINATOR'({rest, digits[NUMERATOR-1]});
            less = {1'b0, rest} - {1'b0, divisor};
            digits = NUMERATOR'({digits, !less[DENOMINATOR]});
            if (!less[DENOMINATOR]) rest = less[DENOMINATOR-1:0];
        end
    end

    generate
        if (STEPPED) begin : g_stepped
            localparam int COUNT_BITS = $clog2(NUMERATOR + 2);
            logic [COUNT_BITS-1:0] count;
            logic negative;
            wire [QUOTIENT-1:0] kept = QUOTIENT'(digits_before);
            always_ff @(posedge i_clk) begin
                count <= i_run ? count + 1'b1 : 0;
                o_done <= i_run && (o_done || count == COUNT_BITS'(NUMERATOR + 1));
                negative <= top_negative != bottom_negative;
                divisor <= bottom;
                digits_before <= count == 0 ? top : digits;
                rest_before <= count == 0 ? 0 : rest;
                if (!o_done) begin
                    o_quotient <= negative ? -kept : kept;
                    o_zero_denominator <= divisor == 0;
                    o_has_remainder <= rest_before != 0;
                end
            end
        end else begin : g_at_once
            wire [QUOTIENT-1:0] kept = QUOTIENT'(digits);
            assign digits_before = top;
            assign rest_before = 0;
            assign divisor = bottom;
            assign o_done = 1'b1;
            assign o_quotient = top_negative != bottom_negative ? -kept : kept;
            assign o_zero_denominator = i_denominator == 0;
            assign o_has_remainder = rest != 0;
        end
    endgenerate

    wire unused = &{1'b0, i_clk, i_run, digits};

`ifdef FORMAL
    localparam int WIDE = NUMERATOR + DENOMINATOR;
    wire signed [WIDE-1:0] f_top = WIDE'($signed(i_numerator));
    wire signed [WIDE-1:0] f_bottom = WIDE'($signed(i_denominator));
    logic f_started = 0;
    logic [7:0] f_cycles;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        f_cycles <= i_run ? f_cycles + !o_done : 0;
        if (!f_started) assume (!i_run);
        if (i_run && $past(i_run)) assume ($stable(i_numerator) && $stable(i_denominator));
        if (f_started && i_run) begin
            // It is done after the stated cycles, and then agrees with the language's own division.
            assert (o_done == (f_cycles == (STEPPED ? NUMERATOR + 2 : 0)));
            if (o_done) assert (o_zero_denominator == (f_bottom == 0));
            if (o_done && f_bottom != 0) begin
                assert (o_quotient == QUOTIENT'(f_top / f_bottom));
                assert (o_has_remainder == (f_top % f_bottom != 0));
            end
            cover (o_done && o_has_remainder && o_quotient[QUOTIENT-1]);
        end
    end
`endif
endmodule

`default_nettype wire
