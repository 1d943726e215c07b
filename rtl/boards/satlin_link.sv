// The board's end of the link in firmware/link/satlin_link.hpp: a UART, frames and checksums.
//
// Requests and replies take turns, so both use the same timer, counters and CRC, a bit at a time.
// A reply is never stored: each of its bits is asked for a whole bit's time before it is sent.
`default_nettype none

module satlin_link #(
    parameter int PERIOD_BITS = 8
) (
    input  wire                    i_clk,
    input  wire                    i_rst,
    // The clocks in a bit, less 2.
    input  wire  [PERIOD_BITS-1:0] i_period,
    // Once in each bit's time, whether or not the line is in use.
    output logic                   o_pulse,
    // Need not be synchronous.
    input  wire                    i_rx,
    output logic                   o_tx,
    // High for a cycle after a good frame that is not a repeat.
    output logic                   o_execute,
    // The request holds still from well before o_execute until this falls.
    output logic                   o_answering,
    output logic [            3:0] o_command,
    output logic [           31:0] o_data,
    // The reply does not begin while this is high.
    input  wire                    i_wait,
    input  wire  [            5:0] i_flags,
    // The reply's data, by the bit.
    output logic [            4:0] o_bit,
    input  wire                    i_bit
);
    localparam logic [15:0] CRC_POLYNOMIAL = 16'h8408;
    localparam logic [15:0] CRC_START = 16'hFFFF;
    // Bits are numbered from -8, so that the data has 0 to 31 and the checksum 32 to 47.
    localparam logic [5:0] FIRST = 6'd56;

    logic [2:0] rx;
    always_ff @(posedge i_clk) rx <= {rx[1:0], i_rx};

    // A byte has a start bit in slot 0, seven bits of the frame, and in slot 8 the mark of a last byte.
    logic [8:0] slot;
    logic idle, in_payload;
    wire starts = idle && !o_answering && rx[2] && !rx[1];

    logic [PERIOD_BITS-1:0] timer;
    logic middle;
    always_ff @(posedge i_clk) begin
        timer <= i_rst || starts || o_pulse ? 0 : timer + 1'b1;
        o_pulse <= !starts && timer == i_period;
        middle <= !starts && timer == i_period >> 1;
    end

    wire glitch = slot[0] && !o_answering && rx[2];
    wire sends = idle && o_answering && !i_wait;
    always_ff @(posedge i_clk) begin
        if (i_rst) begin
            {idle, in_payload, slot} <= {1'b1, 10'b0};
        end else if (starts || middle) begin
            slot <= {slot[7:1], slot[0] && !glitch, starts || sends};
            idle <= idle ? !starts && !sends : slot[8] || glitch;
            in_payload <= slot[0] ? !glitch : in_payload && !slot[7];
        end
    end

    logic [5:0] place;
    logic [15:0] crc;
    logic [39:0] request;
    logic spoilt, last_turn, reply_bit;
    wire in_checksum = place[5:4] == 2'b10;
    wire in_head = place[5:3] == 3'b111;
    wire at_end = place[5:3] == 3'b110;
    wire [7:0] head = {request[7], 1'b1, i_flags};
    assign {o_data, o_command, o_bit} = {request[39:8], request[3:0], place[4:0]};

    // These follow the middle of a bit by a cycle, as does `line`, which has that bit.
    logic line, shifts, ends;
    wire outgoing = in_payload ? reply_bit : slot[8] ? at_end : idle;
    always_ff @(posedge i_clk) begin
        reply_bit <= in_checksum ? crc[0] : in_head ? head[place[2:0]] : i_bit;
        line <= o_answering ? reply_bit : rx[2];
        shifts <= middle && in_payload;
        ends <= i_rst || (middle && slot[8] && (o_answering ? at_end : rx[2]));
    end

    // A register that starts at 0 must not pull the line low.
    logic tx_low = 0;
    assign o_tx = !tx_low;
    always_ff @(posedge i_clk) if (i_rst || middle) tx_low <= !i_rst && o_answering && !outgoing;

    wire differs = line ^ crc[0];
    wire good = ends && !i_rst && !o_answering && at_end && !spoilt && !request[6];
    always_ff @(posedge i_clk) begin
        if (ends) begin
            place <= FIRST;
            crc <= CRC_START;
        end else if (shifts) begin
            place <= place + 1'b1;
            crc <= (crc >> 1) ^ (differs ? CRC_POLYNOMIAL : 16'b0);
        end
        if (shifts && !o_answering && !in_checksum) request <= {line, request[39:1]};
        spoilt <= !ends && (spoilt || (shifts && (at_end || (in_checksum && differs))));
        if (ends) o_answering <= good;
        if (good) last_turn <= request[7];
        o_execute <= good && request[7] != last_turn;
    end

`ifdef FORMAL
    logic [1:0] f_age = 0;
    // FIRST plus the bits since the last frame ended. It stops at 128, and so cannot wrap.
    logic [7:0] f_place;
    logic f_mismatch;
    always_ff @(posedge i_clk) begin
        if (f_age != 3) f_age <= f_age + 1'b1;
        assume (i_rst == (f_age != 3));
        assume (i_period == 2);
        f_place <= ends ? FIRST : f_place + (shifts && !f_place[7]);
        f_mismatch <= !ends && (f_mismatch || (shifts && f_place >= FIRST + 40 && line != crc[0]));
        if (f_age == 3) begin
            // Whatever the line does, only 56 bits that end in their own checksum are a request.
            if (!spoilt) assert (f_place >= FIRST && f_place <= FIRST + 56 && place == f_place[5:0] && !f_mismatch);
            if (good) assert (f_place == FIRST + 56 && !f_mismatch);
            // A last byte always ends the frame, so the next one starts afresh.
            if ($past(ends)) assert (place == FIRST && crc == CRC_START && !spoilt);
            // The board speaks only to answer, and the request holds still meanwhile.
            if (!o_answering) assert (o_tx);
            if (o_answering && $past(f_age == 3)) assert ($stable(request));
            cover (shifts && !spoilt);
        end
    end
`endif
endmodule

`default_nettype wire
