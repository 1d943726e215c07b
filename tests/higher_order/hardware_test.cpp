// Higher-order nets in simulated RTL and on emulated boards.

#include "backend/engine/datapath.hpp"
#include "backend/verilog/core.hpp"
#include "backend/verilog/verilog.hpp"
#include "satlin/check/rtl.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/sim/rtl_engine.hpp"
#include "support/command.hpp"
#include "support/emitted.hpp"
#include "support/engines.hpp"
#include "support/files.hpp"
#include "support/random_graph.hpp"
#include "support/random_net.hpp"

using namespace satlin;
using namespace satlin::testing;

namespace {

const std::string counts_down_to_zero =
    "satlin 1\nx' = sat(x - 1/4)\ny' = sat(1/8/x)\ninit x = 1/2\n";

}  // namespace

TEST_CASE("higher-order arrays are lint-clean and equal their Datapaths") {
    const Bits bits = GENERATE(9, 300);
    std::mt19937_64 random(bits);
    Net net;
    do {
        net = random_higher_order_net(random, {.lets = 9, .neurons = 8, .input_bits = 2});
    } while (DatapathEngine(lower(truncating_plan(net, bits))).run(40) != Status::running);
    CAPTURE(write_net_text(net), bits);
    const Datapath datapath = lower(truncating_plan(net, bits));
    CHECK(Emitted(emit_verilog(datapath, "array")).lint().empty());
    DatapathEngine reference(datapath);
    require_same_run(*make_verilator_engine(datapath, {.optimise = false}), reference, net, 40,
                     random);
    CHECK(reference.ticks() > 5);
}

TEST_CASE("a higher-order core passes its testbench in Icarus") {
    const Emitted emitted(
        emit_core(lower(make_plan(read_net_text(counts_down_to_zero, "f"))), "net", {}));
    CHECK_THAT(emitted.icarus(emitted.sources).output, Catch::Contains("PASS"));
    CHECK(run_checked({"iverilog", "iverilog"}, {"-g2012", "satlin_divider.sv"}, {emitted.path()})
              .empty());
}

TEST_CASE("higher-order RTL is proved equal to its Datapath, and a planted fault is caught") {
    const Net net = read_net_text(
        "satlin 1\ninput u\nx' = sat(and(x - u, 3/4)*u + (u - 1/2)/x)\ninit x = 1", "f");
    const Datapath datapath = lower(make_plan(net, {.cells = 2, .error = 0}));
    std::vector<EmittedFile> files = emit_verilog(datapath, "array");
    CHECK(check_rtl(datapath, "array", files).verdict == Verdict::proved);
    std::string& divider = std::ranges::find(files, "satlin_divider.sv", &EmittedFile::name)->text;
    const std::string test = "i_denominator == 0";
    divider.replace(divider.find(test), test.size(), "1'b0");
    CHECK(check_rtl(datapath, "array", files).verdict == Verdict::refuted);
}

TEST_CASE("an array with clamps, curves and products is lint-clean and passes its testbench") {
    const Bits bits = GENERATE(4, 15, 48);
    const Datapath datapath =
        lower(random_graph_plan({.units = 2, .softmax = true, .bits = bits}, 1));
    CHECK(Emitted(emit_verilog(datapath, "array")).lint().empty());
    const Emitted emitted(emit_core(datapath, "net"));
    CHECK_THAT(emitted.icarus(emitted.sources).output, Catch::Contains("PASS"));
}

TEST_CASE("RTL with curves is proved equal to its Datapath, and a fault in a table is caught") {
    const Datapath datapath =
        lower(random_graph_plan({.inputs = 1, .units = 1, .outputs = 1, .bits = 4}, 1));
    std::vector<EmittedFile> files = emit_verilog(datapath, "array");
    CHECK(check_rtl(datapath, "array", files).verdict == Verdict::proved);
    std::string& table = std::ranges::find(files, "array_sigmoid.sv", &EmittedFile::name)->text;
    const std::string row = " 20: coefficients = ";
    table.replace(table.find(row), row.size(), row + "1 + ");
    CHECK(check_rtl(datapath, "array", files).verdict == Verdict::refuted);
}

TEST_CASE("every target reports a zero denominator") {
    const std::string target = GENERATE("host", "exact", "systemc", "microbit", "icestick");
    CAPTURE(target);
    const ScratchDir folder;
    write_file(folder.path() / "f.net", counts_down_to_zero);
    const auto result = command_json({"run", folder.path() / "f.net", "--on", target, "--dump"}, 3);
    CHECK(result["status"] == "zero-denominator");
    CHECK(result["ticks"] == 2);
    CHECK(result["values"]["y"] == "1/2");
}

TEST_CASE("wide quotients co-simulate on Verilator and in firmware") {
    const std::string target = GENERATE("verilator", "hifive1");
    const std::string net = source_dir() / "examples/higher_order/far_bit.net";
    const auto result = command_json({"run", net, "--on", target, "--ticks", "7", "--cosim"});
    CHECK(result["agrees"] == true);
    CHECK(result["ticks"] == 7);
}

TEST_CASE("wide quotients, in series and side by side, run on an FPGA board") {
    const ScratchDir folder;
    const std::string net = folder.path() / "f.net", signal = folder.path() / "u.csv";
    write_file(net,
               "satlin 1\ninput u:4\nlet a = u/(1 + y)\nlet b = (1/2 - y)/(1 + a)\n"
               "let c = y/(2 - u)\ny' = sat(1/2 + b/2 + c/4)\noutput y\n");
    write_file(signal, "u\n1\n0.3125\n0\n0.875\n0.5\n0.0625\n");
    const auto result = command_json({"run", net, "--bits", "12", "--on", "icestick", "--cosim",
                                      "--signal", signal, "-o", folder.path() / "y.csv"});
    CHECK(result["agrees"] == true);
    CHECK(result["ticks"] == 6);
}
