// The place in a memory that a folded array reads in order: first the part that loading uses, and
// then the rest once in each tick.
`default_nettype none

module satlin_folded_cursor #(
    parameter int BITS = 1
) (
    input  wire             i_clk,
    input  wire             i_rst,
    input  wire             i_loading,
    input  wire             i_finishing,
    // The word at this cycle's address is used.
    input  wire             i_next,
    output logic [BITS-1:0] o_address
);
    logic [BITS-1:0] first;
    always_ff @(posedge i_clk) begin
        if (i_loading) first <= o_address;
        if (i_rst) o_address <= 0;
        else if (i_finishing && !i_loading) o_address <= first;
        else if (i_next) o_address <= o_address + 1'b1;
    end
endmodule

`default_nettype wire
