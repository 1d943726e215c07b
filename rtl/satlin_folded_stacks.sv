// All of a folded array's stacks, each with its tail. The neurons that hold them come by one at a time.
`default_nettype none

module satlin_folded_stacks #(
    parameter int STACKS = 1,
    parameter int STACK_BITS = 1,
    // Words of 32 bits for each stack, highest first: capacity, stored bits and unstored bits.
    parameter logic [STACKS*96:0] SHAPES = {1'b0, 32'd2, 32'd1, 32'd0},
    parameter int COPIES = 1,
    parameter int TOTAL_BITS = 3,
    parameter int PLACE_BITS = 1,
    // The first stack's peek item.
    parameter int FIRST_ITEM = 0
) (
    input  wire                   i_clk,
    input  wire                   i_rst,
    input  wire                   i_loading,
    input  wire                   i_finishing,
    input  wire                   i_take,
    output logic                  o_no_room,
    // Whose neuron has this total, counting from 1; and where a digit's stored bits begin in it.
    input  wire  [STACK_BITS-1:0] i_stack,
    input  wire  [TOTAL_BITS-1:0] i_total,
    input  wire  [PLACE_BITS-1:0] i_place,
    // As for satlin_folded_stack.
    input  wire  [    COPIES-1:0] i_own,
    input  wire  [    COPIES-1:0] i_feeders,
    input  wire                   i_spills,
    input  wire                   i_fills,
    input  wire                   i_restarts,
    output logic                  o_live,
    // What a fill adds to the total.
    output logic [TOTAL_BITS-1:0] o_filled,
    input  wire                   i_peek,
    input  wire  [          31:0] i_peek_item,
    input  wire  [          31:0] i_peek_index,
    output logic [          31:0] o_peek_data
);
    wire [STACKS-1:0] lives, no_room;
    wire [STACKS*32-1:0] tops, peeks;
    genvar s;
    generate for (s = 0; s < STACKS; s++) begin : g_stack
        localparam int WIDTH = SHAPES[s*96+32+:32];
        wire carried, tail_take, keep, spill, fill, unused_loading;
        wire [WIDTH-1:0] digit, top, peeked;
        wire [31:0] depth;
        satlin_folded_stack #(.COPIES(COPIES), .WIDTH(WIDTH)) u_stack (
            .i_clk, .i_rst, .i_loading, .i_finishing, .i_take, .i_store(i_stack == STACK_BITS'(s + 1)),
            .i_negative(i_total[TOTAL_BITS-1]), .i_zero(i_total == 0), .i_own, .i_feeders, .i_spills,
            .i_fills, .i_restarts, .i_digit(WIDTH'(i_total >> i_place)), .o_carried(carried), .o_live(lives[s]),
            .o_take(tail_take), .o_keep(keep), .o_spill(spill), .o_digit(digit), .o_fill(fill)
        );
        satlin_tail #(.WIDTH(WIDTH), .CAPACITY(SHAPES[s*96+64+:32])) u_tail (
            .i_clk, .i_rst, .o_loading(unused_loading), .i_take(tail_take), .i_keep(keep),
            .i_spill(spill), .i_digit(digit), .i_fill(fill), .o_no_room(no_room[s]),
            .o_top(top), .o_peek_depth(depth), .i_peek, .i_peek_index, .o_peek_digit(peeked)
        );
        assign tops[s*32+:32] = carried && i_fills ? 32'(top) : 0;
        assign peeks[s*32+:32] = i_peek_item == FIRST_ITEM + 2 * s ? depth
            : i_peek_item == FIRST_ITEM + 2 * s + 1 ? 32'(peeked) << SHAPES[s*96+:32] : 0;
    end endgenerate

    logic [31:0] any_top;
    always @* begin
        {any_top, o_peek_data} = 0;
        for (int t = 0; t < STACKS; t++) begin
            any_top = any_top | tops[t*32+:32];
            o_peek_data = o_peek_data | peeks[t*32+:32];
        end
    end
    assign o_live = |lives;
    assign o_no_room = |no_room;
    assign o_filled = TOTAL_BITS'(any_top) << i_place;

    wire unused = &{1'b0, any_top};
endmodule

`default_nettype wire
