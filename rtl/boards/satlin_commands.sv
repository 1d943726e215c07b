// Carries out the link's commands, and gives the array its inputs and ticks from the link or the pins.
`default_nettype none

module satlin_commands #(
    parameter int INPUT_BITS = 1,
    // The pins ask for a tick in every clock, so none that they miss counts.
    parameter bit FREE_RUNNING = 0,
    parameter bit FOLDED = 0,
    parameter logic [31:0] NET_NAME = 1
) (
    input  wire                   i_clk,
    // Resets the array, and gives it to the pins.
    input  wire                   i_rst,
    // satlin_link's side. The command is there for at least a cycle before i_execute.
    input  wire                   i_execute,
    input  wire                   i_answering,
    input  wire  [           3:0] i_command,
    input  wire  [          31:0] i_data,
    output logic                  o_wait,
    output logic [           5:0] o_flags,
    input  wire  [           4:0] i_bit,
    output logic                  o_bit,
    // What `read` and `shape` answer for i_data and i_bit, a few cycles after they change.
    input  wire                   i_state_bit,
    input  wire                   i_shape_bit,
    // The pins' side: high for a cycle to ask for a tick with these inputs, or to say that one was lost.
    input  wire                   i_pin_tick,
    input  wire  [INPUT_BITS-1:0] i_pin_inputs,
    input  wire                   i_pin_lost,
    // High for a cycle to reset the array, if the pins have it.
    input  wire                   i_pin_reset,
    // The pins' last tick is not over.
    output logic                  o_pin_busy,
    output logic                  o_missed,
    // The array's side.
    output logic                  o_reset,
    output logic                  o_tick,
    output logic [INPUT_BITS-1:0] o_inputs,
    input  wire                   i_ready,
    input  wire                   i_busy,
    input  wire                   i_halted,
    input  wire                   i_out_of_space,
    input  wire  [          31:0] i_outputs,
    output logic                  o_peek,
    output logic                  o_write,
    output logic [          31:0] o_write_address
);
    localparam logic [3:0] NAME = 0, SHAPE = 1, RESET = 2, RELEASE = 3, RUN = 4, POLL = 5;
    localparam logic [3:0] INPUT = 6, STEP = 7, READ = 8, SEEK = 9, STORE = 10, RENAME = 11;
    localparam int COUNT_BITS = 24;
    localparam int WORD_BITS = (INPUT_BITS + 31) / 32 * 32;

    logic linked, runs, steps, shifts;
    wire obeys = i_execute && linked && !i_rst;
    wire resets = i_execute && (i_command == RESET || i_command == RELEASE);
    always_ff @(posedge i_clk) begin
        linked <= !i_rst && (resets ? i_command == RESET : linked);
        o_reset <= i_rst || resets || (i_pin_reset && !linked);
        runs <= obeys && (i_command == RUN || i_command == STEP);
        steps <= obeys && i_command == STEP;
        shifts <= obeys && (i_command == INPUT || i_command == STEP);
        o_peek <= linked && i_answering && i_command == READ;
    end

    // The ticks to go, less 1, so that its sign says when to stop.
    logic [COUNT_BITS:0] remaining;
    wire counting = !remaining[COUNT_BITS];
    always_ff @(posedge i_clk) begin
        if (runs || (counting && i_ready)) begin
            remaining <= steps ? 0 : runs ? {1'b0, i_data[COUNT_BITS-1:0]} : remaining - 1'b1;
        end
        if (o_reset) remaining[COUNT_BITS] <= 1'b1;
    end

    logic pending;
    logic [WORD_BITS-1:0] words;
    wire stopped = i_halted || i_out_of_space;
    wire asked = i_pin_tick && !linked;
    wire free = !pending || i_ready;
    assign o_tick = counting || pending;
    assign o_inputs = words[INPUT_BITS-1:0];
    assign o_pin_busy = (pending && !stopped) || i_busy;
    always_ff @(posedge i_clk) begin
        pending <= !o_reset && (asked || !free);
        if (shifts) words <= WORD_BITS'({i_data, words} >> 32);
        else if (asked && free) words[INPUT_BITS-1:0] <= i_pin_inputs;
        o_missed <= !o_reset && (o_missed || (i_pin_lost && !linked)
                                 || (asked && !free && !stopped && !FREE_RUNNING));
    end

    logic [31:0] name = NET_NAME;
    always_ff @(posedge i_clk) begin
        o_write <= FOLDED && obeys && i_command == STORE;
        if (obeys && i_command == SEEK) o_write_address <= i_data;
        else if (o_write) o_write_address <= o_write_address + 1'b1;
        if (FOLDED && obeys && i_command == RENAME) name <= i_data;
    end

    logic busy, name_bit, remaining_bit, output_bit;
    wire refused = i_command > (FOLDED ? RENAME : READ);
    wire [31:0] remaining_word = 32'(remaining);
    assign o_flags = {refused, o_missed, linked, i_out_of_space, i_halted, busy};
    always_ff @(posedge i_clk) begin
        busy <= (o_tick && !stopped) || i_busy;
        o_wait <= linked && busy && i_command == STEP;
        name_bit <= name[i_bit];
        remaining_bit <= remaining_word[i_bit];
        output_bit <= i_outputs[i_bit];
        case (i_command)
            NAME: o_bit <= name_bit;
            SHAPE: o_bit <= i_shape_bit;
            POLL: o_bit <= remaining_bit;
            STEP: o_bit <= output_bit;
            default: o_bit <= i_state_bit;
        endcase
    end

`ifdef FORMAL
    logic [1:0] f_age = 0;
    // The ticks that the link has asked for and not had.
    logic [3:0] f_owed;
    logic [2:0] f_recent;
    wire f_tried = o_tick && i_ready;
    always_ff @(posedge i_clk) begin
        if (f_age != 3) f_age <= f_age + 1'b1;
        if (f_age != 3) assume (i_rst);
        // Requests are far apart and hold still. Short runs keep the proof short.
        f_recent <= {f_recent[1:0], i_execute};
        if (f_recent != 0) assume (!i_execute && $stable(i_command) && $stable(i_data));
        assume (i_data[COUNT_BITS-1:0] < 7);
        f_owed <= o_reset ? 0 : steps ? 1 : runs ? i_data[3:0] + 1'b1 : f_owed - (f_tried && linked);
        if (f_age == 3 && !o_reset) begin
            // While the link has the array, it ticks exactly as often as asked, whatever the pins do.
            if (linked) assert (o_tick == (f_owed != 0));
            // `poll` tells how many ticks were not tried.
            if (linked && f_owed != 0) assert (remaining == f_owed - 1);
            // The pins' tick waits, with its inputs, until the array is ready.
            if ($past(pending && !i_ready && !o_reset)) assert (o_tick && $stable(o_inputs));
            // One that comes meanwhile is reported.
            if ($past(asked && pending && !i_ready && !stopped && !o_reset)) assert (o_missed);
            cover (linked && f_owed == 5 && f_tried);
            cover (o_missed && pending);
        end
    end
`endif
endmodule

`default_nettype wire
