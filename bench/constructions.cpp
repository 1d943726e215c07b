// Each machine file of the corpus, under each construction, on the host and on a GMP stepper.

#include <array>
#include <map>

#include "satlin/construct/compile.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/support/error.hpp"
#include "support/measure.hpp"
#include "support/paths.hpp"
#include "support/table.hpp"

using namespace satlin;
using namespace satlin::bench;

namespace {

constexpr std::uint64_t gmp_work = 2'000'000;

/// How many times quicker the host is, or why there is no figure.
std::string speed_up(const Source& source, Method method, double& least) {
    Net net;
    try {
        net = compile(std::get<Machine>(source.content), source.input,
                      {.method = method, .streamed = false})
                  .net;
    } catch (const LimitError&) {
        return "too large";
    }
    HostEngine host(net);
    // Enough ticks to be typical, and few enough that GMP gets through them.
    const std::uint64_t horizon = std::max<std::uint64_t>(gmp_work / net.neurons.size(), 50);
    const double ratio =
        tick_time(*make_gmp_stepper(net), horizon, 0.02) / tick_time(host, horizon, 0.02);
    least = std::min(least, ratio);
    return fmt::format("{:.0f}{}", ratio, host.path() == HostEngine::Path::graph ? "" : " (wide)");
}

}  // namespace

int main() {
    const std::filesystem::path folder = testing::shared_dir() / "machines";
    std::map<std::string, std::string> inputs;
    for (const testing::Row& row : testing::read_table(folder / "cases.tsv")) {
        if (row.at("file").find("dialect_") == std::string::npos)
            inputs.emplace(row.at("file"), row.at("input"));
    }
    double least = 1e300;
    fmt::print("{:42} {:>12} {:>12} {:>12} {:>12}\n", "times GMP", "compact", "four-level",
               "two-level", "real-time");
    for (const auto& [file, input] : inputs) {
        const Source source = load_source(folder / file, input);
        fmt::print("{:42}", file);
        for (const Method method :
             {Method::compact, Method::four_level, Method::two_level, Method::real_time}) {
            fmt::print(" {:>12}", speed_up(source, method, least));
        }
        fmt::print("\n");
        std::fflush(stdout);
    }
    fmt::print("least: {:.0f}\n", least);
}
