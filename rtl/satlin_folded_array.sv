// Runs any net that fits its parameters, from a program that has one row for each clock.
//
// A row multiplies one value by a weight in each lane, or by a second value in lane 0. Beside that
// it may store a sum that was finished earlier. Counted in clocks from the row:
//
//     0   values are read              3   the products are added       6   the total is clamped
//     1   they become operands         4   finished sums join a queue   7   the value is written
//     2   they are multiplied          5   its head gets its bias       8   a row may read it
//
// Multiplying in pieces takes a clock more, and so does a shift. A curve takes several.
//
// Neurons have two banks. A tick reads one and writes the other, and they change places only if the
// whole tick fits. The memories are outside, in the module that satlin writes, which also cuts their
// words into the fields below. Each word comes a cycle after its address.
`default_nettype none

module satlin_folded_array #(
    parameter int LANES = 1,
    parameter int NEURONS = 1,
    // Two for each neuron, and then the lets.
    parameter int WORDS = 2,
    parameter int INPUTS = 0,
    parameter int OUTPUTS = 0,
    // As for satlin_folded_lanes and satlin_folded_total.
    parameter int VALUE_BITS = 2,
    parameter int FRACTION = 1,
    parameter int WEIGHT_BITS = 2,
    parameter int WEIGHT_FRACTION = 0,
    parameter int SUM_BITS = 3,
    parameter int TOTAL_BITS = 3,
    parameter int PIECE_BITS = 0,
    parameter bit SHIFTS = 0,
    parameter bit PRODUCTS = 0,
    // As for satlin_folded_stacks.
    parameter int STACKS = 0,
    parameter logic [STACKS*96:0] STACK_SHAPES = 0,
    parameter int COPIES = 1,
    // As for satlin_folded_curves.
    parameter int CURVES = 0,
    parameter logic [CURVES*224:0] CURVE_SHAPES = 0,
    parameter int DEGREE = 1,
    parameter int OFFSET_BITS = 1,
    parameter int SEGMENT_BITS = 1,
    parameter int COEFFICIENT_BITS = 2,
    parameter int PARTIAL_BITS = 2,
    parameter int CURVE_PIECE_BITS = 0,
    // The widths of addresses and fields.
    parameter int ROW_BITS = 1,
    parameter int WIDE_BITS = 1,
    parameter int STORE_BITS = 1,
    parameter int ADDRESS_BITS = 1,
    parameter int SHIFT_BITS = 1,
    parameter int PLACE_BITS = 1,
    parameter int PORT_BITS = 1,
    parameter int STACK_BITS = 1,
    parameter int CURVE_BITS = 1
) (
    input  wire                                      i_clk,
    input  wire                                      i_rst,
    output logic                                     o_loading,
    output logic                                     o_busy,
    input  wire                                      i_tick,
    output logic                                     o_ready,
    output logic                                     o_halted,
    output logic                                     o_out_of_space,
    // The tick that is under way must not be taken.
    input  wire                                      i_refuse,
    // No tick starts while the memories are being written.
    input  wire                                      i_writing,
    // In the values' format. Each has a spare last bit, so that there may be none.
    input  wire  [              INPUTS*VALUE_BITS:0] i_inputs,
    output logic [             OUTPUTS*VALUE_BITS:0] o_outputs,
    // A row. Its weight is lane 0's or, in a product, the second source.
    output logic [                     ROW_BITS-1:0] o_rows_address,
    input  wire  [                              1:0] i_kind,
    input  wire  [                   ADDRESS_BITS:0] i_source,
    input  wire  [                  WEIGHT_BITS-1:0] i_weight,
    input  wire                                      i_opens,
    input  wire                                      i_closes,
    input  wire                                      i_stores,
    // The other lanes' weights, for each wide row in turn, under a spare bit.
    output logic [                    WIDE_BITS-1:0] o_weights_address,
    input  wire  [          (LANES-1)*WEIGHT_BITS:0] i_weights,
    // What becomes of each sum in turn. Ports, curves and stacks count from 1.
    output logic [                   STORE_BITS-1:0] o_stores_address,
    input  wire  [                     SUM_BITS-1:0] i_bias,
    input  wire  [                   SHIFT_BITS-1:0] i_shift,
    input  wire  [                   PLACE_BITS-1:0] i_dropped,
    input  wire                                      i_clamps,
    input  wire  [                   CURVE_BITS-1:0] i_curve,
    input  wire  [                 ADDRESS_BITS-1:0] i_target,
    input  wire  [                    PORT_BITS-1:0] i_port,
    input  wire                                      i_has_integer_bit,
    input  wire                                      i_checked,
    input  wire                                      i_halts,
    input  wire  [                   STACK_BITS-1:0] i_stack,
    input  wire  [                   PLACE_BITS-1:0] i_place,
    input  wire  [                       COPIES-1:0] i_own,
    input  wire  [                       COPIES-1:0] i_feeders,
    input  wire                                      i_spills,
    input  wire                                      i_fills,
    input  wire                                      i_restarts,
    // The curves' table.
    output logic [$clog2(DEGREE+1)+SEGMENT_BITS-1:0] o_coefficients_address,
    input  wire  [             COEFFICIENT_BITS-1:0] i_coefficient,
    input  wire                                      i_peek,
    input  wire  [                             31:0] i_peek_item,
    input  wire  [                             31:0] i_peek_index,
    output logic [                             31:0] o_peek_data
);
    localparam logic [1:0] WIDE = 1, PRODUCT = 2, LAST = 3;
    // Each value is kept with what a peek needs to give it in its neuron's own format.
    localparam int WORD_BITS = VALUE_BITS + PLACE_BITS + 2;
    localparam int TAG_BITS = PORT_BITS + ADDRESS_BITS + 1 + PLACE_BITS;
    localparam int TOTAL_CLOCKS = SHIFTS ? 2 : 1;

    wire obey, finishing, take, stack_is_full;
    logic lost_bits, bank;
    satlin_folded_control #(.ROW_BITS(ROW_BITS)) u_control (
        .i_clk, .i_rst, .i_tick, .o_ready, .i_hold(o_halted || i_peek || i_writing), .o_busy,
        .o_loading, .o_address(o_rows_address), .o_obey(obey), .i_last_row(i_kind == LAST),
        .o_finishing(finishing), .i_no_room(lost_bits || stack_is_full || i_refuse),
        .o_take(take), .o_out_of_space
    );
    wire peeks = i_peek && !o_busy;

    // Clocks 0 and 1.
    logic writing, is_product;
    logic [ADDRESS_BITS-1:0] target;
    logic [WORD_BITS-1:0] new_word;
    logic [INPUTS*VALUE_BITS:0] inputs;
    logic [VALUE_BITS-1:0] operand;
    logic [WEIGHT_BITS-1:0] weight;
    logic [LANES*WEIGHT_BITS-1:0] weights;
    wire [WORD_BITS-1:0] word;
    wire [VALUE_BITS-1:0] first, second;
    satlin_folded_values #(
        .WORDS(WORDS), .ADDRESS_BITS(ADDRESS_BITS), .VALUE_BITS(VALUE_BITS), .WORD_BITS(WORD_BITS), .INPUTS(INPUTS)
    ) u_values (
        .i_clk, .i_write(writing), .i_write_address(target), .i_word(new_word), .i_inputs(inputs), .i_bank(bank),
        .i_source(peeks ? {i_peek_item[ADDRESS_BITS-1:0], 1'b0} : i_source), .o_word(word), .o_negated(first)
    );
    generate if (PRODUCTS) begin : g_products
        wire [VALUE_BITS-1:0] unused_word;
        satlin_folded_values #(
            .WORDS(WORDS), .ADDRESS_BITS(ADDRESS_BITS), .VALUE_BITS(VALUE_BITS), .WORD_BITS(VALUE_BITS), .INPUTS(INPUTS)
        ) u_values (
            .i_clk, .i_write(writing), .i_write_address(target), .i_word(new_word[VALUE_BITS-1:0]), .i_inputs(inputs),
            .i_bank(bank), .i_source(i_weight[ADDRESS_BITS:0]), .o_word(unused_word), .o_negated(second)
        );
    end else begin : g_no_products
        assign second = 0;
    end endgenerate
    satlin_folded_cursor #(.BITS(WIDE_BITS)) u_weights (
        .i_clk, .i_rst(i_rst || finishing), .i_loading(1'b0), .i_finishing(1'b0), .i_next(obey && i_kind == WIDE),
        .o_address(o_weights_address)
    );
    wire [WEIGHT_BITS-1:0] first_weight = is_product ? WEIGHT_BITS'($signed(second)) : weight;
    always_ff @(posedge i_clk) begin
        if (!o_busy) inputs <= i_inputs;
        {is_product, weight} <= {PRODUCTS && i_kind == PRODUCT, i_weight};
        operand <= first;
        weights <= (LANES * WEIGHT_BITS)'({i_weights, first_weight});
    end

    // Clocks 2 to 4.
    wire opens, closes, will_store;
    logic has_sum;
    wire [SUM_BITS-1:0] sum;
    satlin_delay #(.WIDTH(2), .CLOCKS(2)) u_ends (
        .i_clk, .i_clear(1'b0), .i_data({i_opens, obey && i_closes}), .o_data({opens, closes})
    );
    satlin_delay #(.CLOCKS(PIECE_BITS > 0 ? 5 : 4)) u_will_store (
        .i_clk, .i_clear(i_rst), .i_data(obey && i_stores), .o_data(will_store)
    );
    satlin_folded_lanes #(
        .LANES(LANES), .VALUE_BITS(VALUE_BITS), .WEIGHT_BITS(WEIGHT_BITS), .SUM_BITS(SUM_BITS), .PIECE_BITS(PIECE_BITS)
    ) u_lanes (
        .i_clk, .i_operand(operand), .i_weights(weights), .i_opens(opens), .i_closes(closes), .o_sum(sum), .i_next(has_sum)
    );
    satlin_folded_cursor #(.BITS(STORE_BITS)) u_stores (
        .i_clk, .i_rst, .i_loading(o_loading), .i_finishing(finishing), .i_next(will_store), .o_address(o_stores_address)
    );
    always_ff @(posedge i_clk) has_sum <= !i_rst && will_store;

    // Clocks 5 and 6.
    wire has_total, reaches_one, loses_bits, checked, halts;
    wire [TOTAL_BITS-1:0] total;
    wire [VALUE_BITS-1:0] value;
    wire [CURVE_BITS-1:0] curve;
    wire [TAG_BITS-1:0] tag;
    satlin_folded_total #(
        .VALUE_BITS(VALUE_BITS), .FRACTION(FRACTION), .WEIGHT_FRACTION(WEIGHT_FRACTION), .SUM_BITS(SUM_BITS),
        .TOTAL_BITS(TOTAL_BITS), .SHIFTS(SHIFTS), .SHIFT_BITS(SHIFT_BITS), .PLACE_BITS(PLACE_BITS)
    ) u_total (
        .i_clk, .i_sum(sum), .i_bias, .i_shift, .i_dropped, .i_clamps,
        .o_total(total), .o_value(value), .o_reaches_one(reaches_one), .o_loses_bits(loses_bits)
    );
    satlin_delay #(.CLOCKS(TOTAL_CLOCKS)) u_has_total (.i_clk, .i_clear(i_rst), .i_data(has_sum), .o_data(has_total));
    satlin_delay #(.WIDTH(CURVE_BITS + TAG_BITS + 2), .CLOCKS(TOTAL_CLOCKS)) u_fields (
        .i_clk, .i_clear(1'b0), .i_data({i_curve, i_port, i_target, i_has_integer_bit, i_dropped, i_checked, i_halts}),
        .o_data({curve, tag, checked, halts})
    );

    wire has_curve;
    wire [VALUE_BITS-1:0] curve_value;
    wire [TAG_BITS-1:0] curve_tag;
    generate if (CURVES > 0) begin : g_curves
        satlin_folded_curves #(
            .CURVES(CURVES), .CURVE_BITS(CURVE_BITS), .SHAPES(CURVE_SHAPES), .TOTAL_BITS(TOTAL_BITS),
            .POINT(FRACTION + WEIGHT_FRACTION), .VALUE_BITS(VALUE_BITS), .FRACTION(FRACTION), .DEGREE(DEGREE),
            .OFFSET_BITS(OFFSET_BITS), .SEGMENT_BITS(SEGMENT_BITS), .WIDTH(COEFFICIENT_BITS),
            .PARTIAL_BITS(PARTIAL_BITS), .PIECE_BITS(CURVE_PIECE_BITS), .TAG_BITS(TAG_BITS)
        ) u_curves (
            .i_clk, .i_rst, .i_curve(has_total ? curve : CURVE_BITS'(0)), .i_total(total), .i_tag(tag),
            .o_address(o_coefficients_address), .i_coefficient, .o_done(has_curve), .o_value(curve_value), .o_tag(curve_tag)
        );
    end else begin : g_no_curves
        assign {has_curve, curve_value, curve_tag, o_coefficients_address} = 0;
        wire unused = &{1'b0, i_coefficient, CURVE_SHAPES, OFFSET_BITS, PARTIAL_BITS, CURVE_PIECE_BITS};
    end endgenerate

    wire is_live;
    wire [TOTAL_BITS-1:0] filled;
    wire [31:0] peeked_tail;
    generate if (STACKS > 0) begin : g_stacks
        wire [STACK_BITS-1:0] stack;
        wire [PLACE_BITS-1:0] place;
        wire [COPIES-1:0] own, feeders;
        wire spills, fills, restarts;
        satlin_delay #(.WIDTH(STACK_BITS + PLACE_BITS + 2 * COPIES + 3), .CLOCKS(TOTAL_CLOCKS)) u_fields (
            .i_clk, .i_clear(1'b0), .i_data({i_stack, i_place, i_own, i_feeders, i_spills, i_fills, i_restarts}),
            .o_data({stack, place, own, feeders, spills, fills, restarts})
        );
        satlin_folded_stacks #(
            .STACKS(STACKS), .STACK_BITS(STACK_BITS), .SHAPES(STACK_SHAPES), .COPIES(COPIES),
            .TOTAL_BITS(TOTAL_BITS), .PLACE_BITS(PLACE_BITS), .FIRST_ITEM(NEURONS)
        ) u_stacks (
            .i_clk, .i_rst, .i_loading(o_loading), .i_finishing(finishing), .i_take(take), .o_no_room(stack_is_full),
            .i_stack(has_total ? stack : STACK_BITS'(0)), .i_total(total), .i_place(place), .i_own(own), .i_feeders(feeders),
            .i_spills(spills), .i_fills(fills), .i_restarts(restarts), .o_live(is_live), .o_filled(filled),
            .i_peek(peeks), .i_peek_item, .i_peek_index, .o_peek_data(peeked_tail)
        );
    end else begin : g_no_stacks
        assign {is_live, filled, peeked_tail, stack_is_full} = 0;
        wire unused = &{1'b0, i_stack, i_place, i_own, i_feeders, i_spills, i_fills, i_restarts, STACK_SHAPES};
    end endgenerate

    // Clock 7, and the end of the tick.
    logic [PORT_BITS-1:0] port;
    logic will_halt;
    always_ff @(posedge i_clk) begin
        writing <= has_curve || (has_total && curve == 0);
        {port, target, new_word[WORD_BITS-2:0]} <=
            has_curve ? {curve_tag, curve_value} : {tag, value | filled[WEIGHT_FRACTION+:VALUE_BITS]};
        new_word[WORD_BITS-1] <= is_live;

        lost_bits <= !i_rst && (lost_bits || (has_total && checked && loses_bits));
        will_halt <= !i_rst && (has_total && halts ? reaches_one : will_halt);
        o_halted <= !i_rst && (take ? will_halt : o_halted);
        bank <= !i_rst && bank ^ take;
    end

    assign o_outputs[OUTPUTS*VALUE_BITS] = 1'b0;
    genvar i;
    generate for (i = 0; i < OUTPUTS; i++) begin : g_output
        logic [VALUE_BITS-1:0] next, shown;
        always_ff @(posedge i_clk) begin
            if (writing && port == PORT_BITS'(i + 1)) next <= new_word[VALUE_BITS-1:0];
            if (take) shown <= next;
        end
        assign o_outputs[i*VALUE_BITS+:VALUE_BITS] = shown;
    end endgenerate

    // A neuron's live bit goes just above its register.
    wire [1:0] live_mark = 2'(word[WORD_BITS-1]) << word[WORD_BITS-2];
    logic [FRACTION+1:0] own_format;
    wire [FRACTION+33:0] peeked_words = {32'd0, own_format} >> (FRACTION > 30 ? i_peek_index * 32 : 0);
    always_ff @(posedge i_clk) begin
        own_format <= ((FRACTION + 2)'(word[FRACTION:0]) | (FRACTION + 2)'(live_mark) << FRACTION) >> word[VALUE_BITS+:PLACE_BITS];
        if (i_peek) o_peek_data <= i_peek_item >= NEURONS ? peeked_tail : peeked_words[31:0];
    end

    wire unused = &{1'b0, second, total, filled, port, word, peeked_words, i_weights, i_peek_index};
endmodule

`default_nettype wire
