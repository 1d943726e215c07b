#include "verify/module/bench.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ir/input_grid.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"

namespace satlin::checking {
namespace {

using verilog::UserModule;

/// Undefined values become free inputs before anything is optimised, so that Yosys cannot choose
/// them. The module's own assumptions are dropped, since they could hide a fault.
constexpr std::string_view read_module = R"(hierarchy -check -top {0}
proc -norom
delete t:$print
setattr -unset keep_hierarchy
setattr -mod -unset keep_hierarchy
flatten
hierarchy -top {0}
chformal -remove
opt_expr -keepdc
opt_clean
check
memory_collect
write_json module.json
rename -top satlin_module
write_rtlil module.il
)";

constexpr std::string_view join_checker = R"(read_verilog -sv checker.sv
chparam -set DEPTH {depth} satlin_own_checker
hierarchy -check -top satlin_own_checker
proc -norom
flatten
hierarchy -top satlin_own_checker
expose w:fault w:owed w:taken w:expected w:actual w:array_halted w:array_out_of_space
read_rtlil module.il
read_verilog -sv bench.sv
hierarchy -check -top satlin_bench
proc -norom
flatten
hierarchy -top satlin_bench
opt_clean
memory_collect
memory_map
async2sync
opt_expr -keepdc
opt_clean
setundef -undriven -anyseq
opt -keepdc -nodffe -nosdff -fast
techmap -map arithmetic.v t:$mul
opt_expr -keepdc -fine
opt_clean
dffunmap
techmap -map arithmetic.v -map +/techmap.v
aigmap
write_aiger -zinit -ascii -map bench.map bench.aag
delete -port o:* o:wrong %d
write_aiger -zinit -symbols bench.aig
delete -port o:wrong
expose w:late
write_aiger -zinit -symbols late.aig
)";

/// Yosys's own multipliers differ in shape from one instance to the next, and SAT cannot show that
/// two such are equal. These are the same gates wherever the product is the same.
constexpr std::string_view plain_arithmetic = R"((* techmap_celltype = "$mul" *)
module shift_and_add(A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  parameter [A_WIDTH-1:0] _TECHMAP_CONSTMSK_A_ = 0, _TECHMAP_CONSTVAL_A_ = 0;
  parameter [B_WIDTH-1:0] _TECHMAP_CONSTMSK_B_ = 0, _TECHMAP_CONSTVAL_B_ = 0;
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;
  localparam SWAPS = &_TECHMAP_CONSTMSK_A_;
  localparam [Y_WIDTH-1:0] ZEROS =
    SWAPS ? _TECHMAP_CONSTMSK_A_ & ~_TECHMAP_CONSTVAL_A_ : _TECHMAP_CONSTMSK_B_ & ~_TECHMAP_CONSTVAL_B_;
  wire [Y_WIDTH-1:0] a = {{Y_WIDTH{A_SIGNED && A[A_WIDTH-1]}}, A};
  wire [Y_WIDTH-1:0] b = {{Y_WIDTH{B_SIGNED && B[B_WIDTH-1]}}, B};
  wire [Y_WIDTH-1:0] number = SWAPS ? b : a, factor = SWAPS ? a : b;
  wire [(Y_WIDTH+1)*Y_WIDTH-1:0] sums;
  assign sums[0+:Y_WIDTH] = 0;
  genvar i;
  for (i = 0; i < Y_WIDTH; i = i + 1)
    if (ZEROS[i]) assign sums[(i+1)*Y_WIDTH+:Y_WIDTH] = sums[i*Y_WIDTH+:Y_WIDTH];
    else assign sums[(i+1)*Y_WIDTH+:Y_WIDTH] = sums[i*Y_WIDTH+:Y_WIDTH] + (factor[i] ? number << i : 0);
  assign Y = sums[Y_WIDTH*Y_WIDTH+:Y_WIDTH];
endmodule
(* techmap_celltype = "$lcu" *)
module ripple(P, G, CI, CO);
  parameter WIDTH = 1;
  input [WIDTH-1:0] P, G;
  input CI;
  output [WIDTH-1:0] CO;
  wire [WIDTH-1:0] carries = {CO, CI};
  assign CO = G | P & carries;
endmodule
)";

