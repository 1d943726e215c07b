// A folded array's multipliers. All take the same operand, and each has its own weight and sum.
//
// Finished sums move to a queue, and leave it in turn while the lanes work on the next ones.
`default_nettype none

module satlin_folded_lanes #(
    parameter int LANES = 2,
    // All three are signed, and a sum is kept modulo 2^SUM_BITS.
    parameter int VALUE_BITS = 2,
    parameter int WEIGHT_BITS = 2,
    parameter int SUM_BITS = 4,
    // As for satlin_multiplier.
    parameter int PIECE_BITS = 0
) (
    input  wire                          i_clk,
    input  wire  [       VALUE_BITS-1:0] i_operand,
    input  wire  [LANES*WEIGHT_BITS-1:0] i_weights,
    // This cycle's products are the first of their sums, or the last. The sums replace the queue
    // three cycles after their last, or four if in pieces.
    input  wire                          i_opens,
    input  wire                          i_closes,
    // The queue's head, which is lane 0's at first, and the request to move on from it.
    output logic [         SUM_BITS-1:0] o_sum,
    input  wire                          i_next
);
    localparam int LATENCY = PIECE_BITS > 0 ? 2 : 1;

    wire opens, closes;
    logic closed;
    satlin_delay #(.WIDTH(2), .CLOCKS(LATENCY)) u_delay (
        .i_clk, .i_clear(1'b0), .i_data({i_opens, i_closes}), .o_data({opens, closes})
    );
    always_ff @(posedge i_clk) closed <= closes;

    wire [LANES*SUM_BITS-1:0] queue;
    assign o_sum = queue[SUM_BITS-1:0];

    genvar lane;
    generate for (lane = 0; lane < LANES; lane++) begin : g_lane
        wire signed [VALUE_BITS+WEIGHT_BITS-1:0] product;
        satlin_multiplier #(.LEFT_BITS(VALUE_BITS), .RIGHT_BITS(WEIGHT_BITS), .PIECE_BITS(PIECE_BITS)) u_multiplier (
            .i_clk, .i_left(i_operand), .i_right(i_weights[lane*WEIGHT_BITS+:WEIGHT_BITS]), .o_product(product)
        );
        localparam int BEHIND = lane + 1 < LANES ? lane + 1 : lane;
        logic [SUM_BITS-1:0] sum, waiting;
        always_ff @(posedge i_clk) begin
            sum <= opens ? SUM_BITS'(product) : sum + SUM_BITS'(product);
            if (closed) waiting <= sum;
            else if (i_next) waiting <= queue[BEHIND*SUM_BITS+:SUM_BITS];
        end
        assign queue[lane*SUM_BITS+:SUM_BITS] = waiting;
        wire unused = &{1'b0, product};
    end endgenerate

`ifdef FORMAL
    // One of the sums, followed from its lane to the head of the queue.
    (* anyconst *) logic [$clog2(LANES)-1:0] f_lane;
    wire signed [WEIGHT_BITS-1:0] f_weight = i_weights >> (f_lane * WEIGHT_BITS);
    wire signed [SUM_BITS-1:0] f_product = $signed(i_operand) * f_weight;
    logic [SUM_BITS-1:0] f_total, f_earlier, f_queued;
    logic [$clog2(LANES):0] f_ahead;
    logic [2:0] f_age = 0;
    logic f_is_queued = 0;
    always_ff @(posedge i_clk) begin
        if (f_age != 2) f_age <= f_age + 1'b1;
        if (f_age == 0) assume (i_opens);
        assume (f_lane < LANES);
        f_total <= i_opens ? f_product : f_total + f_product;
        f_earlier <= f_total;
        if (f_age == 2 && $past(i_closes, 2)) {f_is_queued, f_queued, f_ahead} <= {1'b1, f_earlier, 1'b0, f_lane};
        else if (i_next) {f_is_queued, f_ahead} <= {f_is_queued && f_ahead != 0, f_ahead - 1'b1};
        if (f_is_queued && f_ahead == 0) begin
            // A sum that leaves holds its own products, and nothing of any other sum's.
            assert (o_sum == f_queued);
            cover (f_queued != 0 && f_lane != 0);
        end
    end
`endif
endmodule

`default_nettype wire
