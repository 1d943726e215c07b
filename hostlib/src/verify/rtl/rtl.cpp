#include "satlin/check/rtl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "backend/verilog/verilog.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/scratch_dir.hpp"
#include "support/tools.hpp"
#include "verify/rtl/circuit.hpp"
#include "verify/rtl/miter.hpp"

namespace satlin {
namespace {

using checking::Circuit;
using checking::Miter;

constexpr std::uint64_t max_followed_digits = 4096;

/// Replaces each RAM with its first KEPT words. Reading any other gives anything at all, so what
/// holds of the result holds of the whole RAM.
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
  wire _TECHMAP_FAIL_ = SIZE <= `KEPT || OFFSET != 0 || RD_CLK_ENABLE != 0 || WR_PORTS != 1
      || WR_CLK_ENABLE != 1 || WR_CLK_POLARITY != 1;
  wire [1023:0] _TECHMAP_DO_ = "proc";
  reg [`KEPT*WIDTH-1:0] words;
  genvar i;
  for (i = 0; i < `KEPT; i = i + 1)
    always @(posedge WR_CLK)
      if (WR_ADDR == i) words[i*WIDTH +: WIDTH] <= WR_DATA & WR_EN | words[i*WIDTH +: WIDTH] & ~WR_EN;
  for (i = 0; i < RD_PORTS; i = i + 1) begin : port
    reg [WIDTH-1:0] word;
    integer j;
    always @* begin
      word = 'bx;
      for (j = 0; j < `KEPT; j = j + 1) if (RD_ADDR[i*ABITS +: ABITS] == j) word = words[j*WIDTH +: WIDTH];
    end
    assign RD_DATA[i*WIDTH +: WIDTH] = word;
  end
endmodule
)";

/// Undefined values become free inputs before anything is optimised, so that Yosys cannot choose
/// them.
constexpr std::string_view elaborate = R"(read_verilog -sv {files}
hierarchy -check -top {array}
proc -norom
flatten
expose {wires}
read_verilog -sv miter.v
hierarchy -check -top satlin_miter
proc -norom
flatten
opt_clean
memory_collect
techmap -D KEPT={kept} -map ram.v t:$mem_v2 r:WR_PORTS=1 %i
memory_map
opt_expr -keepdc
opt_clean
setundef -undriven -anyseq
write_rtlil whole.il
)";

/// The graph has no clock, so every flip-flop must be on the rising edge of the miter's.
constexpr std::string_view to_gates = R"(opt -keepdc -nodffe -nosdff -fast
check -assert
techmap
opt_clean
dffunmap
select -assert-none t:$_DFF_* w:clock %a %co1:+$_DFF_P_[C] %d
aigmap
opt_clean
)";

/// Keeps one output, and lets some wires take any values at all.
constexpr std::string_view cut_out = R"(design -reset
read_rtlil whole.il
delete -port o:* o:{output} %d
select -assert-count 1 o:*
cutpoint w:{wires}
opt_clean
)";

/// `scorr` finds the registers that are equal by induction, and `pdr` proves or refutes the rest.
/// Looking for equal gates as well pays in a tail, but would take for ever in a multiplier.
/// Only with `-a` does every version of ABC sum up a constant output as proved.
constexpr std::string_view prove = "scorr -l; pdr -a";
constexpr std::string_view prove_tail = "scorr; dc2; pdr -a";
/// For a fault that is known to be likely, and may lie many clocks deep.
constexpr std::string_view hunt = "dc2; bmc3 -F 1000; write_cex -a miter.cex";

bool is_verilog(const EmittedFile& file) {
    return file.name.ends_with(".sv");
}

class RtlCheck {
public:
    RtlCheck(const Datapath& datapath, const std::string& name, const CheckLimits& limits,
             std::uint64_t depth)
        : datapath_(datapath), limits_(limits) {
        for (const Tail& tail : datapath.tails) {
            depths_.push_back(
                std::min(tail.capacity, tail.init.size() + std::min(depth, tail.capacity)));
            deepest_ = std::max(deepest_, depths_.back());
        }
        if (deepest_ <= max_followed_digits) miter_ = checking::make_miter(datapath, name, depths_);
    }

