#include "target/fpga/flow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"
#include "target/fpga/set_clock.hpp"

namespace satlin::fpga {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;
using nlohmann::json;
using tools::nextpnr;

/// Placements differ by some percent, so a design that just misses this speed gets more tries.
constexpr double aim_hertz = 48e6;
constexpr double near_miss = 0.9;
constexpr int most_seeds = 8;

json read_json(const fs::path& path) {
    return json::parse(open_input(path));
}

/// A step's results are found by its program, its arguments and its files. The arguments name the
/// folders of earlier steps, and so take in all that those depend on.
CacheKey key_of(const Tool& tool, const Arguments& arguments,
                const std::vector<EmittedFile>& files = {}) {
    CacheKey key;
    key.add_tool(tool);
    for (const std::string& argument : arguments) key.add(argument);
    for (const EmittedFile& file : files) key.add(file.name).add(file.text);
    return key;
}

/// ABC9 knows when a carry chain's results arrive, and so keeps logic off them.
std::string synthesis_of(const std::string& top, const Chip& chip) {
    const std::string family = chip.device.starts_with("up") ? "u" : chip.device.substr(0, 2);
    return fmt::format("synth_ice40 -top {} -abc9 -device {}", top, family);
}

/// The folder has the files, and design.json.
fs::path synthesise(const std::vector<EmittedFile>& files, const std::string& commands,
                    const std::string& form) {
    std::string script = "read_verilog -sv";
    for (const EmittedFile& file : files) {
        if (file.name.ends_with(".sv")) script += " " + file.name;
    }
    // Newer versions leave marks of the hierarchy, which nextpnr 0.4 does not know.
    script += fmt::format("; {}; delete t:$scopeinfo; write_json design.json", commands);
    const Arguments arguments{"-q", "-e", "implicitly declared", "-p", script};
    return cached("synthesis", key_of(tools::yosys, arguments, files), [&](const fs::path& folder) {
        note(fmt::format("building the array ({}), which is kept for later runs", form));
        report_progress("synthesising with Yosys");
        write_files(folder, files);
        run_checked(tools::yosys, arguments, {folder});
    });
}

/// The folder has net.log and, unless nextpnr refused the design, report.json.
fs::path run_nextpnr(const fs::path& design, const Chip& chip, Arguments arguments) {
    arguments.insert(arguments.end(), {"--" + chip.device, "--package", chip.package, "--json",
                                       design / "design.json", "--report", "report.json"});
    if (fs::exists(design / "net.pcf"))
        arguments.insert(arguments.end(), {"--pcf", design / "net.pcf"});
    return cached("nextpnr", key_of(nextpnr, arguments), [&](const fs::path& folder) {
        const ProcessResult result = run_process(nextpnr, arguments, {folder});
        // nextpnr would refuse the same design again, so a refusal is cached. A crash is not.
        if (result.status != 0 && result.output.find("ERROR") == std::string::npos)
            throw LimitError("{} failed with status {}", nextpnr.program, result.status);
        write_file(folder / "net.log", result.output);
    });
}

Resources used_in(const fs::path& folder) {
    if (!fs::exists(folder / "report.json")) {
        const std::string log = read_text_file(folder / "net.log");
        const std::string cause = log.substr(log.find("ERROR"));
        if (cause.find("does not have a pin") != cause.npos ||
            cause.find("Unsupported package") != cause.npos) {
            throw InputError("the board's file does not suit its chip; nextpnr says: {}", cause);
        }
        throw LimitError("{} failed: {}", nextpnr.program, cause);
    }
    const json table = read_json(folder / "report.json").at("utilization");
    const auto used = [&](const char* kind) -> std::uint64_t {
        return table.contains(kind) ? table[kind].at("used").get<std::uint64_t>() : 0;
    };
    return {used("ICESTORM_LC"), used("ICESTORM_RAM"), used("ICESTORM_DSP")};
}

int setting_of(const json& cell, const char* key) {
    return std::stoi(cell.at("parameters").at(key).get<std::string>(), nullptr, 2);
}

/// Whether each of a DSP block's inputs meets a register on its way to the outputs.
bool is_registered(const json& block) {
    const auto setting = [&](const char* key) { return setting_of(block, key); };
    const bool product_is = setting("PIPELINE_16x16_MULT_REG2") != 0 ||
                            (setting("TOP_8x8_MULT_REG") & setting("BOT_8x8_MULT_REG") &
                             setting("PIPELINE_16x16_MULT_REG1")) != 0;
    return std::ranges::all_of(std::array{setting("TOPOUTPUT_SELECT"), setting("BOTOUTPUT_SELECT")},
                               [&](int from) { return from == 1 || (from == 3 && product_is); });
}

/// The nets that a DSP block drives, directly or through logic with no register in it.
std::set<int> nets_after_blocks(const json& cells) {
    std::set<int> nets;
    for (std::size_t known = SIZE_MAX; std::exchange(known, nets.size()) != nets.size();) {
        for (const json& cell : cells) {
            const json& wires = cell.at("connections");
            const auto is_reached = [&](const char* port) {
                return wires.contains(port) && !wires[port].empty() &&
                       nets.contains(wires[port][0].get<int>());
            };
            const bool is_block = cell.at("type") == "ICESTORM_DSP";
            if (!is_block &&
                std::ranges::none_of(std::array{"I0", "I1", "I2", "I3", "CIN"}, is_reached))
                continue;
            for (const auto& [port, direction] : cell.at("port_directions").items()) {
                const bool is_register = port == "O" && setting_of(cell, "DFF_ENABLE") != 0;
                if (direction == "output" && !is_register && !wires.at(port).empty())
                    nets.insert(wires[port][0].get<int>());
            }
        }
    }
    return nets;
}

/// nextpnr does not time a DSP block: one path ends at it, and another starts. In icestorm's timing
/// data no way through a block takes 11 ns, and none into its input registers takes 3. This is the
/// longest of those paths, with that added. If a block has no register, the caller allows for twice
/// the design's longest path and 20 ns more.
double longest_at_blocks(const json& cells, const json& report) {
    const std::set<int> after = nets_after_blocks(cells);
    double longest = 0;
    for (const json& net : report.at("detailed_net_timings")) {
        for (const json& end : net.at("endpoints")) {
            if (net.at("event") != end.at("event") || net["event"] == "<async>") continue;
            const json& cell = cells.at(end.at("cell").get<std::string>());
            const int wire = cell.at("connections").at(end.at("port").get<std::string>()).at(0);
            double more = after.contains(wire) ? 11 : 0;
            if (cell.at("type") == "ICESTORM_DSP") {
                more += setting_of(cell, "A_REG") + setting_of(cell, "B_REG") == 2 ? 3 : 11;
            }
            // Later versions give the least delay and the greatest.
            longest = std::max(longest, 1e-9 * (end.at("delay").back().get<double>() + more));
        }
    }
    return longest;
}

/// One placement of a design, routed.
struct Placement {
    explicit Placement(fs::path routed) : folder(std::move(routed)) {
        const json design = read_json(folder / "routed.json");
        const json report = read_json(folder / "report.json");
        for (const json& clock : report.at("fmax"))
            period = std::max(period, 1e-6 / clock.at("achieved").get<double>());
        const double path = period;
        const json& cells = design.at("modules").front().at("cells");
        period = std::max(period, longest_at_blocks(cells, report));
        for (const auto& [name, cell] : cells.items()) {
            if (name.starts_with("u_clock."))
                places[name] = cell.at("attributes").at("NEXTPNR_BEL");
            if (cell.at("type") == "ICESTORM_DSP" && !is_registered(cell))
                period = std::max(period, 2 * path + 20e-9);
        }
    }