/// A word that is offered stays until it is taken, which a module may rely on.
constexpr std::string_view bench_frame = R"(module satlin_bench(
  input i_clk, steady, offers, accepts, input [9:0] resets, input [{in}-1:0] any_row,
  input [{wait}-1:0] not_limit, output wrong, late{outputs});
reg started = 0, holds;
reg [{in}-1:0] held_row;
reg [$clog2({depth}):0] words_inside;
wire [{in}-1:0] new_row;
{rows}assign new_row[{in}-1] = 0;
wire i_rst = !started || !steady && resets == 10'h2aa;
wire drains = &resets && words_inside != 0;
wire i_in_valid = !i_rst && (holds || (steady || offers && !drains) && words_inside < {depth});
wire i_out_ready = steady || accepts;
wire [{in}-1:0] row = holds ? held_row : new_row;
wire o_in_ready, o_out_valid, o_halted, o_out_of_space, owed, taken, array_halted, array_out_of_space;
wire [{out}-1:0] word, expected, actual;
wire [2:0] fault;
always @(posedge i_clk) begin
  started <= 1;
  holds <= i_in_valid && !o_in_ready;
  held_row <= row;
  words_inside <= i_rst ? 0 : words_inside + (i_in_valid && o_in_ready) - (o_out_valid && i_out_ready);
end
satlin_module theirs({pins}{optional_pins});
{missing}satlin_own_checker ours({pins}, .o_halted, .o_out_of_space,
  .fault, .owed, .taken, .expected, .actual, .array_halted, .array_out_of_space);
wire stopped = array_halted || array_out_of_space;
assign wrong = fault != 0;
reg [{wait}-1:0] waited;
wire waits = !i_rst && i_out_ready && !o_out_valid && (words_inside != 0 || i_in_valid) && (owed || !stopped);
assign late = waits && waited == ~not_limit;
always @(posedge i_clk) waited <= i_rst || o_out_valid || late || &not_limit ? 0 : waited + waits;
{shown}endmodule
)";

std::string bench_text(const Datapath& datapath, const verilog::OptionalPorts& optional) {
    const verilog::SignalPorts signals(datapath);
    std::string pins = ".i_clk, .i_rst, .i_in_valid, .o_in_ready, .o_out_valid, .i_out_ready";
    std::string rows, optional_pins, missing, outputs, shown;
    for (std::size_t i = 0; i < signals.inputs.size(); ++i) {
        const verilog::SignalPort& port = signals.inputs[i];
        const auto [first, last] = input_grid(datapath.net().inputs[i], datapath.plan->input_range);
        // A code that is too high mostly comes into range once it is halved.
        rows += fmt::format(R"(wire [{3}-1:0] code_{4} = {0} > {2} ? {0} >> 1 : {0};
assign {5} = code_{4} < {1} ? {1} : code_{4} > {2} ? {2} : code_{4};
)",
                            port.in("any_row"), verilog::constant(first, port.width),
                            verilog::constant(last, port.width), port.width, i, port.in("new_row"));
        pins += fmt::format(",\n  .{}({})", port.name, port.in("row"));
    }
    for (const verilog::SignalPort& port : signals.outputs)
        pins += fmt::format(",\n  .{}({})", port.name, port.in("word"));
    for (const verilog::ModulePort& port : optional.idle_inputs)
        optional_pins += fmt::format(", .{}({}'d0)", port.name, port.width);
    for (const auto& [flag, is_there] : {std::pair("o_halted", optional.has_halted),
                                         {"o_out_of_space", optional.has_out_of_space}}) {
        if (is_there) optional_pins += fmt::format(", .{}", flag);
        if (!is_there) missing += fmt::format("assign {} = 0;\n", flag);
    }
    // Yosys leaves constant bits out of a graph's map, so these follow an input in the first clock.
    const auto show = [&](std::string_view wire, Bits width) {
        outputs += fmt::format(",\n  output [{}:0] shown_{}", width - 1, wire);
        shown +=
            fmt::format("assign shown_{0} = started ? {0} : {{{1}{{offers}}}};\n", wire, width);
    };
    for (const char* flag : {"i_rst", "i_in_valid", "o_in_ready", "o_out_valid", "i_out_ready",
                             "o_halted", "o_out_of_space", "owed", "taken", "stopped"})
        show(flag, 1);
    show("fault", 3);
    // Each word has a spare bit on top, since a net may have no inputs or no outputs.
    const Bits in = signals.input_bits + 1, out = signals.output_bits + 1;
    show("row", in);
    for (const char* word : {"expected", "actual"}) show(word, out);
    using fmt::arg;
    return fmt::format(bench_frame, arg("in", in), arg("out", out), arg("depth", most_words_inside),
                       arg("wait", wait_limit_bits), arg("outputs", outputs), arg("rows", rows),
                       arg("pins", pins), arg("optional_pins", optional_pins),
                       arg("missing", missing), arg("shown", shown));
}

