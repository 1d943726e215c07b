// AXI4-Stream on both sides of a core. A packet is a sequence: TLAST ends it and resets the core.
//
// Every packet that goes in gives one packet out, whatever the core does. Once the core has halted
// or refused a row, the rest of the packet is still taken, and the results are marked in TUSER.
// A skid buffer and an output register leave no path from an input to an output but the reset's.
`default_nettype none

module satlin_axis_port #(
    parameter int IN_BITS = 1,
    parameter int OUT_BITS = 1,
    // The ticks that a row needs, after its own, to reach the outputs. The last row is repeated.
    parameter int DELAY = 0,
    // The ticks that have results are FIRST, FIRST + STRIDE and so on, counted from 0.
    parameter int FIRST = 0,
    parameter int STRIDE = 1,
    // Only the last tick's result is sent.
    parameter bit LAST_ONLY = 0,
    // A packet of fewer rows is refused at its last.
    parameter int LEAST_ROWS = 1
) (
    input  wire                 aclk,
    input  wire                 aresetn,
    input  wire                 s_axis_tvalid,
    output logic                s_axis_tready,
    input  wire                 s_axis_tlast,
    // With TVALID: the row as the core takes it, and whether each of its samples is in range.
    input  wire  [ IN_BITS-1:0] i_row,
    input  wire                 i_in_range,
    output logic                m_axis_tvalid,
    input  wire                 m_axis_tready,
    output logic [OUT_BITS-1:0] m_axis_tdata,
    output logic                m_axis_tlast,
    // Bit 0: there is no result, and TDATA is 0. Bit 1: the net has halted.
    output logic [         1:0] m_axis_tuser,
    // The core's side.
    output logic                o_rst,
    output logic                o_in_valid,
    input  wire                 i_in_ready,
    output logic [ IN_BITS-1:0] o_row,
    input  wire                 i_out_valid,
    output logic                o_out_ready,
    input  wire  [OUT_BITS-1:0] i_result,
    input  wire                 i_loading,
    input  wire                 i_halted,
    input  wire                 i_out_of_space
);
    localparam int DELAY_BITS = $clog2(DELAY + 2);
    localparam int WAIT_BITS = $clog2(FIRST + STRIDE + 1);
    localparam int ROW_BITS = $clog2(LEAST_ROWS + 1);

    wire has_row, row_is_last, row_in_range, row_goes;
    satlin_skid_buffer #(.BITS(IN_BITS + 2)) u_skid (
        .i_clk(aclk), .i_rst(!aresetn), .i_valid(s_axis_tvalid), .o_ready(s_axis_tready),
        .i_data({s_axis_tlast, i_in_range, i_row}),
        .o_valid(has_row), .i_ready(row_goes), .o_data({row_is_last, row_in_range, o_row})
    );

    // A tick is under way; it is the packet's last; the core was not given it.
    logic busy, is_last, is_skipped;
    // A row of this packet was out of range, or was its last too soon.
    logic refused;
    // The cycle after a packet's last tick.
    logic restart;
    logic sending;
    logic [DELAY_BITS-1:0] repeats;
    logic [WAIT_BITS-1:0] to_wait;
    logic [ROW_BITS-1:0] to_come;

    assign o_rst = !aresetn || restart;
    assign o_out_ready = !sending || m_axis_tready;
    assign m_axis_tvalid = sending && aresetn;

    wire ends = busy && o_out_ready && (is_skipped || i_out_valid || i_out_of_space);
    wire is_due = (FIRST == 0 && STRIDE == 1) || to_wait == 0;
    wire sends = ends && (is_last || (is_due && !LAST_ONLY));
    wire has_result = is_due && !refused && !i_out_of_space;

    wire may_start = has_row && !restart && !i_loading && (!busy || (ends && !is_last));
    wire skips = refused || !row_in_range || i_halted || i_out_of_space;
    wire starts = may_start && (skips || i_in_ready);
    wire repeats_row = DELAY > 0 && row_is_last && repeats != DELAY_BITS'(DELAY);
    wire is_short = LEAST_ROWS > 1 && to_come != 0;
    assign o_in_valid = may_start && !skips;
    assign row_goes = starts && !repeats_row;

    always_ff @(posedge aclk) begin
        busy <= aresetn && (starts || (busy && !ends));
        restart <= aresetn && ends && is_last;
        sending <= aresetn && (sends || !o_out_ready);
        if (starts) {is_last, is_skipped} <= {row_is_last && !repeats_row, skips};
        if (sends) begin
            m_axis_tdata <= has_result ? i_result : 0;
            {m_axis_tlast, m_axis_tuser} <= {is_last, i_halted, !has_result};
        end
        if (o_rst) begin
            {refused, repeats} <= 0;
            to_wait <= WAIT_BITS'(FIRST);
            to_come <= ROW_BITS'(LEAST_ROWS - 1);
        end else begin
            if (starts && (!row_in_range || (row_is_last && is_short))) refused <= 1;
            if (starts && is_short) to_come <= to_come - 1'b1;
            if (starts && repeats_row) repeats <= repeats + 1'b1;
            if (ends) to_wait <= is_due ? WAIT_BITS'(STRIDE - 1) : to_wait - 1'b1;
        end
    end

`ifdef FORMAL
    wire f_in = s_axis_tvalid && s_axis_tready;
    wire f_out = m_axis_tvalid && m_axis_tready;
    wire f_ticks = o_in_valid && i_in_ready;
    logic f_started = 0, f_owed, f_is_fresh, f_first_tick;
    logic [2:0] f_rows, f_packets;
    always_ff @(posedge aclk) begin
        f_started <= 1;
        if (!f_started) assume (!aresetn);
        f_rows <= !aresetn ? 0 : f_rows + f_in - f_out;
        f_packets <= !aresetn ? 0 : f_packets + (f_in && s_axis_tlast) - (f_out && m_axis_tlast);
        f_owed <= !o_rst && (f_ticks || (f_owed && !(i_out_valid && o_out_ready)));
        f_is_fresh <= o_rst || (f_is_fresh && !f_ticks);
        f_first_tick <= !aresetn || (row_goes && row_is_last) || (f_first_tick && !starts);
        // As satlin_word_port is proved to do, the core offers only a word that it owes.
        if (f_started && i_out_valid) assume (f_owed && !i_out_of_space);
        // It stays halted, or out of space, until it is reset.
        if (f_started && $past(i_halted && !o_rst)) assume (i_halted);
        if (f_started && $past(i_out_of_space && !o_rst)) assume (i_out_of_space);

        // Nothing is offered or taken during reset, nor offered in the cycle after it.
        if (!aresetn) assert (!m_axis_tvalid && !s_axis_tready);
        if (f_started && !$past(aresetn)) assert (!m_axis_tvalid);
        if (f_started && aresetn && $past(aresetn)) begin
            // A transfer that is offered stays, unchanged, until it is taken.
            if ($past(m_axis_tvalid && !m_axis_tready))
                assert (m_axis_tvalid && $stable({m_axis_tdata, m_axis_tlast, m_axis_tuser}));
            // TVALID does not wait for TREADY: a result that is due is offered in the next cycle.
            if ($past(i_out_valid && !m_axis_tvalid && (is_last || (is_due && !LAST_ONLY))))
                assert (m_axis_tvalid && m_axis_tdata == $past(has_result ? i_result : 0));
            // No packet is lost or made up; nor is any row, if each has a result.
            assert (f_packets == 3'(!s_axis_tready && row_is_last) + (busy && is_last) + (m_axis_tvalid && m_axis_tlast));
            if (FIRST == 0 && STRIDE == 1 && !LAST_ONLY) assert (f_rows == 3'(!s_axis_tready) + busy + m_axis_tvalid);
            // Each word that the core gives is used, and a reset loses none.
            if (i_out_valid && o_out_ready) assert (ends && !is_skipped && !o_rst);
            // A packet's first row, and no other, finds the core as reset left it.
            if (f_ticks) assert (!o_rst && f_is_fresh == f_first_tick && row_in_range);
            // A row that finds the port empty, and the core ready, starts at once.
            if (has_row && !busy && !restart && !i_loading && i_in_ready) assert (starts);

            cover (f_in && f_out && f_ticks);
            cover (f_packets >= 2 && !s_axis_tready && m_axis_tvalid && !m_axis_tready);
            cover (f_out && m_axis_tlast && m_axis_tuser == 0 && m_axis_tdata != 0);
            cover (f_out && m_axis_tlast && m_axis_tuser == 1);
            cover (f_out && m_axis_tuser == 2);
        end
    end
`endif
endmodule

`default_nettype wire
