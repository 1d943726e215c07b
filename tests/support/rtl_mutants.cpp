#include "support/rtl_mutants.hpp"

#include <fmt/format.h>

#include <array>
#include <regex>
#include <sstream>

#include "backend/verilog/core.hpp"
#include "satlin/compilation.hpp"
#include "support/emitted.hpp"
#include "support/random_graph.hpp"

namespace satlin::testing {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 19> replacements{{
    {" && ", " || "},
    {" \\|\\| ", " && "},
    {" \\+ ", " - "},
    {" - ", " + "},
    {" == ", " != "},
    {" != ", " == "},
    {"!(?=\\w)", ""},
    {" <= ", " <= ~"},
    {" \\| ", " & "},
    {" & ", " | "},
    {" << ", " >> "},
    {" >> ", " << "},
    {" = ", " = ~"},
    {"'b0", "'b1"},
    {"'b1", "'b0"},
    {" \\? ", " == 0 ? "},
    {"\\b\\d+\\b(?!')", "($& + 1)"},
    {"'([dh])[0-8]", "'$019"},
    {"\\bi_rst\\b(?=[ )])", "1'b0"},
}};

}  // namespace

std::vector<EmittedCore> cores_to_mutate() {
    const Datapath machine =
        Compilation("1RB1LB_1LA0LC_1RZ1LD_1RD0RA", {.cells = 64, .input = "1011"}).datapath();
    const Datapath gated = lower(random_graph_plan({.inputs = 2, .units = 2, .bits = 8}, 1));
    return {{"machine", machine, emit_core(machine, "net")},
            {"folded machine", machine, emit_core(machine, "net", fold(machine, 2))},
            {"gated net", gated, emit_core(gated, "net")},
            {"folded gated net", gated, emit_core(gated, "net", fold(gated, 2))}};
}

RtlMutant rtl_mutant_of(const EmittedCore& core, std::mt19937_64& random) {
    for (RtlMutant mutant{core.files};;) {
        EmittedFile& file = mutant.files[random() % mutant.files.size()];
        if (!file.name.ends_with(".sv")) continue;
        // What follows is a module's properties, which no simulation reads.
        const std::string code = file.text.substr(0, file.text.find("`ifdef FORMAL"));
        std::vector<std::pair<std::size_t, std::string>> lines;
        std::istringstream text(code);
        std::size_t start = 0;
        for (std::string line; std::getline(text, line); start += line.size() + 1)
            lines.emplace_back(start, line);
        for (int attempt = 0; attempt < 100; ++attempt) {
            const std::size_t number = random() % lines.size();
            const auto& [at, line] = lines[number];
            const auto& [pattern, replacement] = replacements.at(random() % replacements.size());
            if (line.find("//") != std::string::npos) continue;
            const std::regex site(pattern);
            const std::vector<std::smatch> sites(
                std::sregex_iterator(line.begin(), line.end(), site), {});
            if (sites.empty()) continue;
            const std::smatch& chosen = sites[random() % sites.size()];
            const std::size_t place = chosen.position();
            const std::string changed =
                std::string(line).replace(place, chosen.length(), chosen.format(replacement));
            file.text.replace(at, line.size(), changed);
            mutant.change = fmt::format("{}:{}: {}", file.name, number + 1, changed);
            return mutant;
        }
    }
}

std::optional<bool> passes_testbench(std::span<const EmittedFile> files) {
    const Emitted emitted(files);
    std::vector<std::string> arguments{"-g2012", "-s", "net_tb"};
    arguments.insert(arguments.end(), emitted.sources.begin(), emitted.sources.end());
    const ProcessOptions options{emitted.path(), std::chrono::seconds(20)};
    if (run_process({"iverilog", "iverilog"}, arguments, options).status != 0) return {};
    const ProcessResult run = run_process({"vvp", "iverilog"}, {"a.out"}, options);
    if (run.timed_out) return {};
    return run.output.find("PASS") != std::string::npos;
}

}  // namespace satlin::testing
