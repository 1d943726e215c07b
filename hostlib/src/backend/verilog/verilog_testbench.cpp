#include "backend/verilog/verilog_testbench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "backend/verilog/verilog_ports.hpp"
#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin::verilog {
namespace {

constexpr std::uint64_t most_ticks = 256;
constexpr std::uint64_t least_ticks_between_peeks = 8;
/// These keep a large net's testbench short, and quick to write.
constexpr Bits most_peeks = 4096;
constexpr Bits most_work = 1 << 20;

constexpr std::string_view frame =
    R"(// Checks {core} for {ticks} ticks against {source}. Written by satlin.
// It prints PASS, or ends with $fatal at the first difference.
`ifndef SYNTHESIS
`default_nettype none

module {testbench};
    localparam int TICKS = {ticks};

    logic i_clk = 0, i_rst = 1, i_in_valid = 0, i_out_ready = 0, i_peek = 0;
    logic [31:0] i_peek_item = 0, i_peek_index = 0;
    wire o_loading, o_in_ready, o_out_valid, o_halted, o_out_of_space;
    wire [31:0] o_peek_data;
{signals}    {core} u_core ({write_port}.*);

    // Each tick's inputs and outputs, with the first highest, under a spare bit.
    logic [{input_bits}:0] stimulus[TICKS+1];
    logic [{output_bits}:0] expected[TICKS+1];
    wire [{output_bits}:0] outputs = {{{outputs}}};
    logic spare;
    int sent = 0, received = 0, waited = 0;
    logic [15:0] noise = 1;

    task clock;
        #1 i_clk = 1;
        #1 i_clk = 0;
        waited = waited + 1;
        if (waited > {patience}) $fatal(1, "FAIL: no progress after tick %0d", received);
    endtask

    // Both sides stall at random.
    task run_to(input int last);
        while (received < last) begin
            noise = {{noise[14:0], noise[15] ^ noise[14] ^ noise[12] ^ noise[3]}};
            i_in_valid = sent < last && (noise[0] || noise[5]);
            i_out_ready = noise[2] || noise[9];
            {{{inputs}}} = stimulus[sent];
            #1;
            if (i_in_valid && o_in_ready) sent = sent + 1;
            if (o_out_valid && i_out_ready) begin
                if (received >= sent || outputs !== expected[received])
                    $fatal(1, "FAIL: tick %0d gives %h, not %h", received + 1, outputs, expected[received]);
                received = received + 1;
                waited = 0;
            end
            clock;
        end
        i_in_valid = 0;
    endtask

