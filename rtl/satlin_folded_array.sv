// Runs any net that fits its parameters, from a program that has one row for each clock.
//
// A row multiplies one value by a weight for each lane, or stores lane 0's sum, or waits. It also
// names the value that the row after next will multiply, so no weight needs a register to wait in:
//
//     row r - 2   the value is read            row r + 1   products are added, or a sum is clamped
//     row r - 1   it becomes the operand       row r + 2   the clamped sum is written
//     row r       it meets the weights
//
// If the lanes multiply in pieces, the right-hand column comes a row later.
//
// Values have two banks. A tick reads one and writes its neurons to the other, and they change
// places only if the whole tick fits. Lets go to the bank that is being read.
`default_nettype none

module satlin_folded_array #(
    parameter int LANES = 1,
    parameter int ROW_BITS = 4,
    parameter int ROW_WIDTH = 32,
    parameter int NEURONS = 1,
    // The neurons, and then the lets.
    parameter int SLOTS = 1,
    // Values and weights are signed. A sum has the fraction bits of both.
    parameter int VALUE_BITS = 3,
    parameter int FRACTION = 1,
    parameter int WEIGHT_BITS = 2,
    parameter int WEIGHT_FRACTION = 0,
    parameter int SUM_BITS = 3,
    // As for satlin_folded_lanes.
    parameter int PIECE_BITS = 0,
    // The inputs begin with two constants, for biases.
    parameter int INPUTS = 2,
    parameter int OUTPUTS = 0,
    parameter int STACKS = 0,
    parameter int COPIES = 1,
    // Words of 32 bits for each stack, highest first: capacity, stored bits and unstored bits.
    parameter logic [STACKS*96:0] STACK_SHAPES = 0,
    // The widths of a row's fields.
    parameter int SOURCE_BITS = 1,
    parameter int PLACE_BITS = 1,
    parameter int PORT_BITS = 1,
    parameter int STACK_BITS = 1
) (
    input  wire                          i_clk,
    input  wire                          i_rst,
    output logic                         o_loading,
    output logic                         o_busy,
    input  wire                          i_tick,
    output logic                         o_ready,
    output logic                         o_halted,
    output logic                         o_out_of_space,
    // In the values' format. The outputs' last bit is spare, so that there may be none.
    input  wire  [INPUTS*VALUE_BITS-1:0] i_inputs,
    output logic [ OUTPUTS*VALUE_BITS:0] o_outputs,
    // The row comes a cycle after its address. No tick starts while rows are being written.
    output logic [         ROW_BITS-1:0] o_row_address,
    input  wire  [        ROW_WIDTH-1:0] i_row,
    input  wire                          i_writing,
    input  wire                          i_peek,
    input  wire  [                 31:0] i_peek_item,
    input  wire  [                 31:0] i_peek_index,
    output logic [                 31:0] o_peek_data
);
    localparam int POINT = FRACTION + WEIGHT_FRACTION;
    localparam int HEAD_BITS = SOURCE_BITS + 4;
    localparam int NEURON_FIELDS = SOURCE_BITS + PLACE_BITS + PORT_BITS + 4;
    localparam int STACK_FIELDS = STACK_BITS + 2 * COPIES + PLACE_BITS + 3;
    localparam int ADDRESS_BITS = $clog2(2 * SLOTS);
    localparam logic [VALUE_BITS-1:0] ONE = VALUE_BITS'(1) << FRACTION;

    wire [SOURCE_BITS-1:0] source;
    wire from_input, multiplies, stores, last_row;
    assign {last_row, stores, multiplies, from_input, source} = i_row[HEAD_BITS-1:0];

    wire obey, finishing, take;
    logic lost_bits;
    wire [STACKS:0] no_room;
    assign no_room[STACKS] = lost_bits;
    satlin_folded_control #(.ROW_BITS(ROW_BITS)) u_control (
        .i_clk, .i_rst, .i_tick, .o_ready, .i_hold(o_halted || i_peek || i_writing), .o_busy,
        .o_loading, .o_address(o_row_address), .o_obey(obey), .i_last_row(last_row),
        .o_finishing(finishing), .i_no_room(|no_room), .o_take(take), .o_out_of_space
    );

    // Each value is kept with what a peek needs to give it in its neuron's own format.
    localparam int WORD_BITS = VALUE_BITS + PLACE_BITS + 2;
    (* no_rw_check *) logic [WORD_BITS-1:0] words[2*SLOTS];
    logic [WORD_BITS-1:0] word;
    logic bank;
    logic [INPUTS*VALUE_BITS-1:0] inputs;
    logic [SOURCE_BITS-1:0] read_source;
    logic read_input;
    logic [VALUE_BITS-1:0] operand;
    logic [VALUE_BITS-1:0] chosen_input;
    always @* begin
        chosen_input = 0;
        for (int i = 0; i < INPUTS; i++) begin
            if (read_source == SOURCE_BITS'(i)) chosen_input = inputs[i*VALUE_BITS+:VALUE_BITS];
        end
    end
    wire [SOURCE_BITS-1:0] read_slot = i_peek && !o_busy ? i_peek_item[SOURCE_BITS-1:0] : source;
    always_ff @(posedge i_clk) begin
        if (!o_busy) inputs <= i_inputs;
        inputs[2*VALUE_BITS-1:0] <= i_inputs[2*VALUE_BITS-1:0];
        word <= words[ADDRESS_BITS'({read_slot, bank})];
        {read_input, read_source} <= {from_input, source};
        operand <= read_input ? chosen_input : word[VALUE_BITS-1:0];
    end

    logic storing;
    wire [SUM_BITS-1:0] sum;
    satlin_folded_lanes #(
        .LANES(LANES), .VALUE_BITS(VALUE_BITS), .WEIGHT_BITS(WEIGHT_BITS), .SUM_BITS(SUM_BITS),
        .PIECE_BITS(PIECE_BITS)
    ) u_lanes (
        .i_clk, .i_rst, .i_multiply(obey && multiplies), .i_operand(operand),
        .i_weights(i_row[HEAD_BITS+:LANES*WEIGHT_BITS]), .i_shift(storing), .o_sum(sum)
    );

    // A store keeps its place behind the products.
    wire [ROW_WIDTH-1:0] store_row;
    wire will_store;
    if (PIECE_BITS > 0) begin : g_late
        logic [ROW_WIDTH:0] late;
        always_ff @(posedge i_clk) late <= {!i_rst && obey && stores, i_row};
        assign {will_store, store_row} = late;
    end else begin : g_prompt
        assign {will_store, store_row} = {obey && stores, i_row};
    end

    // What becomes of the sum. `dropped` of a value's fraction bits lie below the neuron's last
    // place, and `port` counts from 1.
    logic [SOURCE_BITS-1:0] slot;
    logic [PLACE_BITS-1:0] dropped;
    logic [PORT_BITS-1:0] port;
    logic is_let, has_integer_bit, checked, halts;
    always_ff @(posedge i_clk) begin
        storing <= !i_rst && will_store;
        {halts, checked, has_integer_bit, is_let, port, dropped, slot} <= store_row[HEAD_BITS+:NEURON_FIELDS];
    end

    wire negative = sum[SUM_BITS-1];
    wire reaches_one = !negative && |sum[SUM_BITS-2:POINT];
    wire [SUM_BITS-1:0] kept_bits = {SUM_BITS{1'b1}} << WEIGHT_FRACTION << dropped;
    wire [SUM_BITS-1:0] cut = sum & kept_bits;
    wire [VALUE_BITS-1:0] clamped = negative ? 0 : reaches_one ? ONE : cut[WEIGHT_FRACTION+:VALUE_BITS];

    wire is_live;
    wire [SUM_BITS-1:0] filled;
    wire [31:0] peeked_tail;
    if (STACKS > 0) begin : g_stacks
        // `stack` counts from 1, and `place` is where a digit's stored bits begin in the sum.
        logic [STACK_BITS-1:0] stack;
        logic [COPIES-1:0] own, feeders;
        logic [PLACE_BITS-1:0] place;
        logic spills, fills, restarts;
        always_ff @(posedge i_clk) begin
            {restarts, fills, spills, place, feeders, own, stack} <= store_row[HEAD_BITS+NEURON_FIELDS+:STACK_FIELDS];
        end

        wire [STACKS-1:0] lives;
        wire [STACKS*32-1:0] tops, peeks;
        for (genvar s = 0; s < STACKS; s++) begin : g_stack
            localparam int WIDTH = STACK_SHAPES[s*96+32+:32];
            wire carried, tail_take, keep, spill, fill, unused_loading;
            wire [WIDTH-1:0] digit, top, peeked;
            wire [31:0] depth;
            satlin_folded_stack #(.COPIES(COPIES), .WIDTH(WIDTH)) u_stack (
                .i_clk, .i_rst, .i_loading(o_loading), .i_finishing(finishing), .i_take(take),
                .i_store(storing && stack == STACK_BITS'(s + 1)), .i_negative(negative),
                .i_zero(sum == 0), .i_own(own), .i_feeders(feeders), .i_spills(spills),
                .i_fills(fills), .i_restarts(restarts), .i_digit(WIDTH'(sum >> place)),
                .o_carried(carried), .o_live(lives[s]),
                .o_take(tail_take), .o_keep(keep), .o_spill(spill), .o_digit(digit), .o_fill(fill)
            );
            satlin_tail #(.WIDTH(WIDTH), .CAPACITY(STACK_SHAPES[s*96+64+:32])) u_tail (
                .i_clk, .i_rst, .o_loading(unused_loading), .i_take(tail_take), .i_keep(keep),
                .i_spill(spill), .i_digit(digit), .i_fill(fill), .o_no_room(no_room[s]),
                .o_top(top), .o_peek_depth(depth), .i_peek(i_peek && !o_busy), .i_peek_index,
                .o_peek_digit(peeked)
            );
            assign tops[s*32+:32] = carried && fills ? 32'(top) : 0;
            assign peeks[s*32+:32] = i_peek_item == NEURONS + 2 * s ? depth
                : i_peek_item == NEURONS + 2 * s + 1 ? 32'(peeked) << STACK_SHAPES[s*96+:32] : 0;
        end

        logic [31:0] any_top, any_peek;
        always @* begin
            {any_top, any_peek} = 0;
            for (int s = 0; s < STACKS; s++) begin
                any_top = any_top | tops[s*32+:32];
                any_peek = any_peek | peeks[s*32+:32];
            end
        end
        assign is_live = |lives;
        assign filled = SUM_BITS'(any_top) << place;
        assign peeked_tail = any_peek;
        wire unused = &{1'b0, any_top};
    end else begin : g_no_stacks
        assign {is_live, filled, peeked_tail} = 0;
    end

    logic writing;
    logic [ADDRESS_BITS-1:0] write_address;
    logic [WORD_BITS-1:0] new_word;
    logic [PORT_BITS-1:0] write_port;
    logic will_halt;
    always_ff @(posedge i_clk) begin
        writing <= storing;
        write_address <= ADDRESS_BITS'({slot, bank ^ !is_let});
        write_port <= port;
        new_word <= {is_live, has_integer_bit, dropped,
                     is_let ? sum[WEIGHT_FRACTION+:VALUE_BITS] : clamped | filled[WEIGHT_FRACTION+:VALUE_BITS]};
        if (writing) words[write_address] <= new_word;

        lost_bits <= !i_rst && (lost_bits || (storing && checked && !negative && !reaches_one && sum != cut));
        will_halt <= !i_rst && (storing && halts ? reaches_one : will_halt);
        o_halted <= !i_rst && (take ? will_halt : o_halted);
        bank <= !i_rst && bank ^ take;
    end

    assign o_outputs[OUTPUTS*VALUE_BITS] = 1'b0;
    for (genvar i = 0; i < OUTPUTS; i++) begin : g_output
        logic [VALUE_BITS-1:0] next, value;
        always_ff @(posedge i_clk) begin
            if (writing && write_port == PORT_BITS'(i + 1)) next <= new_word[VALUE_BITS-1:0];
            if (take) value <= next;
        end
        assign o_outputs[i*VALUE_BITS+:VALUE_BITS] = value;
    end

    // A neuron's live bit goes just above its register.
    wire [1:0] live_mark = 2'(word[WORD_BITS-1]) << word[WORD_BITS-2];
    wire [FRACTION+1:0] marked = (FRACTION + 2)'(word[FRACTION:0]) | (FRACTION + 2)'(live_mark) << FRACTION;
    wire [FRACTION+1:0] own_format = marked >> word[VALUE_BITS+:PLACE_BITS];
    wire [FRACTION+33:0] peeked_words = {32'd0, own_format} >> (FRACTION > 30 ? i_peek_index * 32 : 0);
    always_ff @(posedge i_clk) begin
        if (i_peek) o_peek_data <= i_peek_item >= NEURONS ? peeked_tail : peeked_words[31:0];
    end

    wire unused = &{1'b0, store_row, filled, finishing, write_port, peeked_words, STACK_SHAPES};
endmodule

`default_nettype wire