    CheckResult run(std::span<const EmittedFile> files) {
        if (deepest_ > max_followed_digits) {
            return {Verdict::unknown, fmt::format("A tail can be followed to {} digits at most.",
                                                  max_followed_digits)};
        }
        if (!elaborate_all(files)) return out_of_time();
        std::vector<Verdict> parts(1 + depths_.size());
        parallel_for(parts.size(), [&](std::size_t part) {
            parts[part] = solve(fmt::format("part{}", part), part == 0 ? prove : prove_tail);
        });
        const Verdict verdict = std::ranges::min(parts);
        if (verdict == Verdict::refuted) return find_run();
        if (verdict == Verdict::unknown) return out_of_time();
        return {verdict,
                fmt::format("Every register and flag is right in every clock{}, by Yosys and ABC.",
                            condition())};
    }

private:
    ProcessResult start(const Tool& program, const std::vector<std::string>& arguments) const {
        return run_process(program, arguments, {folder_.path(), limits_.time_left()});
    }

    /// Whether a graph's only output is always 0.
    Verdict solve(std::string_view graph, std::string_view engine) const {
        const ProcessResult abc = start(
            tools::abc, {"-s", "-c", fmt::format("read {0}.aig; strash; {1}", graph, engine)});
        const auto says = [&](std::string_view text) {
            return abc.output.find(text) != std::string::npos;
        };
        if (abc.timed_out || says("No output asserted")) return Verdict::unknown;
        if (says("Disproved = 1.") || says("was asserted in frame")) return Verdict::refuted;
        if (says("All = 1. Proved = 1.")) return Verdict::proved;
        throw LimitError("yosys-abc gave no verdict:\n{}", abc.output);
    }

    /// Returns false if the time is up.
    bool elaborate_all(std::span<const EmittedFile> files) const {
        write_files(folder_.path(), files);
        std::vector<std::string> sources;
        for (const EmittedFile& file : files) {
            if (is_verilog(file)) sources.push_back(file.name);
        }
        write_file(folder_.path() / "miter.v", miter_.text);
        write_file(folder_.path() / "ram.v", short_ram);
        std::string script = fmt::format(
            elaborate, fmt::arg("files", fmt::join(sources, " ")), fmt::arg("array", miter_.array),
            fmt::arg("wires", fmt::format("w:{}", fmt::join(miter_.inner_wires, " w:"))),
            fmt::arg("kept", std::max<std::uint64_t>(deepest_, 1)));
        for (std::size_t part = 0; part <= depths_.size(); ++part) {
            const std::string output =
                part == 0 ? "wrong_core" : fmt::format("wrong_tail_{}", part - 1);
            script += fmt::format(cut_out, fmt::arg("output", output),
                                  fmt::arg("wires", part == 0 ? "shown_*" : "asked_*"));
            script += fmt::format("{}write_aiger -zinit part{}.aig\n", to_gates, part);
        }
        return run_yosys(script);
    }

    /// A part that fails on its own may yet be right in the whole, so a run of the whole is needed.
    CheckResult find_run() const {
        // Both graphs have the same inputs. ABC's has one output, and the replay's has all.
        if (!run_yosys(fmt::format("read_rtlil whole.il\n{}"
                                   "write_aiger -zinit -ascii -map miter.map miter.aag\n"
                                   "delete -port o:* o:wrong %d\nwrite_aiger -zinit miter.aig\n",
                                   to_gates))) {
            return out_of_time();
        }
        if (solve("miter", hunt) == Verdict::refuted) {
            Circuit circuit(folder_.path() / "miter.aag", folder_.path() / "miter.map");
            return replay(circuit);
        }
        return {Verdict::unknown,
                "The neurons or a tail fail on their own, but no run of the whole array was found "
                "that shows it."};
    }

    bool run_yosys(const std::string& script) const {
        write_file(folder_.path() / "miter.ys", script);
        const ProcessResult yosys =
            start(tools::yosys,
                  {"-q", "-e", "Resizing cell port satlin_miter|implicitly declared", "miter.ys"});
        if (yosys.timed_out) return false;
        if (yosys.status == 0) return true;
        throw InputError(
            "Yosys refuses the RTL, which must have been emitted with the same options, and have "
            "one clock:\n{}",
            yosys.output.substr(0, 2000));
    }

    std::string condition() const {
        std::vector<std::string> bounds;
        for (std::size_t t = 0; t < depths_.size(); ++t) {
            const Tail& tail = datapath_.tails[t];
            if (depths_[t] == tail.capacity) continue;
            bounds.push_back(
                fmt::format("{} of {} digits for '{}'", depths_[t], tail.capacity, tail.name));
        }
        if (bounds.empty()) return depths_.empty() ? "" : ", with the tails' RAM at its full depth";
        return fmt::format(" for as long as the tails' RAM holds at most {}",
                           fmt::join(bounds, " and "));
    }

