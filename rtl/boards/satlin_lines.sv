// Input lines that need not be synchronous, and what samples them: a strobe pin or a timer.
`default_nettype none

module satlin_lines #(
    parameter int LINES = 1,
    parameter bit STROBED = 1,
    // Without the strobe: the pulses from one tick to the next, or 0 for a tick in every clock.
    parameter int INTERVAL = 0
) (
    input  wire              i_clk,
    input  wire              i_pulse,
    // Each level of the strobe must last two clocks. The lines must hold from before its rising
    // edge until three clocks after it.
    input  wire              i_strobe,
    input  wire  [LINES-1:0] i_lines,
    output logic             o_tick,
    output logic [LINES-1:0] o_lines
);
    localparam int TIMER_BITS = $clog2(INTERVAL + 2);

    // Two stages against metastability. The strobe has a third, so the lines have had a clock more
    // to settle by the time that its edge is seen, and a fourth to find that edge.
    logic [LINES-1:0] first;
    logic [3:0] strobe;
    logic [TIMER_BITS-1:0] timer = 0;
    logic last = 0;
    always_ff @(posedge i_clk) begin
        {o_lines, first} <= {first, i_lines};
        strobe <= {strobe[2:0], i_strobe};
        last <= timer == TIMER_BITS'(INTERVAL - 1);
        if (i_pulse) timer <= last ? 0 : timer + 1'b1;
    end
    assign o_tick = STROBED ? strobe[2] && !strobe[3] : INTERVAL == 0 || (i_pulse && last);

`ifdef FORMAL
    logic [2:0] f_age = 0;
    logic [7:0] f_pulses = 0;
    always_ff @(posedge i_clk) begin
        if (f_age != 5) f_age <= f_age + 1'b1;
        if (f_age == 0 || $past(i_pulse)) assume (!i_pulse);
        f_pulses <= o_tick ? 0 : f_pulses + i_pulse;
        if (f_age == 5) begin
            // Each rising edge is one tick, with the lines as they were a clock after it.
            if (STROBED) assert (o_tick == ($past(i_strobe, 3) && !$past(i_strobe, 4)));
            assert (o_lines == $past(i_lines, 2));
            // The timer ticks on every INTERVALth pulse.
            if (!STROBED) assert (o_tick == (i_pulse && f_pulses == INTERVAL - 1));
            cover (o_tick && &o_lines);
        end
    end
`endif
endmodule

`default_nettype wire
