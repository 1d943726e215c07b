#include "target/fpga/flow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"

namespace satlin::fpga {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;
using tools::icepack;
using tools::nextpnr;
using tools::yosys;

/// Part of the cache's key, for changes to the steps below.
constexpr std::string_view recipe = "3";

/// Placements differ by a few percent, so a design that just misses this speed gets more tries.
constexpr double aim_hertz = 48e6;
constexpr double near_miss = 0.9;
constexpr int most_seeds = 4;

/// The number that follows the last `label` in nextpnr's log, and then a colon.
double logged(const std::string& log, std::string_view label) {
    const std::size_t line = log.rfind(label);
    const std::size_t at = line == log.npos ? line : log.find(':', line + label.size());
    return at == log.npos ? 0 : std::strtod(log.c_str() + at + 1, nullptr);
}

Resources used_in(const std::string& log) {
    const std::size_t start = std::min(log.find("Device utilisation"), log.size());
    const std::string table = log.substr(start, log.find("\n\n", start) - start);
    const auto used = [&](std::string_view kind) -> std::uint64_t { return logged(table, kind); };
    return {used("ICESTORM_LC"), used("ICESTORM_RAM"), used("ICESTORM_DSP")};
}

Outcome outcome_of(const std::string& log, const Chip& chip) {
    return {used_in(log), logged(log, "satlin: the design reaches"),
            fastest_clock(chip.reference_hertz, chip.baud, logged(log, "satlin: its clock"))};
}

CacheKey key_of(const std::vector<EmittedFile>& files, const Chip& chip) {
    CacheKey key;
    key.add_tool(yosys).add_tool(nextpnr).add_tool(icepack).add(recipe);
    key.add(fmt::format("{} {} {} {}", chip.device, chip.package, chip.reference_hertz, chip.baud));
    for (const EmittedFile& file : files) key.add(file.name).add(file.text);
    return key;
}

/// ABC9 knows when a carry chain's results arrive, and so keeps logic off them.
std::string synthesis_of(const std::string& top, const Chip& chip) {
    const std::string family = chip.device.starts_with("up") ? "u" : chip.device.substr(0, 2);
    return fmt::format("synth_ice40 -top {} -abc9 -device {}", top, family);
}

void synthesise(const fs::path& work, const std::vector<EmittedFile>& files,
                const std::string& commands) {
    write_files(work, files);
    std::string script = "read_verilog -sv";
    for (const EmittedFile& file : files) {
        if (file.name.ends_with(".sv")) script += " " + file.name;
    }
    // Newer versions leave marks of the hierarchy, which nextpnr 0.4 does not know.
    script += fmt::format("; {}; delete t:$scopeinfo; write_json design.json", commands);
    run_checked(yosys, {"-q", "-e", "implicitly declared", "-p", script}, {work});
}

ProcessResult run_nextpnr(const fs::path& work, const Chip& chip, Arguments arguments) {
    arguments.insert(arguments.begin(), {"--" + chip.device, "--package", chip.package});
    return run_process(nextpnr, arguments, {work});
}

[[noreturn]] void fail(const ProcessResult& result) {
    const std::size_t at = std::min(result.output.find("ERROR"), result.output.size());
    const std::string cause = result.output.substr(at, result.output.find('\n', at) - at);
    if (cause.find("does not have a pin") != cause.npos ||
        cause.find("Unsupported package") != cause.npos) {
        throw InputError("the board's file does not suit its chip; nextpnr says: {}", cause);
    }
    throw LimitError("nextpnr-ice40 failed with status {}: {}", result.status, cause);
}

/// What one of satlin_ice40_clock.sv's placeholders becomes.
struct Setting {
    /// How the cell's name begins.
    std::string cell;
    std::string_view key;
    std::string bits;
};

std::vector<Setting> settings_for(const Chip& chip, const FpgaClock& clock) {
    const std::string pll = fmt::format("u_clock.g_{}.u_pll", chip.pll_on_pad ? "pad" : "core");
    std::vector<Setting> settings{{pll, "DIVR", fmt::format("{:04b}", clock.divr)},
                                  {pll, "DIVF", fmt::format("{:07b}", clock.divf)},
                                  {pll, "DIVQ", fmt::format("{:03b}", clock.divq)},
                                  {pll, "FILTER_RANGE", fmt::format("{:03b}", clock.filter_range)}};
    const unsigned levels = (clock.clocks_per_bit - 2) << 1 | (clock.bypass ? 1 : 0);
    for (Bits i = 0; i <= chip.period_bits(); ++i) {
        settings.push_back({fmt::format("u_clock.g_setting[{}].u_table", i), "LUT_INIT",
                            std::string(16, (levels >> i & 1) != 0 ? '1' : '0')});
    }
    return settings;
}

EmittedFile clock_script(const Chip& chip) {
    std::string table = "CLOCKS = [\n";
    for (auto clock = fastest_clock(chip.reference_hertz, chip.baud, top_hertz); clock;
         clock = fastest_clock(chip.reference_hertz, chip.baud, clock->hertz - 1)) {
        table += fmt::format("({}, [", clock->hertz);
        for (const Setting& setting : settings_for(chip, *clock)) {
            table += fmt::format("('{}', '{}', '{}'), ", setting.cell, setting.key, setting.bits);
        }
        table += "]),\n";
    }
    EmittedFile script = library_file("rtl/boards/set_clock.py");
    script.text = table + "]\n" + script.text;
    return script;
}

bool is_within(const Resources& uses, const Resources& has) {
    return uses.logic_cells <= has.logic_cells && uses.ram_blocks <= has.ram_blocks &&
           uses.dsp_blocks <= has.dsp_blocks;
}

/// Writes the bitstream as text in SEED.asc, and returns the log. The PLL drives a global network
/// anyway, and for an enable the way to one is slower than ordinary routing.
std::string place_and_route(const fs::path& work, const Chip& chip, int seed) {
    const ProcessResult routed = run_nextpnr(
        work, chip,
        {"--json", "design.json", "--pcf", "net.pcf", "--freq", fmt::format("{}", aim_hertz / 1e6),
         "--timing-allow-fail", "--no-promote-globals", "--placer-heap-timingweight", "40",
         "--seed", std::to_string(seed), "--post-route", "set_clock.py", "--asc",
         fmt::format("{}.asc", seed)});
    const bool is_too_full =
        !is_within(used_in(routed.output), chip.has) ||
        routed.output.find("Unable to find legal placement") != std::string::npos;
    if (routed.status != 0 && !is_too_full) fail(routed);
    return routed.output;
}

void run_flow(const fs::path& folder, const std::vector<EmittedFile>& design, const Chip& chip,
              const std::string& synthesis) {
    const fs::path work = folder / "work";
    synthesise(work, design, synthesis);
    Outcome outcome;
    int best_seed = 1;
    for (int seed = 1; seed <= most_seeds; ++seed) {
        const std::string log = place_and_route(work, chip, seed);
        if (const Outcome tried = outcome_of(log, chip); tried.most_hertz >= outcome.most_hertz) {
            outcome = tried;
            best_seed = seed;
            write_file(folder / "net.log", log);
        }
        if (outcome.most_hertz >= aim_hertz || outcome.most_hertz < near_miss * aim_hertz) break;
    }
    if (outcome.clock) {
        run_checked(icepack, {fmt::format("{}.asc", best_seed), "../net.bin"}, {work});
        fs::rename(work / "net.pcf", folder / "net.pcf");
    }
    fs::remove_all(work);
}

}  // namespace

