// Ready/valid handshakes around an array: each word that goes in is a tick, and gives one word out.
//
// The array's own output registers hold the word, since no tick is taken until it has gone. So the
// port has one flip-flop, and passes a word in every clock if the array can.
`default_nettype none

module satlin_word_port (
    input  wire  i_clk,
    input  wire  i_rst,
    input  wire  i_in_valid,
    output logic o_in_ready,
    output logic o_out_valid,
    input  wire  i_out_ready,
    // The array's side.
    output logic o_tick,
    input  wire  i_ready,
    input  wire  i_busy,
    input  wire  i_out_of_space
);
    // A tick was tried, and its word has not gone.
    logic owed;
    assign o_out_valid = owed && !i_busy && !i_out_of_space && !i_rst;

    wire free = !owed || (o_out_valid && i_out_ready);
    assign o_in_ready = free && i_ready && !i_rst;
    assign o_tick = free && i_in_valid;

    always_ff @(posedge i_clk) owed <= !i_rst && (!free || (i_in_valid && i_ready));

`ifdef FORMAL
    wire f_in = i_in_valid && o_in_ready;
    wire f_out = o_out_valid && i_out_ready;
    logic f_started = 0;
    logic [1:0] f_inside;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        if (!f_started) assume (i_rst);
        f_inside <= i_rst ? 0 : f_inside + f_in - f_out;
        // No word passes during reset.
        if (i_rst) assert (!o_in_ready && !o_out_valid);
        if (f_started && !i_rst) begin
            // The array tries a tick exactly when a word goes in.
            assert (f_in == (o_tick && i_ready));
            // At most one word is inside, and none comes out that did not go in.
            assert (f_inside <= 1);
            // A word that is inside is offered as soon as the array has it.
            assert (o_out_valid == (f_inside == 1 && !i_busy && !i_out_of_space));
            // No tick overwrites a word that is waiting.
            if (o_out_valid && !i_out_ready) assert (!o_tick);
            cover (f_in && f_out);
            cover (o_out_valid && !i_out_ready && i_in_valid);
        end
    end
`endif
endmodule

`default_nettype wire
