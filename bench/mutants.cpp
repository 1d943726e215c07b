// Checks single-weight mutants of compiled nets, and judges each verdict by runs of its own.
//
//     bench_mutants [COUNT]
//
// It fails if a mutant that misbehaves is proved, or if a counterexample does not replay.

#include "support/mutants.hpp"

#include <fmt/core.h>

#include <array>

#include "satlin/formats/bbchallenge.hpp"
#include "support/beaver.hpp"
#include "support/random_machine.hpp"

using namespace satlin;

namespace {

constexpr std::array constructions{"compact", "four-level", "two-level", "real-time"};

struct Tally {
    /// By Verdict.
    std::array<std::size_t, 5> verdicts{};
    /// Seen to misbehave, but neither refuted nor proved.
    std::size_t missed = 0;
    std::size_t wrongly_proved = 0;
    std::size_t not_replayed = 0;
};

std::vector<Machine> machines(std::mt19937_64& random) {
    return {read_bbchallenge(testing::five_state_beaver, "beaver"),
            read_bbchallenge("1RB2LB---_2LA2RB1LB", "three symbols"),
            testing::random_turing_machine(random, {.symbols = 3, .stay_moves = true}),
            testing::random_stack_machine(random, {.stores = 2, .missing = 0.1}),
            testing::random_automaton(random, {.states = 4, .symbols = 3, .stores = 0})};
}

void try_mutant(const CompiledMachine& compiled, std::mt19937_64& random, Tally& tally) {
    const Net mutant = testing::mutant_of(compiled.net, random);
    const CheckResult result = check_machine(compiled, mutant);
    ++tally.verdicts.at(static_cast<std::size_t>(result.verdict));
    if (result.counterexample) {
        tally.not_replayed += testing::replays(compiled, mutant, *result.counterexample) ? 0 : 1;
    } else if (testing::misbehaves(compiled, mutant, random)) {
        ++(result.verdict == Verdict::proved ? tally.wrongly_proved : tally.missed);
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::size_t count = argc > 1 ? std::stoul(argv[1]) : 500;
    std::mt19937_64 random(1);
    const std::vector<Machine> all = machines(random);
    fmt::print(
        "construction  refuted unknown  tested  proved  missed  wrongly proved  not replayed\n");
    std::size_t wrong = 0;
    for (std::size_t method = 0; method < constructions.size(); ++method) {
        Tally tally;
        for (std::size_t i = method; i < count; i += constructions.size()) {
            const CompileOptions options{.method = static_cast<Method>(method), .streamed = false};
            try_mutant(compile(all[i % all.size()], {}, options), random, tally);
        }
        const auto& [refuted, unknown, tested, bounded, proved] = tally.verdicts;
        fmt::print("{:<13} {:>7} {:>7} {:>7} {:>7} {:>7} {:>15} {:>13}\n", constructions[method],
                   refuted, unknown, tested + bounded, proved, tally.missed, tally.wrongly_proved,
                   tally.not_replayed);
        std::fflush(stdout);
        wrong += tally.wrongly_proved + tally.not_replayed;
    }
    return wrong == 0 ? 0 : 1;
}
