// Sends a word to the core of a deterministic machine that was emitted with --lines, and prints the
// answer. Compile it with -DCORE=NAME_core, and with -DFOLDED if you gave --lanes. Run it with the word's
// bits, as in +word=0110.
module machine_test;
    logic clk = 0, rst = 1, D = 0, V = 0;
    wire in_ready, out_valid, data, valid, out_of_space;

    `CORE u_machine (
        .i_clk(clk), .i_rst(rst), .o_loading(), .o_halted(), .o_out_of_space(out_of_space),
        .i_in_valid(1'b1), .o_in_ready(in_ready), .i_D(D), .i_V(V),
        .o_out_valid(out_valid), .i_out_ready(1'b1), .o_data(data), .o_valid(valid),
`ifdef FOLDED
        .o_busy(), .i_write(1'b0), .i_write_address(32'd0), .i_write_data(16'd0),
`endif
        .i_peek(1'b0), .i_peek_item(32'd0), .i_peek_index(32'd0), .o_peek_data()
    );

    always #5 clk = !clk;

    string word, answer = "";
    int patience = 100_000, clocks = 0, ticks = 0;
    initial begin
        if (!$value$plusargs("word=%s", word)) $fatal(1, "give the word's bits, as in +word=0110");
        for (int i = 0; i < word.len(); i++)
            if (word[i] != "0" && word[i] != "1") $fatal(1, "write the word in the codes that satlin emit printed");
        if ($value$plusargs("clocks=%d", patience)) $display("waiting up to %0d clocks", patience);
    end

    // The core takes a tick, with one bit of the word, in each clock in which it is ready.
    always @(posedge clk) begin
        if (!rst && in_ready) ticks = ticks + 1;
        rst <= 0;
        V <= ticks < word.len();
        D <= ticks < word.len() && word[ticks] == "1";

        if (out_valid && valid) begin
            answer = $sformatf("%s%b", answer, data);
        end else if (out_valid && answer != "") begin
            $display("the answer to %s is %s", word, answer);
            $finish(0);
        end
        if (!rst && ^{in_ready, out_valid && valid} === 1'bx)
            $fatal(1, "an input is not driven: a nondeterministic machine also needs i_guess");
        if (!rst && out_of_space) $fatal(1, "the tape is full: emit the core with more --cells");
        clocks = clocks + 1;
        if (clocks == patience) $fatal(1, "the answer is empty, or needs more than +clocks=%0d", patience);
    end
endmodule