    /// icetime knows which input of a lookup table each signal uses, and nextpnr does not, so it
    /// often finds a longer path.
    void heed_icetime(const Chip& chip) {
        const Arguments arguments{"-d",
                                  chip.device,
                                  "-C",
                                  tools::ice40_database(chip.die()),
                                  "-i",
                                  "-t",
                                  "-j",
                                  "paths.json",
                                  folder / "net.asc"};
        const fs::path timed =
            cached("icetime", key_of(tools::icetime, arguments),
                   [&](const fs::path& empty) { run_checked(tools::icetime, arguments, {empty}); });
        const json paths = read_json(timed / "paths.json");
        period = std::max(period, 1e-9 * paths.at(0).back().at("delay_ns").get<double>());
    }

    fs::path folder;
    /// In seconds.
    double period = 0;
    std::map<std::string, std::string> places;
};

/// No signal is promoted to a global network. The PLL drives one anyway, and a clock enable reaches
/// its registers sooner by ordinary routing.
std::optional<Placement> best_placement(const fs::path& design, const Chip& chip) {
    std::optional<Placement> best;
    for (int seed = 1; seed <= most_seeds; ++seed) {
        report_progress(seed == 1 ? "placing and routing"
                                  : "placing and routing again, for a faster clock");
        const fs::path routed =
            run_nextpnr(design, chip,
                        {"--freq", fmt::format("{}", aim_hertz / 1e6), "--timing-allow-fail",
                         "--no-promote-globals", "--placer-heap-timingweight", "40", "--seed",
                         std::to_string(seed), "--asc", "net.asc", "--write", "routed.json",
                         "--detailed-timing-report"});
        if (!fs::exists(routed / "report.json")) break;
        Placement tried(routed);
        if (best && tried.period >= best->period) continue;
        tried.heed_icetime(chip);
        if (!best || tried.period < best->period) best = std::move(tried);
        if (1 / best->period >= aim_hertz || 1 / best->period < near_miss * aim_hertz) break;
    }
    return best;
}

}  // namespace

