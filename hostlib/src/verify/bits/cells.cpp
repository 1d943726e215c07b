#include <fmt/core.h>

#include <tuple>

#include "analysis/describe.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/support/error.hpp"
#include "verify/bits/word_runs.hpp"

namespace satlin {

checking::StateTest checking::within_cells(const Net& net, std::uint64_t cells) {
    std::vector<std::tuple<Rational, State, Bits>> stacks;
    for (const StackClaim& claim : net.stacks) {
        const Form form = without_lets(net, claim.value);
        State weights(net.neurons.size());
        for (const Term& term : form.terms) weights[term.source.index] = term.weight;
        stacks.emplace_back(form.bias, std::move(weights),
                            static_cast<Bits>(cells) * lowest_bit(claim.base));
    }
    return [stacks = std::move(stacks)](const SparseState& state) {
        for (const auto& [bias, weights, places] : stacks) {
            Rational stack = bias;
            for (const auto& [neuron, value] : state) stack += weights[neuron] * value;
            if (fraction_bits(stack) > places) return false;
        }
        return true;
    };
}

CheckResult check_cells(const Plan& plan, const CompiledMachine* machine, const Words& words,
                        const CheckLimits& limits) {
    // The plan's net may list the same neurons and inputs in another order than the machine does.
    const Net& net = machine != nullptr ? machine->net : plan.net;
    const checking::WordFeed feed = checking::WordFeed::up_to(net, machine, words);
    const bool needs_stacks = feed.holder != nullptr || some_grow(plan, Growth::per_tick);
    if (!plan.exact || (!plan.graph && needs_stacks) || plan.net.stacks.size() != net.stacks.size())
        throw InputError("this net has no proved stacks, so `longest` needs `bits`");
    if (net.stacks.empty()) return {Verdict::proved, "The net has no stack to outgrow."};
    const std::uint64_t longest = words.longest.value_or(max_cells);
    const checking::WordRuns runs{net, feed, checking::within_cells(net, plan.cells),
                                  plan.ticks.value_or(for_ever)};
    const checking::WordsSurvey survey =
        runs.run_all(longest, std::vector(net.stacks.size(), plan.cells), limits);
    CheckResult result = runs.verdict(survey, longest, fmt::format("{} cells", plan.cells));
    if (const std::optional<Counterexample>& found = survey.failure) {
        result.method += fmt::format(" The word '{}' is out of space at tick {}.",
                                     found->word.value_or(""), found->tick);
    }
    return result;
}

}  // namespace satlin
