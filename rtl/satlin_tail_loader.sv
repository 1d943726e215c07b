// Plays a tail's initial digits from a ROM after every reset, bottom first, one a clock.
//
// A RAM's power-on contents would not do: a run overwrites them, and reset must bring them back.
`default_nettype none

module satlin_tail_loader #(
    parameter int WIDTH = 1,
    parameter int DIGITS = 1,
    // The bottom digit is lowest.
    parameter logic [DIGITS*WIDTH-1:0] INIT = 0
) (
    input  wire              i_clk,
    input  wire              i_rst,
    // High for DIGITS + 1 cycles after reset.
    output logic             o_busy,
    output logic             o_valid,
    output logic [WIDTH-1:0] o_digit
);
    localparam int INDEX_BITS = DIGITS > 1 ? $clog2(DIGITS) : 1;

    logic [WIDTH-1:0] rom[DIGITS];
    initial for (int i = 0; i < DIGITS; i++) rom[i] = INIT[i*WIDTH+:WIDTH];

    logic reading;
    logic [INDEX_BITS-1:0] index;

    always_ff @(posedge i_clk) begin
        o_busy <= i_rst || reading;
        o_valid <= !i_rst && reading;
        if (reading) o_digit <= rom[index];
        if (i_rst) begin
            reading <= 1'b1;
            index <= 0;
        end else if (reading) begin
            reading <= index != INDEX_BITS'(DIGITS - 1);
            index <= index + 1'b1;
        end
    end
endmodule

`default_nettype wire
