#include "support/emitted.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

/// A flash that is powered down, and has three words. It prints each write, and the loader's flags.
constexpr const char* flash_bench = R"(module bench;
reg clk = 0, rst = 1, select = 0, sck = 0, mosi = 0, miso = 1, awake = 0;
reg [31:0] heard;
integer bits = 0;
wire next_select, next_sck, next_mosi, busy, write;
wire [31:0] address;
wire [15:0] data;
localparam [47:0] CONTENTS = 48'h8001_1234_fedc;
satlin_flash_loader #(.OFFSET(24'h020000), .WORDS(3)) loader(.i_clk(clk), .i_rst(rst),
    .o_select(next_select), .o_sck(next_sck), .o_mosi(next_mosi), .i_miso(miso), .o_busy(busy),
    .o_write(write), .o_address(address), .o_data(data));
always @(posedge clk) {select, sck, mosi} <= {next_select, next_sck, next_mosi};
always @(posedge clk) if (write === 1) $write("%0d:%h ", address, data);
always @(posedge sck) begin if (bits < 32) heard = {heard, mosi}; bits = bits + 1; end
always @(negedge sck) if (awake && bits >= 32 && heard == 32'h03020000) miso <= #1 CONTENTS[79 - bits];
always @(negedge select) begin if (bits == 8 && heard[7:0] == 8'hab) awake = 1; bits = 0; end
initial begin
    repeat (5000) begin #2 clk = 1; #2 clk = 0; rst = 0; end
    $write("%b%b", busy, select);
end
endmodule
)";

TEST_CASE("the loader wakes the flash, writes its words in order, and then lets go") {
    const auto writes = [](const EmittedFile& loader) {
        const testing::Emitted emitted(std::vector{loader, EmittedFile{"bench.sv", flash_bench}});
        return emitted.icarus(emitted.sources).output;
    };
    EmittedFile loader = library_file("rtl/boards/satlin_flash_loader.sv");
    CHECK(writes(loader) == "0:8001 1:1234 2:fedc 00");
    loader.text.replace(loader.text.find("32'hab"), 6, "32'h00");
    CHECK(writes(loader) == "0:ffff 1:ffff 2:ffff 00");
}

}  // namespace
}  // namespace satlin