    /// Each cycle's inputs. An AIGER witness has a line of bits for each, after the latches' line.
    std::vector<std::string> read_trace(std::size_t inputs) const {
        std::vector<std::string> cycles;
        std::istringstream lines(read_text_file(folder_.path() / "miter.cex"));
        for (std::string line; std::getline(lines, line);) {
            line = line.substr(0, line.find('#'));
            if (line.size() == inputs && line.find_first_not_of("01") == line.npos)
                cycles.push_back(line);
        }
        return cycles;
    }

    CheckResult replay(Circuit& circuit) const {
        const std::vector<std::string> cycles = read_trace(circuit.inputs());
        circuit.power_on(true);
        for (const std::string& bits : cycles) circuit.step(bits);
        if (circuit.value("wrong") == 0) {
            return {Verdict::unknown,
                    "ABC found a difference, but it rests on an undefined value or on a word of "
                    "RAM past the depth followed."};
        }
        circuit.power_on(false);
        std::vector<std::vector<Integer>> rows;
        for (const std::string& bits : cycles) {
            circuit.step(bits);
            if (circuit.value("wrong") != 0) break;
            if (circuit.value("resets") != 0) {
                rows.clear();
            } else if (circuit.value("takes") != 0) {
                rows.emplace_back();
                for (std::size_t i = 0; i < datapath_.inputs.size(); ++i) {
                    rows.back().push_back(circuit.value(fmt::format("input_{}", i)));
                }
            }
        }
        return {Verdict::refuted,
                fmt::format("ABC found a run of {} clocks from power-on; these are its ticks since "
                            "the last reset.",
                            cycles.size()),
                describe(circuit, rows)};
    }

    Counterexample describe(const Circuit& circuit,
                            const std::vector<std::vector<Integer>>& rows) const {
        Counterexample found{.tick = rows.size()};
        DatapathState state = reset_state(datapath_);
        for (const std::vector<Integer>& codes : rows) {
            step(datapath_, state, codes);
            if (!codes.empty()) found.signal.emplace_back();
            for (std::size_t i = 0; i < codes.size(); ++i) {
                found.signal.back().push_back(scaled(codes[i], -datapath_.inputs[i].fraction));
            }
        }
        for (std::size_t k = 0; k < miter_.probes.size(); ++k) {
            auto [name, fraction, neuron, tail] = miter_.probes[k];
            const Integer want = circuit.value(fmt::format("want_{}", k));
            const Integer have = circuit.value(fmt::format("have_{}", k));
            if (want == have) continue;
            for (std::size_t i = 0; tail && !neuron && i < state.live.size(); ++i) {
                const Register& holder = datapath_.registers[i];
                if (!state.live[i] || !holder.copy || holder.copy->tail != tail) continue;
                std::tie(name, neuron) = std::pair(datapath_.net().neurons[i].name, i);
                fraction += holder.format.fraction;
            }
            // A neuron's other digits are shown as the Datapath has them.
            found.neuron = name;
            found.expected =
                neuron ? neuron_values(datapath_, state)[*neuron] : scaled(want, -fraction);
            found.actual = found.expected + scaled(Integer(have - want), -fraction);
            break;
        }
        return found;
    }

    const Datapath& datapath_;
    const CheckLimits& limits_;
    std::vector<std::uint64_t> depths_;
    std::uint64_t deepest_ = 0;
    Miter miter_;
    ScratchDir folder_;
};

}  // namespace

CheckResult check_rtl(const Datapath& datapath, const std::string& name,
                      std::span<const EmittedFile> files, const CheckLimits& limits,
                      std::uint64_t depth) {
    if (depth == 0) throw InputError("a tail must be followed for one digit at least");
    return limits.expired() ? out_of_time() : RtlCheck(datapath, name, limits, depth).run(files);
}

std::vector<EmittedFile> read_rtl(const Datapath& datapath, const std::string& name,
                                  const std::filesystem::path& folder) {
    std::vector<EmittedFile> files = emit_verilog(datapath, name);
    std::erase_if(files, std::not_fn(is_verilog));
    for (EmittedFile& file : files) file.text = read_text_file(folder / file.name);
    return files;
}

}  // namespace satlin
