// A shift register, which keeps a signal in step with a pipeline.
`default_nettype none

module satlin_delay #(
    parameter int WIDTH = 1,
    // May be 0.
    parameter int CLOCKS = 1
) (
    input  wire              i_clk,
    // Empties it. Tie this low for data, which needs no reset.
    input  wire              i_clear,
    input  wire  [WIDTH-1:0] i_data,
    output logic [WIDTH-1:0] o_data
);
    generate if (CLOCKS == 0) begin : g_wire
        assign o_data = i_data;
        wire unused = &{1'b0, i_clk, i_clear};
    end else begin : g_registers
        logic [CLOCKS*WIDTH-1:0] stages;
        always_ff @(posedge i_clk) stages <= i_clear ? 0 : (CLOCKS * WIDTH)'({stages, i_data});
        assign o_data = stages[(CLOCKS-1)*WIDTH+:WIDTH];
    end endgenerate
endmodule

`default_nettype wire
