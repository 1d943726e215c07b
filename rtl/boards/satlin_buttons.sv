// Lets two buttons put a word on a net's first two inputs, D and V, and holds its answer for two lights.
// One button enters a 0, the other a 1, and both together end the word. No word is stored: each bit
// is a tick, and the timer's ticks are held back until the word has ended.
`default_nettype none

module satlin_buttons #(
    parameter int LINES = 2
) (
    input  wire              i_clk,
    // Gives the net back to the pins.
    input  wire              i_rst,
    // High for a cycle, at intervals that outlast a button's bouncing.
    input  wire              i_look,
    // Need not be synchronous.
    input  wire  [      1:0] i_down,
    // The timer's ticks and the pins' levels come out a cycle later, until a button is pressed.
    input  wire              i_tick,
    input  wire  [LINES-1:0] i_lines,
    output logic             o_tick,
    output logic [LINES-1:0] o_lines,
    // High for a cycle at the first press, since pins with no wire have been sending 1s, and for an
    // empty word.
    output logic             o_reset,
    input  wire              i_data,
    input  wire              i_valid,
    // Valid and data or, once a button has been pressed: whether an answer has come, and the last
    // bit that was entered or answered.
    output logic [      1:0] o_shown
);
    logic [1:0] first = 0, down = 0;
    // The buttons that have been down since all were last up, and for a cycle after that, `pressed`.
    logic [1:0] held = 0, pressed = 0;
    logic owns = 0, entering = 0;
    wire released = i_look && down == 0;
    wire enters = ^pressed;
    // Buttons that have been snapped off the board read as down for ever, and must not take the net.
    wire touched = (i_look && ^down) || (released && held != 0);
    always_ff @(posedge i_clk) begin
        {down, first} <= {first, i_down};
        if (i_look) held <= released ? 0 : held | down;
        pressed <= released && owns ? held : 0;
        owns <= !i_rst && (owns || touched);
        entering <= !i_rst && (enters || (entering && pressed == 0));
        o_reset <= (!owns && touched) || (&pressed && !entering);
        o_tick <= enters || (i_tick && !entering);
        o_lines <= i_lines;
        if (owns) o_lines[1:0] <= {enters, enters && pressed[1]};
        if (!owns || o_reset) o_shown <= owns ? 0 : {i_valid, i_data};
        else if (enters) o_shown <= {1'b0, pressed[1]};
        else if (i_valid && !entering) o_shown <= {1'b1, i_data};
    end

`ifdef FORMAL
    logic f_started = 0;
    // The last tick carried a bit, and neither the end of the word nor a reset has come since.
    logic f_in_word = 0;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        f_in_word <= !i_rst && !(&pressed) && (f_in_word || enters);
        if (f_started) begin
            // Untouched, the buttons change nothing.
            if (!$past(owns) && !$past(enters) && !$past(entering)) begin
                assert (o_tick == $past(i_tick) && o_lines == $past(i_lines));
            end
            // Within a word, the only ticks are its bits, so V never falls between two of them.
            if ($past(f_in_word)) assert (o_tick == $past(enters));
            if ($past(owns) && o_tick) assert (o_lines[1] == $past(enters));
            if ($past(owns) && $past(enters)) assert (o_lines[0] == $past(pressed[1]));
            cover (o_tick && owns && o_lines[1:0] == 2'b11);
        end
    end
`endif
endmodule

`default_nettype wire
