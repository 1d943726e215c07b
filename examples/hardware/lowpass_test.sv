// Sends a step to lowpass_axis as one packet, and prints the response.
module lowpass_test;
    // The steps that `emit` prints for x and y.
    localparam real X_STEP = 2.0 ** -15, Y_STEP = 2.0 ** -16;

    logic aclk = 0, aresetn = 0;
    int sent = 0;
    real y;
    logic s_axis_tvalid = 0;
    wire s_axis_tlast = sent == 15;
    wire signed [15:0] s_axis_tdata = 16'($rtoi(0.5 / X_STEP));
    wire s_axis_tready, m_axis_tvalid, m_axis_tlast;
    wire m_axis_tready = 1;
    wire [31:0] m_axis_tdata;
    wire [1:0] m_axis_tuser;

    lowpass_axis u_filter (.*);

    always #5 aclk = !aclk;
    always @(posedge aclk) begin
        aresetn <= 1;
        s_axis_tvalid <= aresetn && sent + int'(s_axis_tvalid && s_axis_tready) < 16;
        if (s_axis_tvalid && s_axis_tready) sent <= sent + 1;
        if (m_axis_tvalid) begin
            if (m_axis_tuser[0]) $fatal(1, "the filter refused a sample");
            y = $itor($signed(m_axis_tdata)) * Y_STEP;
            $display("%f", y);
            if (m_axis_tlast && (y < 0.499 || y > 0.501)) $fatal(1, "the response does not settle at 0.5");
            if (m_axis_tlast) $finish(0);
        end
    end
endmodule
