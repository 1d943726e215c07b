// Copies 16-bit words from the configuration flash to a folded array's write port, once, at power-on.
//
// The iCE40 leaves its flash powered down, so this wakes it first. Then one read command brings all
// the words, high bit first, at a bit every two clocks. The three outputs to the flash must each go
// through one register on the way to their pins.
`default_nettype none

module satlin_flash_loader #(
    // In bytes, from the start of the flash.
    parameter logic [23:0] OFFSET = 0,
    parameter int WORDS = 1
) (
    input  wire         i_clk,
    input  wire         i_rst,
    output logic        o_select,
    output logic        o_sck,
    output logic        o_mosi,
    input  wire         i_miso,
    // High until the last word has been written.
    output logic        o_busy,
    output logic        o_write,
    output logic [31:0] o_address,
    output logic [15:0] o_data
);
    localparam logic [31:0] WAKE = 32'hab000000, READ = {8'h03, OFFSET};
    // In bit times. The pause after WAKE is 13 microseconds at the least, and a flash needs 3.
    localparam int FIRST_BIT = 1024;
    localparam int ADDRESS_BITS = $clog2(WORDS + 1);

    // Its lowest bit is the level of SCK. After the commands, only its place in a word matters.
    logic [10:0] count;
    logic [ADDRESS_BITS-1:0] address;
    logic reading, has_word;
    wire [9:0] place = count[10:1];
    wire wakes = !reading && place < 8;
    wire asks = !reading && place >= 10'(FIRST_BIT - 32);

    assign o_select = !i_rst && o_busy && (wakes || asks || reading);
    assign o_sck = o_select && count[0];
    assign o_mosi = asks ? READ[~place[4:0]] : wakes && WAKE[~place[4:0]];
    assign o_address = 32'(address);

    always_ff @(posedge i_clk) begin
        count <= i_rst ? 0 : count + 1'b1;
        reading <= !i_rst && (reading || &count);
        // A bit is taken just as SCK falls at the pin, which is early in the next bit's time.
        if (!count[0]) o_data <= {o_data[14:0], i_miso};
        has_word <= reading && &count[4:0];
        o_write <= !i_rst && o_busy && has_word;
        if (i_rst) address <= 0;
        else if (o_write) address <= address + 1'b1;
        o_busy <= i_rst || (o_busy && address != ADDRESS_BITS'(WORDS));
    end
endmodule

`default_nettype wire
