// Cuts the path from a stream's ready to its source, and still passes a word in every clock.
//
// A word goes straight through if it can, so there is no latency. One that is stalled waits here.
`default_nettype none

module satlin_skid_buffer #(
    parameter int BITS = 1
) (
    input  wire             i_clk,
    input  wire             i_rst,
    input  wire             i_valid,
    // Depends on no other input than the reset.
    output logic            o_ready,
    input  wire  [BITS-1:0] i_data,
    output logic            o_valid,
    input  wire             i_ready,
    output logic [BITS-1:0] o_data
);
    logic full;
    logic [BITS-1:0] held;
    assign o_ready = !full && !i_rst;
    assign o_valid = (full || i_valid) && !i_rst;
    assign o_data = full ? held : i_data;

    always_ff @(posedge i_clk) begin
        full <= o_valid && !i_ready;
        if (!full) held <= i_data;
    end

`ifdef FORMAL
    wire f_in = i_valid && o_ready;
    wire f_out = o_valid && i_ready;
    logic f_started = 0;
    logic [1:0] f_inside;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        if (!f_started) assume (i_rst);
        f_inside <= i_rst ? 0 : f_inside + f_in - f_out;
        if (f_started && !i_rst) begin
            // It offers a word exactly when it has one, and takes one exactly when it has none.
            assert (f_inside <= 1 && o_valid == (f_inside == 1 || f_in) && o_ready == (f_inside == 0));
            // That word is the one that came in, however long it waits.
            if (o_valid) assert (o_data == (f_inside == 1 ? $past(o_data) : i_data));
            cover (f_in && f_out);
            cover (f_inside == 1 && f_out && i_valid && i_data != o_data);
        end
    end
`endif
endmodule

`default_nettype wire
