// Compares a module's word port with a parallel array that ticks whenever the module takes a word.
//
// The array's words wait in a queue, so the module may have any latency. As the array answers a
// clock after its tick, the module's side is delayed to match: `o_fault` is about the last cycle.
`default_nettype none

module satlin_scoreboard #(
    parameter int BITS = 1,
    // The most words that may be inside the module: a power of two, from 2.
    parameter int DEPTH = 4
) (
    input  wire             i_clk,
    input  wire             i_rst,
    // The module's side.
    input  wire             i_out_valid,
    input  wire             i_out_ready,
    input  wire  [BITS-1:0] i_word,
    input  wire             i_halted,
    input  wire             i_out_of_space,
    // The array's side.
    input  wire             i_tried,
    input  wire  [BITS-1:0] i_array_word,
    input  wire             i_array_halted,
    input  wire             i_array_out_of_space,
    // 0 for none, or the number of a rule below.
    output logic [     2:0] o_fault,
    // A word was owed; it was this; the module showed this; it was taken.
    output logic            o_owed,
    output logic [BITS-1:0] o_expected,
    output logic [BITS-1:0] o_actual,
    output logic            o_taken
);
    localparam int PLACE_BITS = $clog2(DEPTH);

    logic started = 0;
    logic tried, valid, ready, waited, halted, out_of_space, has_ticked;
    logic [BITS-1:0] queue[DEPTH];
    logic [PLACE_BITS:0] head, tail;

    wire arrives = tried && !i_array_out_of_space;
    wire is_empty = head == tail;
    assign o_owed = !is_empty || arrives;
    assign o_expected = is_empty ? i_array_word : queue[head[PLACE_BITS-1:0]];
    assign o_taken = valid && ready;

    always_ff @(posedge i_clk) begin
        if (i_rst) started <= 1;
        {ready, o_actual} <= {i_out_ready, i_word};
        if (arrives) queue[tail[PLACE_BITS-1:0]] <= i_array_word;
        if (i_rst) begin
            {tried, valid, waited, halted, out_of_space, has_ticked, head, tail} <= 0;
        end else begin
            {tried, valid, halted, out_of_space} <= {i_tried, i_out_valid, i_halted, i_out_of_space};
            waited <= valid && !ready;
            if (tried) has_ticked <= 1;
            if (arrives) tail <= tail + 1'b1;
            if (o_taken) head <= head + 1'b1;
        end
    end

    always @* begin
        if (!started) o_fault = 0;
        // 1: Each word that is offered is owed. 2: It is the array's. 3: It stays until it is taken.
        else if (valid && !o_owed) o_fault = 1;
        else if (valid && o_actual !== o_expected) o_fault = 2;
        else if (waited && !valid) o_fault = 3;
        // 4: The module halts no sooner than the array, 5: and no later than its last word has gone.
        else if (halted && !i_array_halted) o_fault = 4;
        else if (!halted && i_array_halted && has_ticked && !o_owed) o_fault = 5;
        // 6: It is out of space only if the array is.
        else if (out_of_space && !i_array_out_of_space) o_fault = 6;
        // 7: The queue has room.
        else if (arrives && tail == {!head[PLACE_BITS], head[PLACE_BITS-1:0]}) o_fault = 7;
        else o_fault = 0;
    end
endmodule

`default_nettype wire
