// Watches the conditions of a net's guarantee: its inputs' ranges, and its horizon.
//
// The array refuses a tick that breaks one, just as it does a tick that is out of space.
`default_nettype none

module satlin_conditions #(
    // The ticks that may be taken after a reset. There is no limit if BITS is 0.
    parameter int BITS = 0,
    parameter logic [63:0] HORIZON = 0
) (
    input  wire        i_clk,
    input  wire        i_rst,
    input  wire        i_tried,
    input  wire        i_in_range,
    // A tick that is tried in this cycle breaks a condition.
    output logic       o_breaks,
    // From the next cycle until reset: an input was out of range, and the horizon was reached.
    output logic [1:0] o_broken
);
    wire at_horizon;
    generate if (BITS > 0) begin : g_horizon
        logic [BITS-1:0] ticks;
        always_ff @(posedge i_clk) begin
            if (i_rst) ticks <= 0;
            else if (i_tried) ticks <= ticks + 1'b1;
        end
        // The count first has all of these bits when it equals the horizon.
        assign at_horizon = &(ticks | ~HORIZON[BITS-1:0]);
    end else begin : g_for_ever
        assign at_horizon = 1'b0;
    end endgenerate

    assign o_breaks = at_horizon || !i_in_range;
    always_ff @(posedge i_clk) o_broken <= i_rst ? 0 : o_broken | (i_tried ? {!i_in_range, at_horizon} : 0);

    wire unused = &{1'b0, HORIZON};
endmodule

`default_nettype wire