Outcome implement(const std::vector<EmittedFile>& design, const Chip& chip, const std::string& form,
                  bool use_dsp) {
    // Synthesis is slow, so first see that the design can be timed.
    tools::ice40_database(chip.die());
    const fs::path netlist =
        synthesise(design, synthesis_of("board", chip) + (use_dsp ? " -dsp" : ""), form);
    const std::optional<Placement> best = best_placement(netlist, chip);
    if (!best) return {used_in(run_nextpnr(netlist, chip, {"--pack-only"}))};
    Outcome outcome{used_in(best->folder), 1 / best->period,
                    fastest_clock(chip.reference_hertz, chip.baud, 1 / best->period)};
    if (!outcome.clock) return outcome;

    EmittedFile text{"net.asc", read_bytes(best->folder / "net.asc")};
    set_clock(text.text, best->places, chip, *outcome.clock);
    const Arguments arguments{text.name, "net.bin"};
    const CacheKey key = key_of(tools::icepack, arguments, {text}).add(best->folder.string());
    outcome.folder = cached("bitstream", key, [&](const fs::path& folder) {
        write_file(folder / text.name, text.text);
        run_checked(tools::icepack, arguments, {folder});
        fs::copy(netlist / "net.pcf", folder);
        fs::copy(best->folder / "net.log", folder);
    });
    return outcome;
}

Resources pack_array(const std::vector<EmittedFile>& sources, const std::string& module,
                     const Chip& chip) {
    const std::string synthesis = fmt::format(
        "hierarchy -top {0}; proc; cd {0}; delete -port i_peek* o_peek_data; "
        "connect -nounset -set i_peek 1'b0; cd; {1}",
        module, synthesis_of(module, chip));
    return used_in(run_nextpnr(synthesise(sources, synthesis, "parallel"), chip, {"--pack-only"}));
}

}  // namespace satlin::fpga
