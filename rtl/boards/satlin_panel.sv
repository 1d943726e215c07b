// Reset, from the PLL's lock and from a button that bounces, and a slow blink for an LED.
`default_nettype none

module satlin_panel #(
    // Half a blink is 2^BLINK_BITS pulses, and bounces are over within 2^BOUNCE_BITS.
    parameter int BLINK_BITS = 18,
    parameter int BOUNCE_BITS = 13,
    // An iCE40's block RAM reads 0 for some microseconds after configuration, even once the PLL has
    // locked. 2^12 clocks are 27 us at the fastest clock.
    parameter int WAIT_BITS = 12
) (
    input  wire  i_clk,
    input  wire  i_pulse,
    // Neither need be synchronous.
    input  wire  i_locked,
    input  wire  i_pressed,
    // High from power-on until the clock has been steady for 2^WAIT_BITS cycles.
    output logic o_starting,
    // High then too, and from the button's first touch until it has been still for a while.
    output logic o_reset,
    output logic o_blink,
    // High for a cycle in each 2^BOUNCE_BITS pulses, when other buttons may be read.
    output logic o_look
);
    logic [1:0] locked = 0;
    logic [WAIT_BITS:0] waited = 0;
    logic [1:0] pressed = 0;
    logic [BLINK_BITS:0] pulses = 0;
    logic was_high = 0;
    // A press fills this, and each wrap of the pulses' low bits empties half.
    logic [1:0] shaking = 0;
    always_ff @(posedge i_clk) begin
        locked <= {locked[0], i_locked};
        if (!locked[1]) waited <= 0;
        else if (o_starting) waited <= waited + 1'b1;
        pressed <= {pressed[0], i_pressed};
        if (i_pulse) pulses <= pulses + 1'b1;
        was_high <= pulses[BOUNCE_BITS-1];
        if (pressed[1]) shaking <= 2'b11;
        else if (o_look) shaking <= shaking << 1;
    end
    assign o_starting = !waited[WAIT_BITS];
    assign o_reset = o_starting || shaking[1];
    assign o_look = was_high && !pulses[BOUNCE_BITS-1];
    assign o_blink = pulses[BLINK_BITS];

`ifdef FORMAL
    localparam int F_BOUNCE = 2 ** BOUNCE_BITS;
    // The pulses since the button was last seen down; it stops at 255.
    logic [7:0] f_quiet = 255;
    // The clocks for which the PLL has been seen locked; it stops likewise.
    logic [7:0] f_steady = 0;
    always_ff @(posedge i_clk) begin
        f_steady <= locked[1] ? f_steady + (f_steady != 255) : 0;
        assert (o_starting == (f_steady < 2 ** WAIT_BITS));
        f_quiet <= pressed[1] ? 0 : f_quiet + (i_pulse && f_quiet != 255);
        // A gap in the bouncing does not end the reset, and a button that is left alone does.
        if (f_quiet < F_BOUNCE) assert (o_reset);
        if (f_quiet > 2 * F_BOUNCE + 2) assert (o_reset == o_starting);
        cover (!o_reset && f_quiet != 255 && o_blink);
    end
`endif
endmodule

`default_nettype wire
