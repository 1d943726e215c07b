// A folded array's multipliers. All take the same operand, and each has its own weight and sum.
//
// The sums leave in turn through lane 0, and zeros follow them in, ready for the next ones.
`default_nettype none

module satlin_folded_lanes #(
    parameter int LANES = 2,
    // All three are signed, and a sum is kept modulo 2^SUM_BITS.
    parameter int VALUE_BITS = 2,
    parameter int WEIGHT_BITS = 2,
    parameter int SUM_BITS = 4,
    // If not 0, a product is added up from pieces that fit a signed multiplier of this width. That
    // takes a cycle more, but then no path goes through one DSP block and on to another.
    parameter int PIECE_BITS = 0
) (
    input  wire                          i_clk,
    input  wire                          i_rst,
    // The products of this cycle are in the sums two cycles later, or three if in pieces.
    input  wire                          i_multiply,
    input  wire  [       VALUE_BITS-1:0] i_operand,
    input  wire  [LANES*WEIGHT_BITS-1:0] i_weights,
    // Takes lane 0's sum away. It must be low in the cycle in which products are added.
    input  wire                          i_shift,
    output logic [         SUM_BITS-1:0] o_sum
);
    localparam int PRODUCT_BITS = VALUE_BITS + WEIGHT_BITS;

    // The top piece has the sign. The others are a bit narrower, and the lowest has what is left.
    localparam int STEP = PIECE_BITS - 1;
    localparam int NARROW_BITS = 6;
    function automatic int pieces(input int bits);
        pieces = (bits + STEP - 2) / STEP;
    endfunction
    function automatic int first_bit(input int bits, input int piece);
        first_bit = piece == 0 ? 0 : piece == pieces(bits) ? bits : bits - 1 - (pieces(bits) - piece) * STEP;
    endfunction

    logic gathers, adds;
    always_ff @(posedge i_clk) begin
        gathers <= !i_rst && i_multiply && PIECE_BITS > 0;
        adds <= !i_rst && (PIECE_BITS > 0 ? gathers : i_multiply);
    end

    wire [(LANES+1)*SUM_BITS-1:0] sums;
    assign sums[LANES*SUM_BITS+:SUM_BITS] = 0;
    assign o_sum = sums[SUM_BITS-1:0];

    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
        wire [WEIGHT_BITS-1:0] weight = i_weights[lane*WEIGHT_BITS+:WEIGHT_BITS];
        logic signed [PRODUCT_BITS-1:0] product;
        if (PIECE_BITS == 0) begin : g_whole
            always_ff @(posedge i_clk) product <= $signed(i_operand) * $signed(weight);
        end else begin : g_pieces
            localparam int ACROSS = pieces(VALUE_BITS);
            localparam int COUNT = ACROSS * pieces(WEIGHT_BITS);
            wire [COUNT*PRODUCT_BITS-1:0] parts;
            for (genvar i = 0; i < COUNT; i++) begin : g_piece
                localparam int A_FROM = first_bit(VALUE_BITS, i % ACROSS);
                localparam int A_TO = first_bit(VALUE_BITS, i % ACROSS + 1);
                localparam int B_FROM = first_bit(WEIGHT_BITS, i / ACROSS);
                localparam int B_TO = first_bit(WEIGHT_BITS, i / ACROSS + 1);
                // A piece below the top gets a 0 for its sign.
                localparam int A_BITS = A_TO - A_FROM + (A_TO < VALUE_BITS ? 1 : 0);
                localparam int B_BITS = B_TO - B_FROM + (B_TO < WEIGHT_BITS ? 1 : 0);
                localparam int BITS = A_BITS + B_BITS;
                wire signed [A_BITS-1:0] a = A_BITS'(i_operand[A_TO-1:A_FROM]);
                wire signed [B_BITS-1:0] b = B_BITS'(weight[B_TO-1:B_FROM]);
                logic signed [BITS-1:0] next, part;
                // Where an operand has three pieces or more, a few adders spare scarce DSP blocks.
                if (ACROSS > 2 && A_TO <= NARROW_BITS) begin : g_narrow_a
                    always @* begin
                        next = 0;
                        for (int k = 0; k < A_BITS; k++) next = next + ((BITS'(b) & {BITS{a[k]}}) << k);
                    end
                end else if (COUNT > 2 * ACROSS && B_TO <= NARROW_BITS) begin : g_narrow_b
                    always @* begin
                        next = 0;
                        for (int k = 0; k < B_BITS; k++) next = next + ((BITS'(a) & {BITS{b[k]}}) << k);
                    end
                end else begin : g_block
                    always @* next = a * b;
                end
                always_ff @(posedge i_clk) part <= next;
                assign parts[i*PRODUCT_BITS+:PRODUCT_BITS] = PRODUCT_BITS'(part) << (A_FROM + B_FROM);
            end
            logic [PRODUCT_BITS-1:0] total;
            always @* begin
                total = 0;
                for (int i = 0; i < COUNT; i++) total = total + parts[i*PRODUCT_BITS+:PRODUCT_BITS];
            end
            always_ff @(posedge i_clk) product <= total;
        end

        logic [SUM_BITS-1:0] sum;
        always_ff @(posedge i_clk) begin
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
        assume (f_first_lane < LANES && !(i_shift && (adds || gathers || i_multiply)));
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
