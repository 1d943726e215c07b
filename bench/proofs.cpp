// Times the proofs that nets run their machines, in processor seconds.
//
//     bench_proofs [MACHINE...]
//
// The machines are files, or in bbchallenge notation. With none, it times two famous machines, any
// corpus of public machine files, and some whole `satlin check` commands.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "satlin/check/machine.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/support/process.hpp"
#include "support/beaver.hpp"
#include "support/measure.hpp"
#include "support/paths.hpp"

using namespace satlin;

namespace {

using Arguments = std::vector<std::string>;

constexpr std::chrono::seconds time_limit{60};
constexpr std::array methods{Method::compact, Method::four_level, Method::two_level,
                             Method::real_time};
constexpr const char* minsky =
    "3RA2RA3RF0LB_0LB1LA1LB0LB_---2LC1LD3LC_3RE1LG1LD3LD_3LC2RE1RE3RE_2LC2RF1RF3RF_3RF1RG0RA0RG";

/// Of the proof alone, without compiling.
double proof_seconds(const std::string& machine, Method method) {
    const Source source = load_source(machine);
    const CompiledMachine compiled =
        compile(std::get<Machine>(source.content), source.input, {method});
    const std::clock_t start = std::clock();
    const CheckResult result =
        check_machine(compiled, compiled.net, CheckLimits::within(time_limit));
    if (result.verdict != Verdict::proved) fmt::print("{}: {}\n", machine, result.method);
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// For each construction, the slowest of the machines.
void time_proofs(std::string_view title, const Arguments& machines) {
    std::array<double, methods.size()> slowest{};
    for (std::size_t i = 0; i < methods.size(); ++i) {
        for (const std::string& machine : machines)
            slowest[i] = std::max(slowest[i], proof_seconds(machine, methods[i]));
    }
    fmt::print("{:<64}{:>12.2f}\n", title, fmt::join(slowest, ""));
    std::fflush(stdout);
}

double check_seconds(Arguments arguments) {
    arguments.insert(arguments.begin(), "check");
    return bench::child_seconds([&] {
        const auto folder = testing::source_dir() / "examples";
        if (run_process(testing::satlin_tool(), arguments, {folder, time_limit}).status != 0)
            fmt::print("{} is not proved\n", fmt::join(arguments, " "));
    });
}

Arguments corpus() {
    Arguments files;
    for (const char* format : {"jflap", "morphett", "yaml"}) {
        std::error_code missing;
        const auto folder = testing::shared_dir() / "machines" / format;
        for (const auto& file : std::filesystem::directory_iterator(folder, missing)) {
            if (!file.path().filename().string().starts_with("dialect"))
                files.push_back(std::filesystem::absolute(file.path()));
        }
    }
    return files;
}

}  // namespace

int main(int argc, char** argv) {
    fmt::print("{:<64}{:>12}\n", "The proof alone",
               fmt::join(Arguments{"compact", "four-level", "two-level", "real-time"}, ""));
    for (const std::string& machine : Arguments(argv + 1, argv + argc))
        time_proofs(machine, {machine});
    if (argc > 1) return 0;

    const Arguments files = corpus();
    const std::string slowest =
        fmt::format("The slowest of the corpus's {} machines", files.size());
    time_proofs("The five-state busy beaver", {std::string(testing::five_state_beaver)});
    time_proofs("Minsky's universal machine", {minsky});
    if (!files.empty()) time_proofs(slowest, files);

    fmt::print("\nThe whole of satlin check\n");
    for (const Arguments& arguments :
         std::vector<Arguments>{{"adder.yaml", "--lines"},
                                {"adder.yaml", "--lines", "--construction", "two-level"},
                                {"brackets.jff", "--lines"},
                                {"space/anbn.stack"},
                                {"space/palindrome.stack"},
                                {"brackets.jff", "--bits", "4000", "--longest", "1000"},
                                {"space/anbn.stack", "--bits", "20", "--longest", "1000"},
                                {"adder.yaml", "--bits", "64", "--longest", "8"}}) {
        fmt::print("{:<64}{:>12.2f}\n", fmt::format("{}", fmt::join(arguments, " ")),
                   check_seconds(arguments));
    }
    double most = 0;
    for (const std::string& file : files) most = std::max(most, check_seconds({file, "--lines"}));
    if (!files.empty()) fmt::print("{:<64}{:>12.2f}\n", slowest + ", with --lines", most);
}
