// One neuron: value' = min(max(sum, 0), 1), cut to the register's last place.
//
// The sum's sign and integer bits alone decide the clamp, so it needs no comparator, and its
// delay does not depend on the number of fraction bits.
`default_nettype none

module satlin_neuron #(
    // The register is unsigned. With no integer bit, it must never see a sum of 1 or more.
    parameter int WIDTH = 1,
    parameter int FRACTION = 0,
    parameter logic [WIDTH-1:0] INIT = 0,
    // The sum is signed, with an integer bit, and has at least the register's fraction bits.
    parameter int SUM_WIDTH = 2,
    parameter int SUM_FRACTION = 0,
    // How many of the sum's lowest bits may not be dropped.
    parameter int CHECKED = 0
) (
    input  wire                  i_clk,
    input  wire                  i_rst,
    // The register takes the sum at the end of this cycle.
    input  wire                  i_take,
    input  wire  [SUM_WIDTH-1:0] i_sum,
    // Taking this cycle's sum would drop a checked bit.
    output logic                 o_no_room,
    output logic [    WIDTH-1:0] o_value
);
    wire negative = i_sum[SUM_WIDTH-1];
    wire reaches_one = WIDTH > FRACTION && |i_sum[SUM_WIDTH-2:SUM_FRACTION];

    wire [WIDTH-1:0] clamped;
    generate if (FRACTION == 0) begin : g_binary
        assign clamped = WIDTH'(!negative && reaches_one);
    end else begin : g_fractional
        localparam int LAST_PLACE = SUM_FRACTION - FRACTION;
        localparam logic [WIDTH-1:0] ONE = WIDTH'(1) << FRACTION;
        assign clamped = negative ? 0 : reaches_one ? ONE : i_sum[LAST_PLACE+:WIDTH];
    end endgenerate

    always_ff @(posedge i_clk) begin
        if (i_rst) o_value <= INIT;
        else if (i_take) o_value <= clamped;
    end

    generate if (CHECKED > 0) begin : g_checked
        assign o_no_room = !negative && !reaches_one && |i_sum[CHECKED-1:0];
    end else begin : g_unchecked
        assign o_no_room = 1'b0;
    end endgenerate

    // Whatever lies below the last place and is not checked is zero, or is meant to be dropped.
    wire unused = &{1'b0, i_sum};

`ifdef FORMAL
    localparam int F_DROPPED = SUM_FRACTION - FRACTION;
    wire signed [SUM_WIDTH:0] f_sum = $signed(i_sum);
    wire signed [SUM_WIDTH:0] f_one = (SUM_WIDTH + 1)'(1) << SUM_FRACTION;
    wire [SUM_WIDTH:0] f_saturated = f_sum < 0 ? 0 : f_sum > f_one ? f_one : f_sum;
    logic f_started = 0;
    logic [SUM_WIDTH:0] f_expected;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        if (WIDTH == FRACTION) assume (f_sum < f_one);
        f_expected <= i_rst ? INIT : i_take ? f_saturated >> F_DROPPED : o_value;
        // The register follows the clamp as two full comparisons define it.
        if (f_started) assert (o_value == f_expected);
        // There is no room exactly when the clamped sum has a checked bit set.
        assert (o_no_room == ((f_saturated & ((1 << CHECKED) - 1)) != 0));
        cover (i_take && f_sum < 0);
        cover (i_take && f_sum > 0 && f_sum < f_one);
    end
`endif
endmodule

`default_nettype wire
