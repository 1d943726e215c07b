// A neuron that can hold the top digits of a stack, whose other digits are in a satlin_tail.
//
// While `o_live` is set, the neuron's exact value is its register followed by the tail's digits.
// The stack passes from a live feeder to this neuron when its sum is not negative. A neuron that
// scales the stack down then spills a digit to the tail, and one that scales it up fills one.
`default_nettype none

module satlin_stack_neuron #(
    // As in satlin_neuron. The checked bits lie below any spilled digit.
    parameter int WIDTH = 2,
    parameter int FRACTION = 2,
    parameter logic [WIDTH-1:0] INIT = 0,
    parameter int SUM_WIDTH = 4,
    parameter int SUM_FRACTION = 2,
    parameter int CHECKED = 0,
    // Every digit's lowest ZERO_BITS are 0. The tail's ports carry only the rest.
    parameter int DIGIT_BITS = 2,
    parameter int ZERO_BITS = 0,
    parameter bit SPILLS = 0,
    parameter bit FILLS = 0,
    // A positive sum starts a new stack here, even if no feeder is live.
    parameter bit RESTARTS = 0,
    parameter bit INIT_LIVE = 0
) (
    input  wire                             i_clk,
    input  wire                             i_rst,
    input  wire                             i_take,
    input  wire  [           SUM_WIDTH-1:0] i_sum,
    output logic                            o_no_room,
    output logic [               WIDTH-1:0] o_value,
    // Some feeder is live.
    input  wire                             i_fed,
    output logic                            o_live,
    // If this cycle's tick is taken, the stack comes here.
    output logic                            o_carried,
    // The tail's top digit, and the digit for it: 0 unless this neuron is carried and spills.
    input  wire  [DIGIT_BITS-ZERO_BITS-1:0] i_top,
    output logic [DIGIT_BITS-ZERO_BITS-1:0] o_spilled
);
    localparam int STORED_BITS = DIGIT_BITS - ZERO_BITS;
    localparam int LAST_PLACE = SUM_FRACTION - FRACTION;

    wire negative = i_sum[SUM_WIDTH-1];
    assign o_carried = i_fed && !negative;

    always_ff @(posedge i_clk) begin
        if (i_rst) o_live <= INIT_LIVE;
        else if (i_take) o_live <= o_carried || (RESTARTS && !negative && |i_sum);
    end

    generate if (SPILLS) begin : g_spills
        assign o_spilled = o_carried ? i_sum[LAST_PLACE-1-:STORED_BITS] : 0;
    end else begin : g_keeps
        assign o_spilled = 0;
    end endgenerate

    // The sum leaves the last digit 0, so the RAM's output passes through no adder.
    wire [SUM_WIDTH-1:0] filled = FILLS && i_fed ? SUM_WIDTH'(i_top) << (LAST_PLACE + ZERO_BITS) : 0;

    satlin_neuron #(
        .WIDTH(WIDTH), .FRACTION(FRACTION), .INIT(INIT),
        .SUM_WIDTH(SUM_WIDTH), .SUM_FRACTION(SUM_FRACTION), .CHECKED(CHECKED)
    ) u_window (
        .i_clk, .i_rst, .i_take, .i_sum(i_sum | filled), .o_no_room, .o_value
    );

`ifdef FORMAL
    logic f_started = 0;
    wire f_carried = i_fed && $signed(i_sum) >= 0;
    // With no integer bit in the register, the sum stays below 1.
    wire [SUM_WIDTH-1:0] f_window = i_sum >> LAST_PLACE;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        assume (negative || i_sum >> SUM_FRACTION == 0);
        if (FILLS && f_carried) assume (f_window[DIGIT_BITS-1:0] == 0);
        // A spill loses no stored bit: the digit is what lies just below the window.
        if (SPILLS && f_carried) assert ((i_sum << STORED_BITS) >> LAST_PLACE == {f_window, o_spilled});
        // A neuron that is not carried leaves the tail alone.
        if (!f_carried) assert (!o_carried && o_spilled == 0);
        if (f_started && $past(i_take && !i_rst)) begin
            // The neuron is live exactly when the stack came to it or began in it.
            assert (o_live == $past(f_carried || (RESTARTS && $signed(i_sum) > 0)));
            // A fill adds the tail's top digit in the window's last place.
            if ($past(f_carried)) assert (o_value == $past(f_window + (FILLS ? i_top << ZERO_BITS : 0)));
            cover (o_live && o_value != 0);
            cover (!o_live);
        end
    end
`endif
endmodule

`default_nettype wire
