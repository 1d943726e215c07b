// Decides whether the array takes a tick in this cycle.
//
// A tick that does not fit changes no neuron or tail, and none follows it until reset.
`default_nettype none

module satlin_control (
    input  wire  i_clk,
    input  wire  i_rst,
    // A tick is tried in each cycle in which both of these are high.
    input  wire  i_tick,
    output logic o_ready,
    // The array is halted, loading its tails or being read.
    input  wire  i_hold,
    // This cycle's tick would not fit.
    input  wire  i_no_room,
    // Every neuron and tail changes at the end of this cycle.
    output logic o_take,
    // High from the cycle after a tick that did not fit.
    output logic o_out_of_space
);
    assign o_ready = !i_hold && !o_out_of_space;

    wire tried = i_tick && o_ready;
    assign o_take = tried && !i_no_room;

    always_ff @(posedge i_clk) o_out_of_space <= !i_rst && (o_out_of_space || (tried && i_no_room));

`ifdef FORMAL
    logic f_started = 0;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        // A tick is taken only if it is asked for, fits, and nothing holds the array.
        if (o_take) assert (i_tick && !i_no_room && !i_hold && !o_out_of_space);
        // Each tick that is tried is either taken or reported, and the report stays until reset.
        if (f_started) begin
            assert (o_out_of_space == $past(!i_rst && (o_out_of_space || (i_tick && o_ready && !o_take))));
        end
        cover (o_take);
        cover (f_started && $rose(o_out_of_space));
    end
`endif
endmodule

`default_nettype wire
