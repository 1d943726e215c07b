// Steps through a folded array's rows: the loading program once after reset, and then the tick's
// program once for each tick. Each ends in a row that says so, and the second follows the first.
`default_nettype none

module satlin_folded_control #(
    parameter int ROW_BITS = 3
) (
    input  wire                 i_clk,
    input  wire                 i_rst,
    // A tick starts in a cycle in which both of these are high.
    input  wire                 i_tick,
    output logic                o_ready,
    // The array is halted, or is being read or written.
    input  wire                 i_hold,
    output logic                o_busy,
    output logic                o_loading,
    // The row that is read in this cycle, and whether the one read in the last is to be obeyed.
    output logic [ROW_BITS-1:0] o_address,
    output logic                o_obey,
    input  wire                 i_last_row,
    // The cycle after the last row. If there is room, the new state then replaces the old.
    output logic                o_finishing,
    input  wire                 i_no_room,
    output logic                o_take,
    output logic                o_out_of_space
);
    logic running;
    // Where the tick's program begins.
    logic [ROW_BITS-1:0] first;
    wire ends = o_obey && i_last_row;

    assign o_busy = running || o_finishing;
    assign o_ready = !o_busy && !i_hold && !o_out_of_space;
    assign o_take = o_finishing && !i_no_room;

    always_ff @(posedge i_clk) begin
        running <= i_rst || (running ? !ends : i_tick && o_ready);
        o_obey <= !i_rst && running && !ends;
        o_finishing <= !i_rst && ends;
        o_loading <= i_rst || (o_loading && !o_finishing);
        o_out_of_space <= !i_rst && (o_out_of_space || (o_finishing && i_no_room));

        if (o_loading && running) first <= o_address;
        o_address <= i_rst ? 0 : running ? o_address + 1'b1 : first;
    end

`ifdef FORMAL
    // Any two programs, by their last rows.
    (* anyconst *) logic [ROW_BITS-1:0] f_load_end, f_tick_end;
    logic [ROW_BITS-1:0] f_row, f_wanted;
    logic f_started = 0;
    logic f_owed;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        f_row <= o_address;
        if (!f_started) assume (i_rst);
        assume (f_load_end < f_tick_end);
        assume (i_last_row == (f_row == f_load_end || f_row == f_tick_end));
        f_wanted <= i_rst ? 0 : i_tick && o_ready ? f_load_end + 1'b1 : f_wanted + o_obey;
        f_owed <= i_rst || (i_tick && o_ready) || (f_owed && !o_finishing);
        if (f_started) begin
            // Each program's rows are obeyed once each, in order, from its first.
            if (o_obey) assert (f_row == f_wanted);
            // The state changes only after the whole of the right program.
            if (o_finishing) assert (f_wanted == ROW_BITS'((o_loading ? f_load_end : f_tick_end) + 1));
            // The array is busy from a reset or a tick until it finishes, and at no other time.
            assert (o_busy == f_owed);
            cover (o_take && !o_loading && f_load_end > 1);
            cover (o_out_of_space);
        end
    end
`endif
endmodule

`default_nettype wire
