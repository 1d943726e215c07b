// Searches seeded random gated models for an error above the proved bound.
// Usage: gated_bounds [MODELS [FIRST_SEED]]

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "support/parallel.hpp"
#include "support/random_gated.hpp"

int main(int argc, char** argv) {
    using namespace satlin::testing;
    constexpr int tries = 200;
    std::vector<GatedTrial> trials(argc > 1 ? std::stoul(argv[1]) : 300);
    const std::uint64_t first = argc > 2 ? std::stoul(argv[2]) : 0;
    satlin::parallel_for(trials.size(), [&](std::size_t i) {
        const RandomGated made = random_gated(first + i);
        trials[i] = search_gated(made, made.model, first + i, tries);
        if (trials[i].share_of_bound > 1)
            fmt::print("seed {} ({}): {} times the bound\n", first + i, made.layers,
                       trials[i].share_of_bound);
    });
    std::vector<double> shares;
    for (const GatedTrial& trial : trials) {
        if (trial.outcome == GatedTrial::Outcome::searched) shares.push_back(trial.share_of_bound);
    }
    std::ranges::sort(shares);
    fmt::print("{} models: {} searched, {} not proved, {} too wide for arrays; {:.0f} s of CPU\n",
               trials.size(), shares.size(),
               std::ranges::count(trials, GatedTrial::Outcome::not_proved, &GatedTrial::outcome),
               std::ranges::count(trials, GatedTrial::Outcome::too_wide, &GatedTrial::outcome),
               static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    if (shares.empty()) return 1;
    fmt::print("error found / bound proved: median {:.3f}, largest {:.3f}\n",
               shares[shares.size() / 2], shares.back());
    return shares.back() <= 1 ? 0 : 1;
}
