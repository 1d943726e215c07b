// A testbench of your own: it only drives a module, and leaves the checking to smooth_checker.
`ifndef MODULE
`define MODULE my_smooth
`endif

module smooth_test;
    logic i_clk = 0, i_rst = 1, i_in_valid = 0, i_out_ready = 0;
    logic [8:0] i_x = 0;
    wire o_in_ready, o_out_valid;
    wire [9:0] o_y;

    `MODULE u_module (.*);
    smooth_checker u_checker (.o_halted(1'b0), .o_out_of_space(1'b0), .*);

    always @(posedge i_clk) begin
        i_rst <= 0;
        i_out_ready <= 1'($urandom);
        if (!i_in_valid || o_in_ready) {i_in_valid, i_x} <= {1'($urandom), 9'($urandom % 257)};
    end

    initial begin
        repeat (2000) #5 i_clk = !i_clk;
        if (u_checker.checked == 0) $fatal(1, "no word came out");
        $display("%0d words were right", u_checker.checked);
        $finish(0);
    end
endmodule
