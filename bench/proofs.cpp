// Times the proof that each net runs its machine.
//
//     bench_proofs [MACHINE...]
//
// The machines are files, or in bbchallenge notation. By default they are the five-state busy
// beaver and Minsky's universal machine.

#include <fmt/core.h>

#include <array>
#include <ctime>

#include "satlin/check/machine.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/support/error.hpp"

using namespace satlin;

namespace {

constexpr std::chrono::seconds time_limit{30};
constexpr std::array constructions{"compact", "four-level", "two-level", "real-time"};

void time_proof(const Source& source, std::size_t method) {
    const CompiledMachine compiled =
        compile(std::get<Machine>(source.content), source.input, {static_cast<Method>(method)});
    const auto start = CheckLimits::Clock::now();
    const std::clock_t cpu_start = std::clock();
    const CheckResult result =
        check_machine(compiled, compiled.net, CheckLimits::within(time_limit));
    const std::chrono::duration<double> wall = CheckLimits::Clock::now() - start;
    fmt::print("  {:<10} {:>7} neurons  {:<7} {:>7.3f} s {:>7.3f} s CPU  {}\n",
               constructions[method], compiled.net.neurons.size(), to_string(result.verdict),
               wall.count(), static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC,
               result.method.substr(result.method.find(':') + 1));
}

}  // namespace

int main(int argc, char** argv) {
    std::vector<std::string> machines(argv + 1, argv + argc);
    if (machines.empty()) {
        machines = {"1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA",
                    "3RA2RA3RF0LB_0LB1LA1LB0LB_---2LC1LD3LC_3RE1LG1LD3LD_3LC2RE1RE3RE_2LC2RF1RF3RF_"
                    "3RF1RG0RA0RG"};
    }
    for (const std::string& machine : machines) {
        fmt::print("{}\n", machine);
        for (std::size_t method = 0; method < constructions.size(); ++method) {
            try {
                time_proof(load_source(machine), method);
            } catch (const Error& error) {
                fmt::print("  {:<10} {}\n", constructions[method], error.what());
            }
            std::fflush(stdout);
        }
    }
}