/// Yosys takes a file's name for a pattern, so that x[1].sv would be x1.sv.
std::string as_glob(std::string_view path) {
    std::string pattern;
    for (const char c : path) {
        if (std::string_view("*?[\\").find(c) != std::string_view::npos) pattern += '\\';
        pattern += c;
    }
    return pattern;
}

/// The graphs have no clock, so every register and RAM must be on the rising edge of i_clk.
void require_one_clock(const UserModule& module, const nlohmann::json& netlist) {
    const nlohmann::json& clock = netlist.at("ports").at("i_clk").at("bits").at(0);
    for (const nlohmann::json& cell : netlist.at("cells")) {
        const std::string type = cell.at("type");
        const nlohmann::json& pins = cell.at("connections");
        const auto refuse = [&](const std::string& cause) {
            throw InputError("{}: {}",
                             to_string(module.place_cited(cell.at("attributes").value("src", ""))),
                             cause);
        };
        if (!type.starts_with('$'))
            refuse(fmt::format("'{}' is a black box, so it cannot be checked", type));
        if (type.find("latch") != std::string::npos)
            refuse(
                "this makes a latch, and a proof needs every register on the rising edge of i_clk");
        for (const std::string pin : {"CLK", "WR_CLK"}) {
            if (!pins.contains(pin)) continue;
            const std::string edges = cell.at("parameters").at(pin + "_POLARITY");
            for (std::size_t i = 0; i < pins[pin].size(); ++i) {
                if (pins[pin][i] != clock || edges.at(edges.size() - 1 - i) != '1')
                    refuse(
                        "a proof needs every register on the rising edge of i_clk, and this one is "
                        "not");
            }
        }
    }
}

}  // namespace

bool write_bench(const Datapath& datapath, const UserModule& module,
                 const std::filesystem::path& folder, const CheckLimits& limits) {
    const auto run_yosys = [&](const std::string& script, const std::vector<std::string>& files) {
        report_progress("turning the module into gates with Yosys");
        write_file(folder / "script.ys", script);
        std::vector<std::string> arguments{
            "-q", "-e",       "logic loop|conflicting drivers", "-f", "verilog -sv -noblackbox",
            "-s", "script.ys"};
        for (const std::string& file : files) arguments.push_back(as_glob(file));
        const ProcessResult yosys =
            run_process(tools::yosys, arguments, {folder, limits.time_left()});
        if (!yosys.timed_out && yosys.status != 0) throw module.explain("Yosys", yosys.output);
        return !yosys.timed_out;
    };
    if (!run_yosys(fmt::format(read_module, module.top()), module.paths())) return false;

    const nlohmann::json design = nlohmann::json::parse(read_bytes(folder / "module.json"));
    const nlohmann::json& netlist = design.at("modules").at(module.top());
    std::vector<verilog::ModulePort> ports;
    for (const auto& port : netlist.at("ports").items()) {
        ports.push_back({port.key(), port.value().at("direction"),
                         static_cast<Bits>(port.value().at("bits").size())});
    }
    const verilog::OptionalPorts optional = module.match_ports(ports, datapath);
    require_one_clock(module, netlist);

    write_file(folder / "checker.sv",
               verilog::checker_modules(ParallelArray(datapath), "satlin_own"));
    write_file(folder / "bench.sv", bench_text(datapath, optional));
    write_file(folder / "arithmetic.v", plain_arithmetic);
    return run_yosys(fmt::format(join_checker, fmt::arg("depth", most_words_inside)), {});
}

}  // namespace satlin::checking