    task check_neuron(input [31:0] neuron, input [31:0] word, input int bits, input [31:0] value);
        {{i_peek, i_peek_item, i_peek_index}} = {{1'b1, neuron, word}};
        repeat (3) clock;
        {{i_peek, waited}} = 0;
        if ((o_peek_data & ~(32'hffffffff << bits)) !== value)
            $fatal(1, "FAIL: after tick %0d, neuron %0d has %h, not %h", received, neuron, o_peek_data, value);
    endtask

    initial begin
{vectors}
        clock;
        i_rst = 0;
        while (o_loading !== 0) clock;
        waited = 0;
{checks}        if ({{o_halted, o_out_of_space, o_out_valid}} !== 3'b{halted:d}00) $fatal(1, "FAIL: wrong status");
        $display("PASS");
        $finish(0);
    end
endmodule

`default_nettype wire
`endif
)";

/// A run on random inputs. An exact plan's values come from the net's own rationals, and the
/// Datapath only says when to stop; a rounded plan has no values but the Datapath's.
class ReferenceRun {
public:
    explicit ReferenceRun(const Datapath& datapath)
        : datapath_(datapath),
          net_(datapath.net()),
          state_(reset_state(datapath)),
          values_(net_.initial_state()) {}

    /// Returns the inputs' codes, or nothing if the net has halted or refuses the tick.
    std::optional<std::vector<Integer>> tick() {
        if (halted()) return std::nullopt;
        std::vector<Rational> inputs;
        for (const Input& input : net_.inputs) {
            const auto [first, last] = input_grid(input, datapath_.plan->input_range);
            inputs.push_back(scaled(first + random_() % (last - first + 1), -input.fraction_bits));
        }
        std::vector<Integer> codes = input_codes(datapath_, inputs);
        try {
            if (!step(datapath_, state_, codes)) return std::nullopt;
        } catch (const FaultError&) {
            return std::nullopt;
        }
        values_ =
            datapath_.plan->exact ? step(net_, values_, inputs) : neuron_values(datapath_, state_);
        return codes;
    }

    bool halted() const { return is_halted(net_, values_); }

    /// A tail lies below the register's last place, so rounding down leaves it out.
    Integer code(std::size_t neuron) const {
        return floor(scaled(values_[neuron], datapath_.registers[neuron].format.fraction));
    }

private:
    const Datapath& datapath_;
    const Net& net_;
    DatapathState state_;
    State values_;
    std::mt19937_64 random_;
};

std::string neuron_checks(const Datapath& datapath, const ReferenceRun& run, std::uint64_t tick) {
    std::string text = fmt::format("        run_to({});\n", tick);
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        const Integer code = run.code(i);
        const Bits width = datapath.registers[i].format.width;
        for (Bits at = 0; at < std::min(width, most_peeks); at += peek_bits) {
            text += fmt::format("        check_neuron({}, {}, {}, 32'h{:x});\n", i, at / peek_bits,
                                std::min(width - at, peek_bits),
                                static_cast<std::uint32_t>(Integer(code >> at).get_ui()));
        }
    }
    return text;
}

struct Script {
    std::uint64_t ticks = 0;
    bool halted = false;
    std::string vectors;
    std::string checks;
};

Script write_script(const Datapath& datapath) {
    Bits words = 1;
    Bits work = 1;
    for (const Register& neuron : datapath.registers) {
        words += neuron.format.width / peek_bits + 1;
        work += static_cast<Bits>(neuron.sum.addends.size() + 1) *
                (neuron.sum.format.width / peek_bits + 1);
    }
    const std::uint64_t limit = std::min(std::clamp<std::uint64_t>(most_work / work, 2, most_ticks),
                                         datapath.plan->ticks.value_or(most_ticks));
    const std::uint64_t period = std::max(least_ticks_between_peeks, limit * words / most_peeks);

    Script script;
    ReferenceRun run(datapath);
    for (; script.ticks < limit; ++script.ticks) {
        const std::optional<std::vector<Integer>> codes = run.tick();
        if (!codes) break;
        std::vector<std::string> inputs{"1'b0"}, outputs{"1'b0"};
        for (std::size_t i = 0; i < codes->size(); ++i)
            inputs.push_back(constant((*codes)[i], datapath.inputs[i].width));
        for (const std::size_t neuron : datapath.net().outputs)
            outputs.push_back(constant(run.code(neuron), datapath.registers[neuron].format.width));
        script.vectors += fmt::format("        stimulus[{0}] = {{{1}}}; expected[{0}] = {{{2}}};\n",
                                      script.ticks, wrapped(inputs, ","), wrapped(outputs, ","));
        if ((script.ticks + 1) % period == 0)
            script.checks += neuron_checks(datapath, run, script.ticks + 1);
    }
    if (script.ticks == 0 || script.ticks % period != 0)
        script.checks += neuron_checks(datapath, run, script.ticks);
    script.halted = run.halted();
    return script;
}

}  // namespace

std::string testbench_text(const Datapath& datapath, const ArrayNames& names,
                           const TestedCore& core) {
    std::string signals = names.fault_port.empty() ? "" : "    wire " + names.fault_port + ";\n";
    const SignalPorts ports(datapath, names);
    std::vector<std::string> inputs{"spare"}, outputs{"1'b0"};
    for (const SignalPort& port : ports.inputs)
        signals +=
            fmt::format("    logic {}{} = 0;\n", range(port.width), inputs.emplace_back(port.name));
    for (const SignalPort& port : ports.outputs)
        signals +=
            fmt::format("    wire {}{};\n", range(port.width), outputs.emplace_back(port.name));
    const Script script = write_script(datapath);
    using fmt::arg;
    return fmt::format(
        frame, arg("core", core.module), arg("testbench", core.testbench),
        arg("ticks", script.ticks),
        arg("source", datapath.plan->exact ? "the exact net" : "the rounded net's reference step"),
        arg("signals", signals),
        arg("write_port",
            core.has_write_port
                ? ".o_busy(), .i_write(1'b0), .i_write_address(32'd0), .i_write_data(16'd0), "
                : ""),
        arg("input_bits", ports.input_bits), arg("inputs", wrapped(inputs, ",")),
        arg("output_bits", ports.output_bits), arg("outputs", wrapped(outputs, ",")),
        arg("patience", core.patience + 100), arg("vectors", script.vectors),
        arg("checks", script.checks), arg("halted", script.halted));
}

}  // namespace satlin::verilog
