// A signed product, which is there a clock after its operands, or two if it is made in pieces.
`default_nettype none

module satlin_multiplier #(
    parameter int LEFT_BITS = 2,
    parameter int RIGHT_BITS = 2,
    // The right operand's sign bit is always 0.
    parameter bit RIGHT_IS_POSITIVE = 0,
    // If not 0, the product is added up from pieces that fit a signed multiplier of this width, so
    // that no path goes through one DSP block and on to another.
    parameter int PIECE_BITS = 0
) (
    input  wire                             i_clk,
    input  wire  [           LEFT_BITS-1:0] i_left,
    input  wire  [          RIGHT_BITS-1:0] i_right,
    output logic [LEFT_BITS+RIGHT_BITS-1:0] o_product
);
    localparam int PRODUCT_BITS = LEFT_BITS + RIGHT_BITS;

    // The top piece has the sign. The others are a bit narrower, and the lowest has what is left.
    localparam int STEP = PIECE_BITS - 1;
    localparam int NARROW_BITS = 6;
    function automatic int pieces(input int bits);
        pieces = (bits + STEP - 2) / STEP;
    endfunction
    function automatic int first_bit(input int bits, input int piece);
        first_bit = piece == 0 ? 0 : piece == pieces(bits) ? bits : bits - 1 - (pieces(bits) - piece) * STEP;
    endfunction

    genvar i;
    generate if (PIECE_BITS == 0) begin : g_whole
        always_ff @(posedge i_clk) o_product <= $signed(i_left) * $signed(i_right);
    end else begin : g_pieces
        localparam int ACROSS = pieces(LEFT_BITS);
        localparam int COUNT = ACROSS * pieces(RIGHT_BITS);
        wire [COUNT*PRODUCT_BITS-1:0] parts;
        for (i = 0; i < COUNT; i++) begin : g_piece
            localparam int A_FROM = first_bit(LEFT_BITS, i % ACROSS);
            localparam int A_TO = first_bit(LEFT_BITS, i % ACROSS + 1);
            localparam int B_FROM = first_bit(RIGHT_BITS, i / ACROSS);
            localparam int B_TO = first_bit(RIGHT_BITS, i / ACROSS + 1);
            // A piece below the top gets a 0 for its sign.
            localparam int A_BITS = A_TO - A_FROM + (A_TO < LEFT_BITS ? 1 : 0);
            localparam int B_BITS = B_TO - B_FROM + (B_TO < RIGHT_BITS ? 1 : 0);
            // The part has no bit to spare: Yosys 0.23 can leave one that is always 0 undriven.
            localparam bit B_IS_SIGNED = B_TO == RIGHT_BITS && !RIGHT_IS_POSITIVE;
            localparam bit IS_SIGNED = A_TO == LEFT_BITS || B_IS_SIGNED;
            localparam int BITS = A_TO - A_FROM + B_BITS - (B_IS_SIGNED ? 0 : 1);
            wire signed [A_BITS-1:0] a = A_BITS'(i_left[A_TO-1:A_FROM]);
            wire signed [B_BITS-1:0] b = B_BITS'(i_right[B_TO-1:B_FROM]);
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
            assign parts[i*PRODUCT_BITS+:PRODUCT_BITS] =
                PRODUCT_BITS'($signed({IS_SIGNED && part[BITS-1], part})) << (A_FROM + B_FROM);
        end
        logic [PRODUCT_BITS-1:0] total;
        always @* begin
            total = 0;
            for (int k = 0; k < COUNT; k++) total = total + parts[k*PRODUCT_BITS+:PRODUCT_BITS];
        end
        always_ff @(posedge i_clk) o_product <= total;
    end endgenerate
endmodule

`default_nettype wire
