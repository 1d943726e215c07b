// A folded array's multipliers. All take the same operand, and each has its own weight and sum.
//
// The sums leave in turn through lane 0, and zeros follow them in, ready for the next ones.
`default_nettype none

module satlin_folded_lanes #(
    parameter int LANES = 2,
    // All three are signed, and a sum is kept modulo 2^SUM_BITS.
    parameter int VALUE_BITS = 2,
    parameter int WEIGHT_BITS = 2,
    parameter int SUM_BITS = 4
) (
    input  wire                          i_clk,
    input  wire                          i_rst,
    // The products of this cycle are in the sums two cycles later.
    input  wire                          i_multiply,
    input  wire  [       VALUE_BITS-1:0] i_operand,
    input  wire  [LANES*WEIGHT_BITS-1:0] i_weights,
    // Takes lane 0's sum away. It must be low in the cycle after a multiplication.
    input  wire                          i_shift,
    output logic [         SUM_BITS-1:0] o_sum
);
    localparam int PRODUCT_BITS = VALUE_BITS + WEIGHT_BITS;

    logic adds;
    always_ff @(posedge i_clk) adds <= !i_rst && i_multiply;

    wire [(LANES+1)*SUM_BITS-1:0] sums;
    assign sums[LANES*SUM_BITS+:SUM_BITS] = 0;
    assign o_sum = sums[SUM_BITS-1:0];

    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
        logic signed [PRODUCT_BITS-1:0] product;
        logic [SUM_BITS-1:0] sum;
        always_ff @(posedge i_clk) begin
            product <= $signed(i_operand) * $signed(i_weights[lane*WEIGHT_BITS+:WEIGHT_BITS]);
            if (i_rst) sum <= 0;
            else if (i_shift) sum <= sums[(lane+1)*SUM_BITS+:SUM_BITS];
            else if (adds) sum <= sum + SUM_BITS'(product);
        end
        assign sums[lane*SUM_BITS+:SUM_BITS] = sum;
        wire unused = &{1'b0, product};
    end

`ifdef FORMAL
    // One of the sums, followed from the lane in which it starts to lane 0.
    (* anyconst *) logic [$clog2(LANES)-1:0] f_first_lane;
    logic [$clog2(LANES):0] f_lane;
    logic signed [SUM_BITS-1:0] f_total;
    wire signed [WEIGHT_BITS-1:0] f_weight = i_weights >> (f_lane * WEIGHT_BITS);
    logic f_started = 0;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        if (!f_started) assume (i_rst);
        assume (f_first_lane < LANES && !(i_shift && (adds || i_multiply)));
        if (i_rst || (i_shift && f_lane == 0)) begin
            f_lane <= i_rst ? f_first_lane : LANES - 1;
            f_total <= 0;
        end else if (i_shift) f_lane <= f_lane - 1'b1;
        else if (i_multiply) f_total <= f_total + $signed(i_operand) * f_weight;
        if (f_started && i_shift && f_lane == 0) begin
            // A sum that leaves holds its own products, and nothing of any other sum's.
            assert (o_sum == f_total);
            cover (f_total < 0 && f_first_lane != 0);
        end
    end
`endif
endmodule

`default_nettype wire
