// One stack of a folded array: which neuron is live, and what this tick will do to the tail.
//
// The stack's neurons come by one at a time, and follow the rules of satlin_stack_neuron. What they
// ask of the tail is held back until the tick is taken.
`default_nettype none

module satlin_folded_stack #(
    parameter int COPIES = 2,
    // The stored bits of a digit.
    parameter int WIDTH = 1
) (
    input  wire               i_clk,
    input  wire               i_rst,
    // Every neuron counts as fed, and a spill reaches the tail at once.
    input  wire               i_loading,
    // The tick ends, and is taken.
    input  wire               i_finishing,
    input  wire               i_take,
    // One of this stack's neurons has its sum. `i_own` and `i_feeders` have a bit for each.
    input  wire               i_store,
    input  wire               i_negative,
    input  wire               i_zero,
    input  wire  [COPIES-1:0] i_own,
    input  wire  [COPIES-1:0] i_feeders,
    input  wire               i_spills,
    input  wire               i_fills,
    input  wire               i_restarts,
    input  wire  [ WIDTH-1:0] i_digit,
    // Both are low unless `i_store` is high.
    output logic              o_carried,
    output logic              o_live,
    // To the ports of a satlin_tail.
    output logic              o_take,
    output logic              o_keep,
    output logic              o_spill,
    output logic [ WIDTH-1:0] o_digit,
    output logic              o_fill
);
    logic [COPIES-1:0] live, next_live;
    logic kept;

    assign o_carried = i_store && !i_negative && (i_loading || |(live & i_feeders));
    assign o_live = o_carried || (i_store && i_restarts && !i_negative && !i_zero);
    assign o_take = i_take || (i_loading && o_spill);
    assign o_keep = kept || i_loading;

    wire afresh = i_rst || i_finishing;
    always_ff @(posedge i_clk) begin
        if (i_take) live <= next_live;
        next_live <= afresh ? 0 : o_live ? next_live | i_own : next_live;
        kept <= !afresh && (kept || o_carried);
        o_fill <= !afresh && (o_fill || (o_carried && i_fills));
        o_spill <= !afresh && ((o_spill && !i_loading) || (o_carried && i_spills));
        if (o_carried && i_spills) o_digit <= i_digit;
    end

`ifdef FORMAL
    // What the one neuron that was carried in this tick asked for, if there was one.
    logic f_carried, f_spills, f_fills;
    logic [WIDTH-1:0] f_digit;
    logic [COPIES-1:0] f_own;
    logic f_started = 0;
    always_ff @(posedge i_clk) begin
        f_started <= 1;
        if (!f_started) assume (i_rst);
        assume (!i_loading && (i_finishing || !i_take));
        if (f_started) assume (!(o_carried && f_carried));
        if (o_carried) {f_carried, f_spills, f_fills, f_digit, f_own} <= {1'b1, i_spills, i_fills, i_digit, i_own};
        if (afresh) {f_carried, f_spills, f_fills, f_own} <= 0;
        if (f_started) begin
            // The tail is asked for just that, however many other neurons came by.
            assert ({o_keep, o_spill, o_fill} == {f_carried, f_spills, f_fills});
            if (o_spill) assert (o_digit == f_digit);
            // That neuron will be live, but none changes until the tick is taken.
            assert ((next_live & f_own) == f_own);
            if (!$past(i_take)) assert ($stable(live));
            cover (o_take && o_spill && o_digit != 0);
            cover (o_take && !o_keep && next_live != 0);
        end
    end
`endif
endmodule

`default_nettype wire
