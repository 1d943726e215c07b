#include "verify/rtl/yosys.hpp"

#include <fmt/format.h>

#include <sstream>

#include "backend/verilog/tool_error.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"
#include "verify/datapath/read_back.hpp"

namespace satlin::checking {
namespace {

/// Replaces each RAM with KEPT of its words. Reading any other gives anything at all, so what holds
/// of the result holds of the whole RAM.
constexpr std::string_view short_ram = R"((* techmap_celltype = "$mem_v2" *)
module short_ram(RD_CLK, RD_EN, RD_ARST, RD_SRST, RD_ADDR, RD_DATA, WR_CLK, WR_EN, WR_ADDR, WR_DATA);
  parameter MEMID = "", SIZE = 0, OFFSET = 0, ABITS = 1, WIDTH = 1, INIT = 0, RD_PORTS = 1, WR_PORTS = 1;
  parameter RD_CLK_ENABLE = 0, RD_CLK_POLARITY = 0, RD_TRANSPARENCY_MASK = 0, RD_COLLISION_X_MASK = 0;
  parameter RD_WIDE_CONTINUATION = 0, RD_CE_OVER_SRST = 0, RD_ARST_VALUE = 0, RD_SRST_VALUE = 0;
  parameter RD_INIT_VALUE = 0, WR_CLK_ENABLE = 0, WR_CLK_POLARITY = 0, WR_PRIORITY_MASK = 0;
  parameter WR_WIDE_CONTINUATION = 0;
  input [RD_PORTS-1:0] RD_CLK, RD_EN, RD_ARST, RD_SRST;
  input [RD_PORTS*ABITS-1:0] RD_ADDR;
  output [RD_PORTS*WIDTH-1:0] RD_DATA;
  input WR_CLK;
  input [WIDTH-1:0] WR_EN, WR_DATA;
  input [ABITS-1:0] WR_ADDR;
  wire _TECHMAP_FAIL_ = OFFSET != 0 || RD_CLK_ENABLE != 0 || WR_PORTS != 1
      || WR_CLK_ENABLE != 1 || WR_CLK_POLARITY != 1;
  wire [1023:0] _TECHMAP_DO_ = "proc";
  (* keep *) wire [31:0] first_word;
  if (!`MOVABLE) assign first_word = 0;
  reg [`KEPT*WIDTH-1:0] kept;
  genvar i;
  for (i = 0; i < `KEPT; i = i + 1)
    always @(posedge WR_CLK)
      if (WR_ADDR == first_word + i) kept[i*WIDTH +: WIDTH] <= WR_DATA & WR_EN | kept[i*WIDTH +: WIDTH] & ~WR_EN;
  for (i = 0; i < RD_PORTS; i = i + 1) begin : port
    wire [ABITS-1:0] address = RD_ADDR[i*ABITS +: ABITS];
    reg [WIDTH-1:0] word;
    integer j;
    always @* begin
      word = 'bx;
      for (j = 0; j < `KEPT; j = j + 1) if (address == first_word + j && address < SIZE) word = kept[j*WIDTH +: WIDTH];
    end
    assign RD_DATA[i*WIDTH +: WIDTH] = word;
  end
endmodule
)";

/// Bits selected from outside a vector are undefined. Yosys's own map would choose them.
constexpr std::string_view strict_select = R"((* techmap_celltype = "$shiftx" *)
module strict_select(A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;
  wire [Y_WIDTH-1:0] bits, is_inside;
  \$shift #(.A_SIGNED(0), .B_SIGNED(B_SIGNED), .A_WIDTH(A_WIDTH), .B_WIDTH(B_WIDTH), .Y_WIDTH(Y_WIDTH))
    value(.A(A), .B(B), .Y(bits)), mask(.A({A_WIDTH{1'b1}}), .B(B), .Y(is_inside));
  genvar i;
  for (i = 0; i < Y_WIDTH; i = i + 1) assign Y[i] = is_inside[i] ? bits[i] : 1'bx;
endmodule
)";

/// A tool's first error, with its place in front, or else the last line that it printed.
std::string complaint(const std::string& output) {
    const std::optional<verilog::ToolError> error = verilog::first_error(output);
    if (!error) {
        const std::string_view last = split(trimmed(output), '\n').back();
        return last.empty() ? "it gave no reason" : in_quotes(last);
    }
    if (error->where.file.empty()) return error->cause;
    return fmt::format("{}:{}: {}", std::filesystem::path(error->where.file).filename().string(),
                       error->where.line, error->cause);
}

[[noreturn]] void explain_yosys(const ProcessResult& yosys) {
    constexpr int killed = 128;
    if (yosys.status > killed) {
        throw LimitError("Yosys was ended by signal {}, as happens when memory runs out",
                         yosys.status - killed);
    }
    const std::string cause = complaint(yosys.output);
    const auto says = [&](std::string_view text) { return cause.find(text) != std::string::npos; };
    if (says("satlin_miter") || says("Assertion failed")) {
        throw InputError(
            "the RTL lacks an instance, a wire or a width that satlin emits, so it was renamed or "
            "emitted with other options ({})",
            cause);
    }
    throw InputError("Yosys cannot read the RTL: {}", cause);
}

std::string as_wires(const std::vector<std::string>& names) {
    return fmt::format("w:{}", fmt::join(names, " w:"));
}

}  // namespace

Provers::Provers(std::span<const EmittedFile> files, const CheckLimits& limits) : limits_(limits) {
    write_files(file("rtl"), files);
    write_file(file("ram.v"), short_ram);
    write_file(file("select.v"), strict_select);
}

std::set<std::string> Provers::elaborate(const std::string& top, const std::string& array) const {
    // Initial values are dropped, since the power-on state is arbitrary.
    // A module with its parameters set has another type, and would not be the one that is proved.
    const std::string holds_array =
        top == array ? "" : fmt::format("select -assert-count 1 {}/u_array t:{} %i\n", top, array);
    yosys("design", fmt::format(R"(read_verilog -sv rtl/{0}.sv
hierarchy -check -libdir rtl -top {0}
{1}proc -norom
delete t:$print
setattr -mod -unset top
setattr -unset init
write_rtlil design.il
flatten
hierarchy -top {0}
check -assert
opt_clean
memory_collect
write_json design.json
)",
                                top, holds_array));
    std::set<std::string> read;
    std::istringstream words(read_text_file(file("design.d")));
    for (std::string word; words >> word;) {
        if (word.starts_with("rtl/")) read.insert(std::filesystem::path(word).filename());
    }
    return read;
}

void Provers::yosys(const std::string& name, const std::string& script) const {
    write_file(file(name + ".ys"), script);
    const ProcessResult result = run_process(
        tools::yosys,
        {"-q", "-e", "Resizing cell port satlin_miter|implicitly declared|drivers|no driver|loop",
         "-E", name + ".d", name + ".ys"},
        {folder_.path(), limits_.time_left()});
    if (result.timed_out) throw Gap("the time is up");
    if (result.status != 0) explain_yosys(result);
}

// Undefined values become free inputs before anything is optimised, so that Yosys cannot choose
// them.
std::string Provers::wrap(const std::string& name, std::uint64_t words,
                          const std::vector<std::string>& outputs,
                          const std::vector<std::string>& inputs) {
    return fmt::format(R"(memory_collect
techmap -D KEPT={1} -D MOVABLE={2:d} -map ram.v t:$mem_v2 r:WR_PORTS=1 %i
techmap -map select.v t:$shiftx
{3}expose {4}
read_verilog -sv {0}.v
hierarchy -check -top satlin_miter
proc -norom
flatten
memory_map
opt_expr -keepdc
opt_clean
setundef -undriven -anyseq
)",
                       name, words, !inputs.empty(),
                       inputs.empty() ? "" : fmt::format("expose -input {}\n", as_wires(inputs)),
                       as_wires(outputs));
}

// The graph has no clock, so every flip-flop must be on the rising edge of the miter's.
std::string Provers::to_gates() {
    return R"(opt -keepdc -nodffe -nosdff -fast
check -assert
techmap
dffunmap
select -assert-none t:$_DFF_* w:clock %a %co1:+$_DFF_P_[C] %d
aigmap
)";
}

Verdict Provers::solve(const std::string& name, std::string_view engine) const {
    if (limits_.keep) limits_.keep(name + ".aig", read_bytes(file(name + ".aig")));
    const ProcessResult abc =
        run_process(tools::abc, {"-s", "-c", fmt::format("read {}.aig; strash; {}", name, engine)},
                    {folder_.path(), limits_.time_left()});
    const auto says = [&](std::string_view text) {
        return abc.output.find(text) != std::string::npos;
    };
    if (abc.timed_out) throw Gap("the time is up");
    if (says("Disproved = 1.") || says("was asserted in frame")) return Verdict::refuted;
    if (says("All = 1. Proved = 1.") || says("Networks are equivalent")) return Verdict::proved;
    if (says("No output asserted") || says("UNDECIDED")) return Verdict::unknown;
    throw LimitError("ABC ended with status {} and no verdict: {}", abc.status,
                     complaint(abc.output));
}

}  // namespace satlin::checking
