// A tail's RAM: one port, which writes or reads a digit in every cycle.
//
// The narrowest iCE40 block RAM has words of 2 bits, and masking single bits would take more logic
// than all the rest of a tail. So digits of 1 bit go in pairs, and every write is a whole word.
// That relies on the order of a stack's accesses: the digit above a written one is never needed,
// and the digit below it was written or read in the cycle before.
`default_nettype none

module satlin_tail_ram #(
    parameter int WIDTH = 1,
    parameter int ADDRESS_BITS = 2,
    parameter int DIGITS = 4
) (
    input  wire                     i_clk,
    input  wire  [ADDRESS_BITS-1:0] i_address,
    input  wire                     i_write,
    // Equals i_address in a write, but settles sooner.
    input  wire  [ADDRESS_BITS-1:0] i_write_address,
    input  wire  [       WIDTH-1:0] i_digit,
    // Valid in the cycle after one with no write.
    output logic [       WIDTH-1:0] o_digit
);
    localparam int PAIRED = WIDTH == 1 ? 1 : 0;
    localparam int WORD_BITS = WIDTH << PAIRED;

    logic [WORD_BITS-1:0] words[(DIGITS+PAIRED)>>PAIRED];
    logic [WORD_BITS-1:0] read_word;
    wire [WORD_BITS-1:0] new_word;

    always_ff @(posedge i_clk) begin
        if (i_write) words[i_write_address[ADDRESS_BITS-1:PAIRED]] <= new_word;
        else read_word <= words[i_address[ADDRESS_BITS-1:PAIRED]];
    end

    generate if (PAIRED == 1) begin : g_pairs
        // The last cycle's access.
        logic was_odd, was_write, written;
        always_ff @(posedge i_clk) begin
            was_odd <= i_address[0];
            was_write <= i_write;
            written <= i_digit;
        end
        assign o_digit = read_word[was_odd];
        // Below an odd address is an even one, so this path needs no choice between the two bits.
        assign new_word = {i_digit, !i_write_address[0] ? i_digit : was_write ? written : read_word[0]};
    end else begin : g_singles
        assign o_digit = read_word;
        assign new_word = i_digit;
    end endgenerate
endmodule

`default_nettype wire
