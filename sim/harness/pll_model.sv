// Stands in for either of the iCE40's simple PLLs. It makes no new frequency, but tells the
// simulator what the real one's would be, so that the pins can be timed against it.
module pll_model #(
    parameter FEEDBACK_PATH = "SIMPLE", PLLOUT_SELECT = "GENCLK",
    parameter DELAY_ADJUSTMENT_MODE_FEEDBACK = "FIXED", DELAY_ADJUSTMENT_MODE_RELATIVE = "FIXED",
    parameter SHIFTREG_DIV_MODE = 0, FDA_FEEDBACK = 0, FDA_RELATIVE = 0, ENABLE_ICEGATE = 0,
    parameter DIVR = 0, DIVF = 0, DIVQ = 0, FILTER_RANGE = 0, TEST_MODE = 0
) (
    input  wire       PACKAGEPIN, REFERENCECLK, BYPASS, RESETB,
    input  wire       EXTFEEDBACK, LATCHINPUTVALUE, SDI, SCLK,
    input  wire [7:0] DYNAMICDELAY,
    output wire       PLLOUTCORE, PLLOUTGLOBAL, LOCK, SDO,
    output wire [15:0] times, over
);
    assign PLLOUTGLOBAL = PACKAGEPIN | REFERENCECLK;
    assign PLLOUTCORE = PLLOUTGLOBAL;
    assign SDO = 1'b0;

    // The ratio holds in simple feedback only. Any other setting never locks.
    localparam bit SIMPLE = FEEDBACK_PATH == "SIMPLE" && PLLOUT_SELECT == "GENCLK" && !TEST_MODE;
    assign times = BYPASS ? 1 : 16'(DIVF) + 1;
    assign over = BYPASS ? 1 : (16'(DIVR) + 1) << DIVQ;

    logic [5:0] age = 0;
    always_ff @(posedge PLLOUTGLOBAL) age <= age + !age[5];
    assign LOCK = age[5] && SIMPLE && RESETB && !BYPASS;
endmodule
