// Finishes a folded array's sums, one in each clock: adds the bias, shifts the point to its common
// place, and then cuts and clamps.
//
// The shift lets each sum's weights have an exponent of their own. The outputs come a cycle after the
// inputs, or two if there is a shift.
`default_nettype none

module satlin_folded_total #(
    parameter int VALUE_BITS = 2,
    parameter int FRACTION = 1,
    parameter int WEIGHT_FRACTION = 0,
    // Before the shift and after it. Both are signed.
    parameter int SUM_BITS = 3,
    parameter int TOTAL_BITS = 3,
    parameter bit SHIFTS = 0,
    parameter int SHIFT_BITS = 1,
    parameter int PLACE_BITS = 1
) (
    input  wire                   i_clk,
    input  wire  [  SUM_BITS-1:0] i_sum,
    input  wire  [  SUM_BITS-1:0] i_bias,
    input  wire  [SHIFT_BITS-1:0] i_shift,
    // This many of a value's fraction bits lie below the result's last place.
    input  wire  [PLACE_BITS-1:0] i_dropped,
    input  wire                   i_clamps,
    // It has FRACTION + WEIGHT_FRACTION fraction bits.
    output logic [TOTAL_BITS-1:0] o_total,
    output logic [VALUE_BITS-1:0] o_value,
    output logic                  o_reaches_one,
    // The total lies between 0 and 1, and has a bit set below the last place.
    output logic                  o_loses_bits
);
    localparam logic [VALUE_BITS-1:0] ONE = VALUE_BITS'(1) << FRACTION;

    logic signed [SUM_BITS-1:0] biased;
    logic [SHIFT_BITS-1:0] shift;
    logic [VALUE_BITS-1:0] below;
    logic clamps;
    wire [PLACE_BITS-1:0] dropped;
    wire will_clamp;
    satlin_delay #(.WIDTH(PLACE_BITS + 1), .CLOCKS(SHIFTS ? 1 : 0)) u_fields (
        .i_clk, .i_clear(1'b0), .i_data({i_dropped, i_clamps}), .o_data({dropped, will_clamp})
    );
    always_ff @(posedge i_clk) begin
        biased <= i_sum + i_bias;
        shift <= i_shift;
        below <= ~({VALUE_BITS{1'b1}} << dropped);
        clamps <= will_clamp;
    end
    satlin_delay #(.WIDTH(TOTAL_BITS), .CLOCKS(SHIFTS ? 1 : 0)) u_shifted (
        .i_clk, .i_clear(1'b0), .i_data(TOTAL_BITS'(biased) << (SHIFTS ? shift : 0)), .o_data(o_total)
    );

    wire negative = o_total[TOTAL_BITS-1];
    wire [VALUE_BITS-1:0] uncut = o_total[WEIGHT_FRACTION+:VALUE_BITS];
    wire [TOTAL_BITS-1:0] lowest = o_total & ~({TOTAL_BITS{1'b1}} << WEIGHT_FRACTION);
    assign o_reaches_one = !negative && |o_total[TOTAL_BITS-2:FRACTION+WEIGHT_FRACTION];
    assign o_loses_bits = !negative && !o_reaches_one && (|lowest || |(uncut & below));
    assign o_value = clamps && negative ? 0 : clamps && o_reaches_one ? ONE : uncut & ~below;
endmodule

`default_nettype wire
