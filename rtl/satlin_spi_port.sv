// An SPI target (mode 0, high bit first) that trades one sample for one result in each transfer.
//
// A transfer is BITS rising edges of SCK while CS is low. When CS rises, its bits become a sample,
// which stays on offer until it is taken. The result that was present when CS fell goes out.
//
// The pins are sampled with i_clk, so each level of SCK and of CS must last four clocks, and so
// must the time from an edge of CS to the nearest edge of SCK. At 12 MHz, SCK may reach 1.5 MHz.
`default_nettype none

module satlin_spi_port #(
    // At least 2.
    parameter int BITS = 16
) (
    input  wire             i_clk,
    input  wire             i_rst,
    // The pins, which need not be synchronous. MISO is driven at all times.
    input  wire             i_sck,
    input  wire             i_cs_n,
    input  wire             i_mosi,
    output logic            o_miso,
    // The sample is taken in a cycle in which both are high: wire them to i_tick and o_ready.
    output logic            o_valid,
    input  wire             i_ready,
    output logic [BITS-1:0] o_sample,
    input  wire  [BITS-1:0] i_result,
    // The result is not yet that of the last sample taken. Tie it low for a parallel array.
    input  wire             i_busy,
    // Both stay high until reset. A transfer had too few or too many bits, and was dropped.
    output logic            o_bad_length,
    // A transfer began before the last sample's result was there, and was dropped.
    output logic            o_overrun
);
    localparam int COUNT_BITS = $clog2(BITS + 2);

    // Two stages against metastability, and a third to find edges.
    logic [2:0] sck, cs_n;
    logic [1:0] mosi;
    always_ff @(posedge i_clk) begin
        sck <= {sck[1:0], i_sck};
        mosi <= {mosi[0], i_mosi};
        // As if selected, so that a transfer which reset cut into is never seen to begin.
        cs_n <= i_rst ? 3'b000 : {cs_n[1:0], i_cs_n};
    end

    wire begins = cs_n[2] && !cs_n[1];
    wire late = o_valid || i_busy;
    logic active;
    wire ends = active && cs_n[1];
    wire shifts = active && !cs_n[1] && sck[1] && !sck[2];

    // It stops at BITS + 1.
    logic [COUNT_BITS-1:0] count;
    wire whole = count == COUNT_BITS'(BITS);

    // One register holds the result on its way out, and then the sample. MISO moves on soon after
    // the rising edge at which it was read, which leaves it most of a period to settle.
    assign o_miso = o_sample[BITS-1];
    always_ff @(posedge i_clk) begin
        if (begins && !late) o_sample <= i_result;
        else if (shifts) o_sample <= {o_sample[BITS-2:0], mosi[1]};

        if (!active) count <= 0;
        else if (shifts && count != COUNT_BITS'(BITS + 1)) count <= count + 1'b1;

        active <= !i_rst && (active ? !ends : begins && !late);
        o_valid <= !i_rst && (o_valid ? !i_ready : ends && whole);
        o_bad_length <= !i_rst && (o_bad_length || (ends && !whole));
        o_overrun <= !i_rst && (o_overrun || (begins && late));
    end

`ifdef FORMAL
    logic f_started = 0;
    logic [BITS-1:0] f_result, f_received;
    // One bit a rising edge of SCK, in unary, so that it cannot wrap.
    logic [BITS:0] f_edges;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        if (!f_started) assume (i_rst);
        if (!active && !o_valid) {f_result, f_edges} <= {i_result, {BITS + 1{1'b0}}};
        if (shifts) begin
            f_edges <= {f_edges, 1'b1};
            f_result <= f_result << 1;
            f_received <= {f_received, mosi[1]};
        end
        if (f_started) begin
            // A sample is offered only after exactly BITS edges, and is the bits that they brought.
            if (o_valid) assert (f_edges == {BITS{1'b1}} && o_sample == f_received);
            // MISO shows the result as it was when the transfer began, high bit first.
            if (active && !f_edges[BITS-1]) assert (o_miso == f_result[BITS-1]);
            // A sample stays on offer, unchanged, until it is taken.
            if ($past(f_started && o_valid && !i_ready && !i_rst)) assert (o_valid && $stable(o_sample));
            // No transfer ends without a sample or a complaint.
            if ($past(f_started && ends && !i_rst)) assert (o_valid || o_bad_length);
            cover (o_valid && i_ready && &o_sample);
            cover (o_bad_length && f_edges[BITS]);
            cover (o_overrun && o_valid);
        end
    end
`endif
endmodule

`default_nettype wire
