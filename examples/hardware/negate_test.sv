// Sends a word to negate_core, a bit in each tick, and prints the answer.
module negate_test;
    localparam int LENGTH = 4;
    localparam logic [LENGTH-1:0] WORD = 4'b0110, EXPECTED = 4'b1010;

    logic i_clk = 0, i_rst = 1;
    int sent = 0, received = 0;
    wire i_in_valid = 1, i_out_ready = 1;
    wire i_V = sent < LENGTH;
    wire i_D = i_V && WORD[LENGTH-1-sent];
    wire o_in_ready, o_out_valid, o_data, o_valid, o_loading, o_halted, o_out_of_space;
    wire i_peek = 0;
    wire [31:0] i_peek_item = 0, i_peek_index = 0;
    wire [31:0] o_peek_data;

    negate_core u_machine (.*);

    // Each symbol of the answer has two bits: 01 is a 0, and 10 is a 1. So its first bit is its value.
    logic [LENGTH-1:0] answer;
    always #5 i_clk = !i_clk;
    always @(posedge i_clk) begin
        i_rst <= 0;
        if (o_in_ready) sent <= sent + 1;
        if (o_out_valid && o_valid) begin
            if (received % 2 == 0) answer <= {answer[LENGTH-2:0], o_data};
            received <= received + 1;
        end else if (o_out_valid && received > 0) begin
            $display("the negative of %b is %b", WORD, answer);
            if (answer !== EXPECTED) $fatal(1, "that is wrong");
            $finish(0);
        end
        if (sent == 1000 || (!i_rst && o_out_of_space)) $fatal(1, "there was no answer");
    end
endmodule
