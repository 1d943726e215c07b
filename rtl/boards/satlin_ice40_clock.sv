// The iCE40's PLL, and the UART's period at its frequency.
//
// The best frequency is known only after routing. So the PLL's dividers and the tables below are
// placeholders, which satlin sets in the routed design; that moves no cell and no wire.
`default_nettype none

module satlin_ice40_clock #(
    // The reference comes in on the PLL's own pad.
    parameter bit ON_PAD = 1,
    parameter int PERIOD_BITS = 8
) (
    input  wire                    i_reference,
    output logic                   o_clk,
    output logic                   o_locked,
    output logic [PERIOD_BITS-1:0] o_period
);
    // A design too slow for the PLL's lowest output runs on the reference.
    wire bypass, locked;
    assign o_locked = locked || bypass;

    wire [PERIOD_BITS:0] settings;
    assign {o_period, bypass} = settings;
    genvar i;
    generate for (i = 0; i <= PERIOD_BITS; i++) begin : g_setting
        (* keep *) SB_LUT4 #(.LUT_INIT(16'h6996)) u_table (
            .I0(1'b0), .I1(1'b0), .I2(1'b0), .I3(1'b0), .O(settings[i])
        );
    end endgenerate

    generate if (ON_PAD) begin : g_pad
        SB_PLL40_PAD #(.DIVR(4'd0), .DIVF(7'd63), .DIVQ(3'd4), .FILTER_RANGE(3'd1)) u_pll (
            .PACKAGEPIN(i_reference), .PLLOUTGLOBAL(o_clk), .LOCK(locked), .RESETB(1'b1), .BYPASS(bypass)
        );
    end else begin : g_core
        SB_PLL40_CORE #(.DIVR(4'd0), .DIVF(7'd63), .DIVQ(3'd4), .FILTER_RANGE(3'd1)) u_pll (
            .REFERENCECLK(i_reference), .PLLOUTGLOBAL(o_clk), .LOCK(locked), .RESETB(1'b1), .BYPASS(bypass)
        );
    end endgenerate
endmodule

`default_nettype wire
