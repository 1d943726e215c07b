#include "verify/rtl/parallel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "ir/datapath/step.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/files.hpp"
#include "verify/rtl/circuit.hpp"
#include "verify/rtl/miter.hpp"

namespace satlin::checking {
namespace {

constexpr std::uint64_t max_followed_digits = 4096;

/// `scorr` finds the registers that are equal by induction, and `pdr` proves or refutes the rest.
/// Looking for equal gates as well would take for ever in a multiplier.
constexpr std::string_view by_correspondence = "scorr -l; pdr -a";
/// For a fault that is known to be likely, and may lie many clocks deep.
constexpr std::string_view by_unrolling = "dc2; bmc3 -F 1000; write_cex -a run.cex";

/// The lines of a script that put the array in its miter.
std::string in_miter(const Provers& provers, const std::string& job, const std::string& array,
                     const Miter& miter, std::uint64_t digits) {
    write_file(provers.file(job + ".v"), miter.text);
    return fmt::format("read_rtlil design.il\nhierarchy -top {}\nflatten\n{}", array,
                       Provers::wrap(job, digits, miter.inner_wires));
}

/// Each cycle's inputs. An AIGER witness has a line of bits for each, after the latches' line.
std::vector<std::string> read_cycles(const std::filesystem::path& file, std::size_t inputs) {
    std::vector<std::string> cycles;
    std::istringstream lines(read_text_file(file));
    for (std::string line; std::getline(lines, line);) {
        line = line.substr(0, line.find('#'));
        if (line.size() == inputs && line.find_first_not_of("01") == line.npos)
            cycles.push_back(line);
    }
    return cycles;
}

Counterexample first_difference(const Datapath& datapath, const Miter& miter,
                                const Circuit& circuit,
                                const std::vector<std::vector<Integer>>& rows) {
    Counterexample found{.tick = rows.size()};
    DatapathState state = reset_state(datapath);
    for (const std::vector<Integer>& codes : rows) {
        step(datapath, state, codes);
        if (!codes.empty()) found.signal.emplace_back();
        for (std::size_t i = 0; i < codes.size(); ++i)
            found.signal.back().push_back(scaled(codes[i], -datapath.inputs[i].fraction));
    }
    for (std::size_t k = 0; k < miter.probes.size(); ++k) {
        const auto& [name, fraction, neuron] = miter.probes[k];
        const Integer want = circuit.value(fmt::format("want_{}", k));
        const Integer have = circuit.value(fmt::format("have_{}", k));
        if (want == have) continue;
        // A neuron's other digits are shown as the Datapath has them.
        found.neuron = name;
        found.expected = neuron ? neuron_values(datapath, state)[*neuron] : scaled(want, -fraction);
        found.actual = found.expected + scaled(Integer(have - want), -fraction);
        break;
    }
    return found;
}

}  // namespace

bool prove_parallel(const Provers& provers, const symbolic::Design& design,
                    const std::vector<symbolic::SumWire>& sums) {
    const Miter miter = make_miter(design.datapath, design.names, sums);
    provers.yosys("array", fmt::format(R"({}delete -port o:* o:wrong %d
cutpoint w:shown_* w:given_*
opt_clean
{}write_aiger -zinit array.aig
)",
                                       in_miter(provers, "array", design.names.module, miter, 1),
                                       Provers::to_gates()));
    return provers.solve("array", by_correspondence) == Verdict::proved;
}

CheckResult find_wrong_run(const Provers& provers, const symbolic::Design& design,
                           std::uint64_t depth) {
    const Datapath& datapath = design.datapath;
    std::uint64_t digits = 1;
    for (const Tail& tail : datapath.tails)
        digits = std::max(
            digits, std::min(tail.capacity, tail.init.size() + std::min(depth, tail.capacity)));
    if (digits > max_followed_digits) return {};
    const Miter miter = make_miter(datapath, design.names);
    // Both graphs have the same inputs. ABC's has one output, and the replay's has all.
    provers.yosys("run", fmt::format(R"({}{}write_aiger -zinit -ascii -map run.map run.aag
delete -port o:* o:wrong %d
write_aiger -zinit run.aig
)",
                                     in_miter(provers, "run", design.names.module, miter, digits),
                                     Provers::to_gates()));
    if (provers.solve("run", by_unrolling) != Verdict::refuted) return {};
    Circuit circuit(provers.file("run.aag"), provers.file("run.map"));
    const std::vector<std::string> cycles = read_cycles(provers.file("run.cex"), circuit.inputs());
    // A difference may rest on an undefined value, or on a word of RAM that was left out.
    circuit.power_on(true);
    for (const std::string& bits : cycles) circuit.step(bits);
    if (circuit.value("wrong") == 0) return {};

    circuit.power_on(false);
    std::vector<std::vector<Integer>> rows;
    for (const std::string& bits : cycles) {
        circuit.step(bits);
        if (circuit.value("wrong") != 0) break;
        if (circuit.value("resets") != 0) {
            rows.clear();
        } else if (circuit.value("takes") != 0) {
            rows.emplace_back();
            for (std::size_t i = 0; i < datapath.inputs.size(); ++i)
                rows.back().push_back(circuit.value(fmt::format("input_{}", i)));
        }
    }
    return {Verdict::refuted,
            fmt::format("ABC found a run of {} clocks from power-on; these are its ticks since the "
                        "last reset.",
                        cycles.size()),
            first_difference(datapath, miter, circuit, rows)};
}

}  // namespace satlin::checking
