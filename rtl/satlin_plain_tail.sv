// A checker's stand-in for satlin_tail, with the same ports. It is ready as soon as reset ends, so
// it keeps up with any module. It is for simulation and proofs, and cannot be peeked.
`default_nettype none

module satlin_plain_tail #(
    parameter int WIDTH = 1,
    parameter int CAPACITY = 4,
    parameter int INIT_DIGITS = 0,
    parameter logic [(INIT_DIGITS > 0 ? INIT_DIGITS * WIDTH : 1)-1:0] INIT = 0
) (
    input  wire              i_clk,
    input  wire              i_rst,
    output logic             o_loading,
    input  wire              i_take,
    input  wire              i_keep,
    input  wire              i_spill,
    input  wire  [WIDTH-1:0] i_digit,
    input  wire              i_fill,
    output logic             o_no_room,
    output logic [WIDTH-1:0] o_top,
    input  wire              i_peek,
    input  wire  [     31:0] i_peek_index,
    output logic [     31:0] o_peek_depth,
    output logic [WIDTH-1:0] o_peek_digit
);
    localparam int BITS = $clog2(CAPACITY + 1);

    // The bottom digit is number 1. The first `kept` are still those of INIT.
    logic [WIDTH-1:0] digits[CAPACITY+1];
    logic [BITS-1:0] depth, kept;
    wire push = i_take && i_spill && (depth != 0 || i_digit != 0);
    wire pop = i_take && i_fill && depth != 0;
    wire [BITS-1:0] next = i_take && !i_keep ? 0 : depth + BITS'(push) - BITS'(pop);

    always_ff @(posedge i_clk) begin
        if (push) digits[next] <= i_digit;
        depth <= i_rst ? BITS'(INIT_DIGITS) : next;
        kept <= i_rst ? BITS'(INIT_DIGITS) : next < kept ? next : kept;
    end

    assign o_top = depth > kept ? digits[depth] : WIDTH'({INIT, WIDTH'(0)} >> (32'(depth) * WIDTH));
    assign o_no_room = i_spill && depth == BITS'(CAPACITY);
    assign {o_loading, o_peek_depth, o_peek_digit} = 0;
    wire unused = &{1'b0, i_peek, i_peek_index};
endmodule

`default_nettype wire
