// The digits of a stack below its window: one spill or fill in every clock, in any order.
//
// The top digit is in a register and the others are in a single-port RAM with a synchronous read,
// the bottom one at address 0. The RAM is always addressed at the second digit from the top: it
// is written there in the cycle after a push, and read there in every other, ready for a pop.
//
// The requests come from the neurons' sums, late in the cycle. They therefore set only a few
// flags, and the address counter catches up with them in the next cycle.
`default_nettype none

module satlin_tail #(
    // The stored bits of a digit.
    parameter int WIDTH = 1,
    parameter int CAPACITY = 4,
    // The contents after reset, with the bottom digit lowest. Loading takes a clock a digit.
    parameter int INIT_DIGITS = 0,
    parameter logic [(INIT_DIGITS > 0 ? INIT_DIGITS * WIDTH : 1)-1:0] INIT = 0
) (
    input  wire              i_clk,
    input  wire              i_rst,
    // No tick may be taken until this falls.
    output logic             o_loading,
    // The requests below take effect at the end of this cycle.
    input  wire              i_take,
    // Some neuron carries the stack on. If none does, the tail is emptied.
    input  wire              i_keep,
    input  wire              i_spill,
    input  wire  [WIDTH-1:0] i_digit,
    input  wire              i_fill,
    // This cycle's spill does not fit, so the tick must not be taken.
    output logic             o_no_room,
    // 0 while the tail is empty.
    output logic [WIDTH-1:0] o_top,
    // Between ticks: the depth, and digit `i_peek_index` from the bottom. Both are valid from the
    // third cycle of a peek.
    input  wire              i_peek,
    input  wire  [     31:0] i_peek_index,
    output logic [     31:0] o_peek_depth,
    output logic [WIDTH-1:0] o_peek_digit
);
    localparam int NEEDED = CAPACITY > 5 ? CAPACITY - 1 : 4;
    localparam int ADDRESS_BITS = $clog2(NEEDED);
    // A few spare digits cost no block of RAM, and save a simulator its range checks.
    localparam int DIGITS = 2 ** ADDRESS_BITS - NEEDED < 16 ? 2 ** ADDRESS_BITS : NEEDED;
    localparam int PLACE_BITS = ADDRESS_BITS + 1;

    wire loaded;
    wire [WIDTH-1:0] loaded_digit;
    generate if (INIT_DIGITS > 0) begin : g_loader
        satlin_tail_loader #(.WIDTH(WIDTH), .DIGITS(INIT_DIGITS), .INIT(INIT)) u_loader (
            .i_clk, .i_rst, .o_busy(o_loading), .o_valid(loaded), .o_digit(loaded_digit)
        );
    end else begin : g_starts_empty
        assign {o_loading, loaded, loaded_digit} = 0;
        wire unused = &{1'b0, INIT};
    end endgenerate

    logic empty;
    logic full;
    // What the last cycle did.
    logic pushed;
    logic popped;
    logic moved;
    logic popped_from_ram;

    // A zero on an empty tail is what a fill would give anyway.
    wire push = loaded || (i_take && i_spill && (!empty || |i_digit));
    wire pop = i_take && i_fill;
    wire clear = i_take && !i_keep;
    assign o_no_room = i_spill && full;

    // The second digit's address, which is the depth less 2. It means nothing while `empty`.
    logic [PLACE_BITS-1:0] last_place;
    wire [PLACE_BITS-1:0] place = last_place + {{ADDRESS_BITS{popped}}, moved};
    wire one_digit = place[PLACE_BITS-1];
    // This is `place == CAPACITY - 3`, without waiting for the adder.
    wire one_free = empty ? CAPACITY == 1
                  : pushed ? last_place == PLACE_BITS'(CAPACITY - 4)
                  : popped ? last_place == PLACE_BITS'(CAPACITY - 2)
                  : last_place == PLACE_BITS'(CAPACITY - 3);
    // Only proofs read this. A peek can wait for `last_place`, which spares an adder.
    wire [31:0] depth = empty ? 0 : 32'($signed(place)) + 2;
    wire unused_depth = &{1'b0, depth};
    assign o_peek_depth = empty ? 0 : 32'(PLACE_BITS'(last_place + PLACE_BITS'(2)));

    always_ff @(posedge i_clk) begin
        empty <= i_rst || clear || (empty && !push) || (pop && one_digit);
        full <= !i_rst && !clear && !pop && (full || (push && one_free));
        pushed <= push;
        popped <= pop;
        moved <= push || pop;
        popped_from_ram <= pop && !pushed;
        last_place <= empty ? PLACE_BITS'(-2) : place;
    end

    wire [WIDTH-1:0] read_digit;
    // The top digit, unless the last cycle popped it from the RAM.
    logic [WIDTH-1:0] held;
    // In the cycle after a push: the digit that it covered, on its way to the RAM.
    logic [WIDTH-1:0] covered;
    wire [WIDTH-1:0] top = popped_from_ram ? read_digit : held;
    assign o_top = empty ? 0 : top;

    wire peeking = i_peek && !pushed && !o_loading;
    satlin_tail_ram #(.WIDTH(WIDTH), .ADDRESS_BITS(ADDRESS_BITS), .DIGITS(DIGITS)) u_ram (
        .i_clk, .i_address(peeking ? i_peek_index[ADDRESS_BITS-1:0] : place[ADDRESS_BITS-1:0]),
        .i_write(pushed), .i_write_address(place[ADDRESS_BITS-1:0]),
        .i_digit(covered), .o_digit(read_digit)
    );
    logic peeks_top;
    // The top digit's index is `last_place + 1`. If that is so, the two show all the sum's carries,
    // so no carry chain is needed to check it.
    wire [PLACE_BITS-1:0] index = i_peek_index[PLACE_BITS-1:0];
    wire unused_index = &{1'b0, i_peek_index};
    always_ff @(posedge i_clk) peeks_top <= (index ^ last_place) == PLACE_BITS'({last_place & ~index, 1'b1});
    assign o_peek_digit = peeks_top ? top : read_digit;

    always_ff @(posedge i_clk) begin
        held <= loaded ? loaded_digit : push ? i_digit : pop ? covered : top;
        covered <= top;
    end

`ifdef FORMAL
    // A plain stack in a shift register, with its top lowest. It covers the RAM and the loader too.
    logic [CAPACITY*WIDTH-1:0] f_digits, f_init;
    logic [$clog2(CAPACITY+1)-1:0] f_depth;
    logic [$clog2(INIT_DIGITS+2)-1:0] f_to_load;
    logic f_started = 0;
    always_comb begin
        f_init = 0;
        for (int i = 0; i < INIT_DIGITS; i++) f_init = {f_init, INIT[i*WIDTH+:WIDTH]};
    end
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        if (!f_started) assume (i_rst);
        if (i_take) assume (!o_loading && !o_no_room && !i_peek && !(i_spill && i_fill));
        if (i_spill || i_fill) assume (i_keep);

        f_to_load <= i_rst && INIT_DIGITS > 0 ? INIT_DIGITS + 1 : f_to_load - (f_to_load != 0);
        if (i_rst && INIT_DIGITS == 0) f_to_load <= 0;
        if (i_rst) begin
            f_digits <= f_init;
            f_depth <= INIT_DIGITS;
        end else if (i_take && !i_keep) begin
            {f_digits, f_depth} <= 0;
        end else if (i_take && i_spill && (f_depth != 0 || i_digit != 0)) begin
            f_digits <= {f_digits, i_digit};
            f_depth <= f_depth + 1'b1;
        end else if (i_take && i_fill && f_depth != 0) begin
            f_digits <= f_digits >> WIDTH;
            f_depth <= f_depth - 1'b1;
        end

        // Loading takes a clock a digit, and one more.
        if (f_started) assert (o_loading == (f_to_load != 0));
        if (f_started && !o_loading) begin
            // The top digit and the depth are the plain stack's, whatever the order of moves.
            assert (o_top == f_digits[WIDTH-1:0] && depth == f_depth);
            if ($past(f_started && !i_take && !i_rst && !o_loading)) assert (o_peek_depth == f_depth);
            // A spill is refused exactly when the tail is full.
            assert (o_no_room == (i_spill && f_depth == CAPACITY));
            cover (o_no_room);
            cover (popped_from_ram && push && o_top != 0);
        end
    end
`endif
endmodule

`default_nettype wire
