#include "backend/verilog/axis.hpp"

#include <fmt/format.h>

#include <random>
#include <sstream>

#include "backend/verilog/core.hpp"
#include "frontend/text/number_text.hpp"
#include "satlin/compilation.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/run/signal.hpp"
#include "support/emitted.hpp"
#include "support/files.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Packets = std::vector<std::vector<std::int64_t>>;

/// Prints each transfer as "DATA/USER", and a line for each packet. Both sides stall at random if
/// asked to, and the sink then waits for TVALID before it raises TREADY, as the specification
/// allows.
constexpr std::string_view stream_bench = R"(module bench;
reg aclk = 0, aresetn = 0, s_axis_tvalid = 0, s_axis_tlast, m_axis_tready = 0;
reg [{in}-1:0] s_axis_tdata;
wire s_axis_tready, m_axis_tvalid, m_axis_tlast, o_busy;
wire signed [{out}-1:0] m_axis_tdata;
wire [1:0] m_axis_tuser;
wire i_write = 0;
wire [31:0] i_write_address = 0;
wire [15:0] i_write_data = 0;
integer packets = 0, clocks = 0;
net_axis stream(.*);
always #5 aclk = !aclk;
task send(input [{in}-1:0] data, input last);
    while ({stalls} && $random % 3 == 0) @(posedge aclk);
    {{s_axis_tvalid, s_axis_tdata, s_axis_tlast}} <= {{1'b1, data, last}};
    @(posedge aclk);
    while (!s_axis_tready) @(posedge aclk);
    {{s_axis_tvalid, s_axis_tdata, s_axis_tlast}} <= {{1'b0, {in}'bx, 1'bx}};
endtask
always @(posedge aclk) begin
    m_axis_tready <= !{stalls} || m_axis_tvalid && $random % 2 == 0;
    if (m_axis_tvalid && m_axis_tready) begin
        $write("%0d/%0d%s", m_axis_tdata, m_axis_tuser, m_axis_tlast ? "\n" : " ");
        packets = packets + m_axis_tlast;
    end
    clocks = clocks + 1;
    if (packets == {packets}) $finish(0);
    if (clocks > {clocks}) $fatal(1, "too slow");
end
initial begin
    @(posedge aclk) aresetn <= 1;
    @(posedge aclk);
{sends}end
endmodule
)";

/// With `clocks` there are no stalls, and the packets must be out by then.
std::string stream_through(const Datapath& datapath, const ModelPorts& ports, bool is_folded,
                           const Packets& packets, std::optional<int> clocks = {}) {
    std::string sends;
    for (const std::vector<std::int64_t>& packet : packets) {
        for (const std::int64_t& sample : packet)
            sends += fmt::format("    send({}, {:d});\n", sample, &sample == &packet.back());
    }
    const verilog::StreamFormat format(datapath, ports);
    std::vector<EmittedFile> files = emit_core(
        datapath, "net", is_folded ? std::optional(fold(datapath, 2)) : std::nullopt, "", &ports);
    files.push_back(
        {"bench.sv",
         fmt::format(stream_bench, fmt::arg("in", format.in.bits()),
                     fmt::arg("out", format.out.bits()), fmt::arg("sends", sends),
                     fmt::arg("stalls", clocks ? 0 : 1), fmt::arg("packets", packets.size()),
                     fmt::arg("clocks", clocks.value_or(20'000)))});
    return testing::Emitted(files).icarus({"-sbench", "-fnet.f", "bench.sv"}).output;
}

/// What `stream_through` must print, from the host's run on the same values.
std::string host_stream(const Datapath& datapath, const ModelPorts& ports, const Packets& packets) {
    const verilog::StreamFormat format(datapath, ports);
    const ScratchDir folder;
    std::string text;
    for (const std::vector<std::int64_t>& packet : packets) {
        std::string csv = "x\n";
        for (const std::int64_t sample : packet)
            csv += format_decimal(sample * format.in.samples[0].step) + '\n';
        write_file(folder.path() / "in.csv", csv);
        SignalReader reader(folder.path() / "in.csv", {"x"}, Columns::by_name);
        HostEngine engine(*datapath.plan);
        std::ostringstream unread;
        const auto print = [&](std::span<const Rational> row) {
            text += Rational(row[0] / format.out.samples[0].step).get_str() + "/0 ";
        };
        run_signal(engine, datapath.net(), reader, unread, {.model = ports, .on_outputs = print});
        text.back() = '\n';
    }
    return text;
}

Packets random_packets(std::initializer_list<std::size_t> lengths) {
    std::mt19937 random(1);
    Packets packets;
    for (const std::size_t length : lengths) {
        std::vector<std::int64_t>& packet = packets.emplace_back(length);
        for (std::int64_t& sample : packet) sample = static_cast<int>(random() % 256) - 128;
    }
    packets.front().front() = -128;
    packets.front().back() = 127;
    return packets;
}

Datapath exact_datapath(const std::string& equations, const Budget& budget = {}) {
    return lower(make_plan(read_net_text("satlin 1\n" + equations, "f.net"), budget));
}

TEST_CASE("AXI4-Stream: a filter's packets are the host's, whatever the stalls") {
    Compilation filter(testing::source_dir() / "examples/lowpass.sos",
                       {.error = ratio(1, 10), .input_range = {{-128, 127}}, .input_bits = 0});
    const Datapath& datapath = filter.datapath();
    ModelPorts ports = filter.ports();
    CHECK(verilog::StreamFormat(datapath, ports).in.bits() == 8);
    const auto check_agrees = [&](bool is_folded, const Packets& packets) {
        CHECK(stream_through(datapath, ports, is_folded, packets) ==
              host_stream(datapath, ports, packets));
    };
    const Packets packets = random_packets({40, 1, 1, 2, 17});
    check_agrees(false, packets);
    check_agrees(true, packets);
    // A sample a clock, two clocks more for each packet, and three to begin.
    CHECK(stream_through(datapath, ports, false, packets, 61 + 2 * 5 + 3) ==
          host_stream(datapath, ports, packets));

    ports.delay = 2;
    ports.first_row = 1;
    ports.row_stride = 3;
    ports.outputs[0] = {ratio(-7, 10), ratio(3, 5)};
    check_agrees(false, random_packets({11, 2, 5}));
    ports.one_result = true;
    check_agrees(true, random_packets({11, 2, 4}));
}

TEST_CASE("AXI4-Stream: a packet that is refused or halts is marked, and the next starts afresh") {
    const bool is_folded = GENERATE(false, true);
    const auto stream = [&](const Datapath& datapath, const Packets& packets) {
        return stream_through(datapath, plain_ports(datapath.net()), is_folded, packets);
    };
    // The samples 9 and -8 would pass for 1 and 0 if they were cut to the port's three bits.
    const Datapath counter = exact_datapath(
        "input x:2\nsum' = sat(sum + x)\nfull' = sat(4*sum - 3)\noutput sum\nhalt full");
    CHECK(stream(counter, {{1, 9, 1}, {1}, {-8}, {5}, {2, 2, 0, 1}, {3}}) ==
          "1/0 0/1 0/1\n1/0\n0/1\n0/1\n2/0 4/0 4/2 4/2\n3/0\n");
    const Datapath halver = exact_datapath("input x\nq' = sat(q/2 + x/2)\noutput q", {.ticks = 2});
    CHECK(stream(halver, {{1, 1, 1, 1}, {1}}) == "2/0 3/0 0/1 0/1\n2/0\n");

    ModelPorts whole = plain_ports(counter.net());
    whole.steps = 2;
    whole.fixed_length = whole.one_result = true;
    CHECK(stream_through(counter, whole, is_folded, {{1}, {1, 2}}) == "0/1\n3/0\n");
    // What a model gives for its padding is right only after the sequence's whole length.
    whole.one_result = false;
    whole.steps = 3;
    whole.delay = 1;
    CHECK(stream_through(counter, whole, is_folded, {{1, 1}, {1, 1, 0}}) ==
          "0/1 0/1\n2/0 2/0 2/0\n");
}

TEST_CASE("AXI4-Stream: the wrapper and the checker are lint-clean") {
    for (const char* equations :
         {"input a:9\ninput b\np' = sat(a - b)\nq' = sat(p/2)\noutput p\noutput q",
          "q' = sat(1 - q)"}) {
        testing::Emitted emitted(emit_core(exact_datapath(equations), "net"));
        emitted.top = "net_axis";
        CHECK(emitted.lint().empty());
        CHECK(run_process({"verilator", "verilator"}, {"--lint-only", "-Wall", "net_checker.sv"},
                          {emitted.path()})
                  .status == 0);
    }
}

}  // namespace
}  // namespace satlin
