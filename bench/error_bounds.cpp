// Tests the error bounds on seeded random nets, and times the analysis of dense ones.
// Usage: error_bounds [NETS]

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <mutex>

#include "analysis/error_plan.hpp"
#include "support/error_trials.hpp"
#include "support/parallel.hpp"

namespace {

using namespace satlin;

double cpu_seconds() {
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

void time_dense_net(const Rational& spread) {
    std::mt19937_64 random(1);
    const Net net = testing::dense_net(random, 128, spread);
    const double start = cpu_seconds();
    const Plan plan = make_error_plan(net, {.ticks = 100, .error = ratio(1, 1000)});
    const NeuronPlan& widest = *std::ranges::max_element(plan.neurons, {}, &NeuronPlan::bits);
    fmt::print("128 neurons, weights within {}, 100 ticks: {:.2f} s of CPU, {} bits ({})\n",
               spread.get_d(), cpu_seconds() - start, widest.bits(), widest.reason);
}

/// Returns how many plans were faulty.
std::size_t run_trials(std::size_t count) {
    std::mutex mutex;
    std::size_t faults = 0;
    std::map<std::string, std::size_t> outcomes;
    std::vector<double> ratios;
    const double start = cpu_seconds();
    parallel_for(count, [&](std::size_t seed) {
        const testing::ErrorTrial trial = testing::run_error_trial(seed);
        const std::scoped_lock lock(mutex);
        ++outcomes[trial.plan ? trial.plan->neurons.front().reason : "no width is proved"];
        if (!trial.fault.empty()) {
            fmt::print("seed {}: {}\n", seed, trial.fault);
            ++faults;
        }
        if (trial.plan && trial.found.error > 0) {
            const Rational ratio = trial.found.error / std::ranges::max(trial.plan->output_errors);
            ratios.push_back(ratio.get_d());
        }
    });
    fmt::print("{} random nets, {} faults, {:.0f} s of CPU\n", count, faults,
               cpu_seconds() - start);
    for (const auto& [outcome, nets] : outcomes) fmt::print("{:8} {}\n", nets, outcome);
    std::ranges::sort(ratios);
    if (!ratios.empty()) {
        fmt::print("error found / bound proved: median {:.3f}, largest {:.9f}\n",
                   ratios[ratios.size() / 2], ratios.back());
    }
    return faults;
}

}  // namespace

int main(int argc, char** argv) {
    for (const int thousandths : {60, 150, 1000}) time_dense_net(ratio(thousandths, 1000));
    return run_trials(argc > 1 ? std::stoul(argv[1]) : 2000) == 0 ? 0 : 1;
}