Outcome implement(std::vector<EmittedFile> design, const Chip& chip, bool use_dsp,
                  const std::function<void()>& on_start) {
    design.push_back(clock_script(chip));
    const std::string synthesis = synthesis_of("board", chip) + (use_dsp ? " -dsp" : "");
    const fs::path folder =
        cached("bitstream", key_of(design, chip).add(synthesis), [&](const fs::path& empty) {
            on_start();
            run_flow(empty, design, chip, synthesis);
        });
    Outcome outcome = outcome_of(read_text_file(folder / "net.log"), chip);
    outcome.folder = fs::absolute(folder);
    return outcome;
}

Resources pack_array(const std::vector<EmittedFile>& sources, const std::string& module,
                     const Chip& chip) {
    const std::string synthesis = fmt::format(
        "hierarchy -top {0}; proc; cd {0}; delete -port i_peek* o_peek_data; "
        "connect -nounset -set i_peek 1'b0; cd; {1}",
        module, synthesis_of(module, chip));
    const fs::path folder =
        cached("packed", key_of(sources, chip).add(synthesis), [&](const fs::path& empty) {
            synthesise(empty / "work", sources, synthesis);
            const ProcessResult packed =
                run_nextpnr(empty / "work", chip, {"--json", "design.json", "--pack-only"});
            if (packed.status != 0) fail(packed);
            write_file(empty / "net.log", packed.output);
            fs::remove_all(empty / "work");
        });
    return used_in(read_text_file(folder / "net.log"));
}

}  // namespace satlin::fpga
