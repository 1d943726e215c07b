// my_smooth.sv with a fault: it takes a sample even while its output is stalled, and so loses it.
module hasty_smooth (
    input  wire        i_clk,
    input  wire        i_rst,
    input  wire        i_in_valid,
    output wire        o_in_ready,
    input  wire  [8:0] i_x,
    output logic       o_out_valid,
    input  wire        i_out_ready,
    output logic [9:0] o_y
);
    logic has_sample;
    logic [8:0] sample, last;
    wire moves = !o_out_valid || i_out_ready;
    assign o_in_ready = 1;

    always_ff @(posedge i_clk) begin
        if (moves) {has_sample, sample, o_out_valid} <= {i_in_valid, i_x, has_sample};
        if (moves && has_sample) {o_y, last} <= {10'(sample) + 10'(last), sample};
        if (i_rst) {has_sample, o_out_valid, last} <= 0;
    end
endmodule
