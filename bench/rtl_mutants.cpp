// Changes one line of emitted RTL at a time, and checks each mutant that fails its testbench.
//
//     bench_rtl_mutants [COUNT [--all]]
//
// It fails if one of them is proved. With --all it also checks those that pass.

#include "support/rtl_mutants.hpp"

#include <fmt/core.h>

#include <map>

#include "satlin/check/rtl.hpp"
#include "satlin/support/error.hpp"

using namespace satlin;

namespace {

std::string verdict_of(const Datapath& datapath, std::span<const EmittedFile> files) {
    try {
        return std::string(to_string(check_rtl(datapath, "net", files).verdict));
    } catch (const Error&) {
        return "refused";
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::size_t count = argc > 1 ? std::stoul(argv[1]) : 100;
    const std::vector<testing::EmittedCore> cores = testing::cores_to_mutate();
    for (const auto& [kind, datapath, files] : cores) {
        if (testing::passes_testbench(files) == true && verdict_of(datapath, files) == "proved")
            continue;
        fmt::print("the {} fails with no change\n", kind);
        return 1;
    }
    std::mt19937_64 random(1);
    std::map<std::string, std::size_t> tally;
    for (std::size_t i = 0; i < count;) {
        const testing::EmittedCore& core = cores[i % cores.size()];
        const testing::RtlMutant mutant = testing::rtl_mutant_of(core, random);
        const std::optional<bool> passes = testing::passes_testbench(mutant.files);
        if (!passes) continue;
        const std::string result = fmt::format(
            "{}, {}", *passes ? "passes" : "fails",
            *passes && argc < 3 ? "not checked" : verdict_of(core.datapath, mutant.files));
        ++tally[result];
        fmt::print("{:>3} {:<19} {:<16} {:.120}\n", ++i, result, core.kind, mutant.change);
        std::fflush(stdout);
    }
    for (const auto& [result, times] : tally) fmt::print("{:>3} {}\n", times, result);
    return tally.contains("fails, proved") ? 1 : 0;
}
