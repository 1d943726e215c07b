#include "satlin/check/bits.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/growth.hpp"
#include "analysis/value_sets.hpp"
#include "ir/input_grid.hpp"
#include "ir/tick_graph.hpp"
#include "verify/bits/failing_word.hpp"
#include "verify/datapath/induction.hpp"
#include "verify/datapath/read_back.hpp"

namespace satlin {
namespace {

/// Other words can reach cases that the compiled one cannot, so its graph is no guide to how many.
constexpr std::size_t spare_cases = 200'000;
/// Leaves two digits in a stack, which the induction takes to stand for any number.
constexpr std::size_t long_word = 4;
constexpr std::uint64_t greedy_factor = 32;

/// Whether a state has at most `cells` digits in every stack.
std::function<bool(const SparseState&)> within_cells(const Net& net, std::uint64_t cells) {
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

/// The most ticks for which counting bits shows that `bits` are enough.
std::optional<std::uint64_t> ticks_by_counting(const Net& net, Bits bits,
                                               const Range& input_range) {
    std::vector<Bits> ceilings;
    for (const NeuronValues& values : value_sets(net, input_range)) {
        ceilings.push_back(values.fraction_bits.value_or(no_ceiling));
    }
    bool grows = false;
    const auto is_enough = [&](std::uint64_t ticks) {
        const std::vector<GrowthBound> bounds = bound_growth(net, ticks, ceilings);
        grows = std::ranges::max(bounds, {}, &GrowthBound::per_tick).per_tick > 0;
        return std::ranges::max(bounds, {}, &GrowthBound::bits).bits <= bits;
    };
    if (!is_enough(0)) return std::nullopt;
    if (!grows) return for_ever;
    std::uint64_t low = 0;
    std::uint64_t high = 1;
    while (high < max_cells && is_enough(high)) low = std::exchange(high, 2 * high);
    while (high - low > 1) (is_enough((low + high) / 2) ? low : high) = (low + high) / 2;
    return low;
}

/// For a net that is not exact in binary, or not first-order, the plan holds only the net, and what
/// is shown about it comes from the search.
Plan exact_plan(Net net, const Budget& budget) {
    if (!net.first_non_dyadic() && net.is_first_order()) {
        return make_plan(std::move(net),
                         {{}, budget.ticks, {}, budget.input_range, budget.input_bits});
    }
    Plan plan;
    plan.net = with_input_bits(std::move(net), budget.input_bits);
    plan.input_range = budget.input_range;
    plan.exact = false;
    return plan;
}

void require_few_enough(Bits bits) {
    if (bits < 0 || bits > max_truncation_bits) {
        throw LimitError("a neuron can be truncated to at most {} bits", max_truncation_bits);
    }
}

class BitsCheck {
public:
    /// `words` is null unless the net starts with a word in its state.
    BitsCheck(Net net, const CompiledMachine* words, Bits bits, const Budget& budget,
              const CheckLimits& limits, const Effort& effort)
        : words_(words),
          bits_(bits),
          budget_(budget),
          limits_(limits),
          effort_(effort),
          plan_(exact_plan(std::move(net), budget)) {
        result_.counts_cells = plan_.graph && !plan_.net.stacks.empty();
    }

    BitsResult run() && {
        if (plan_.graph) result_.enough = cells_by_induction();
        if (plan_.exact && !result_.counts_cells && !result_.enough) {
            result_.enough = ticks_by_counting(plan_.net, bits_, plan_.input_range);
        }
        // The net's own initial state must fit, whatever the budget says.
        if (result_.enough >= asked() && start_fits()) return proved();
        return search();
    }

private:
    bool start_fits() const {
        return std::ranges::all_of(plan_.net.neurons, [&](const Neuron& neuron) {
            return fraction_bits(neuron.init) <= bits_;
        });
    }

    /// The space that the budget asks for.
    std::uint64_t asked() const {
        const std::uint64_t cells = budget_.cells.value_or(for_ever);
        if (!budget_.ticks || (words_ != nullptr && budget_.cells)) return cells;
        if (!result_.counts_cells) return std::min(cells, *budget_.ticks);
        return std::min(cells, plan_.cells < max_cells ? plan_.cells : for_ever);
    }

    /// Proves a Datapath exact whose registers all have these bits, and which refuses to lose any.
    std::optional<std::uint64_t> cells_by_induction() const {
        Datapath datapath =
            lower(truncating_plan(plan_.net, bits_, plan_.input_range), Layout::flat);
        for (Register& neuron : datapath.registers) neuron.low_bits = LowBits::checked;
        const checking::Starts starts = [&](std::uint32_t digits, const auto& add) {
            for (std::size_t length = 0; words_ != nullptr && length <= std::max(digits, 1U);
                 ++length) {
                for (const Word& word :
                     checking::all_words(input_symbols_of(words_->machine), length)) {
                    add(words_->start({word}));
                    if (length != 1) continue;
                    Word longer = word;
                    longer.resize(long_word, std::ranges::max(input_symbols_of(words_->machine)));
                    add(words_->start({longer}));
                }
            }
        };
        try {
            const std::size_t most = 4 * plan_.graph->nodes.size() + spare_cases;
            const std::uint64_t cells =
                checking::prove_by_induction(plan_.net, datapath, most, limits_, starts).cells;
            return cells > 0 ? std::optional(cells) : std::nullopt;
        } catch (const checking::Gap&) {
            return std::nullopt;
        }
    }

    std::string space() const {
        if (!result_.enough) return "are not proved enough for any space";
        if (*result_.enough == for_ever) return "are proved enough for ever";
        return fmt::format("are proved enough for {} {}", *result_.enough,
                           result_.counts_cells ? "cells a stack"
                           : words_ != nullptr  ? "ticks on the given word"
                                                : "ticks");
    }

    BitsResult finish(Verdict verdict, std::string_view more) {
        result_.verdict = verdict;
        result_.method = fmt::format("{} fraction bits {}{}", bits_, space(), more);
        return std::move(result_);
    }

    BitsResult proved() {
        return finish(Verdict::proved,
                      result_.enough == for_ever ? "." : ", which covers what was asked.");
    }

    BitsResult search() {
        const Net& net = plan_.net;
        checking::Pairing pairing{
            net, net, std::vector<std::size_t>(net.inputs.size()), {}, 0, plan_.input_range, bits_};
        std::iota(pairing.inputs.begin(), pairing.inputs.end(), 0);
        for (std::size_t i = 0; i < net.neurons.size(); ++i) pairing.watched.emplace_back(i, i);
        checking::SearchPlan plan{result_.counts_cells ? budget_.ticks.value_or(for_ever) : asked(),
                                  effort_.search_work, greedy_factor * effort_.search_work};
        if (result_.counts_cells && asked() != for_ever && start_fits()) {
            plan.in_scope = within_cells(net, std::min(asked(), max_cells));
        }
        const std::uint64_t safe_cells = result_.counts_cells ? result_.enough.value_or(0) : 0;
        if (words_ != nullptr) {
            auto [failure, shortest] =
                checking::find_failing_word(*words_, pairing, plan, safe_cells, limits_);
            result_.counterexample = std::move(failure);
            result_.shortest = shortest;
        } else if (search_signals(pairing, plan, safe_cells)) {
            return finish(Verdict::proved,
                          ". Trying every input shows that they are within what was asked.");
        }
        if (!result_.counterexample) {
            return finish(Verdict::unknown, limits_.expired()
                                                ? ". The time limit was reached."
                                                : ". No input was found on which they fail.");
        }
        return finish(Verdict::refuted,
                      result_.shortest
                          ? ". This is a shortest input on which they fail."
                          : ". They fail on this input, and perhaps on a shorter one.");
    }

    /// Returns whether no signal fails.
    bool search_signals(const checking::Pairing& pairing, const checking::SearchPlan& plan,
                        std::uint64_t safe_cells) {
        checking::Survey survey = checking::search_states(pairing, plan, limits_);
        const bool is_decided = survey.failure || survey.ticks >= plan.ticks;
        if (!is_decided && pairing.inputs.empty()) {
            survey = checking::search_long_run(pairing, plan, safe_cells, limits_);
        }
        const bool fails_at_once = survey.failure && survey.failure->tick == 0;
        std::uint64_t safe_ticks = survey.ticks;
        if (!result_.counts_cells && !fails_at_once) {
            result_.enough = safe_ticks = std::max(safe_ticks, result_.enough.value_or(0));
        } else if (safe_cells > deepest_start()) {
            safe_ticks = std::max(safe_ticks, safe_cells - deepest_start());
        }
        if (!survey.failure) return survey.ticks >= plan.ticks;
        result_.shortest = pairing.inputs.empty() || survey.failure->tick <= safe_ticks + 1;
        result_.counterexample = std::move(survey.failure);
        return false;
    }

    /// After t ticks no stack has more digits than this and t.
    std::uint64_t deepest_start() const {
        std::uint64_t depth = 0;
        for (std::size_t s = 0; plan_.graph && s < plan_.graph->stacks.size(); ++s) {
            const TickGraph::Stack& stack = plan_.graph->stacks[s];
            depth = std::max<std::uint64_t>(depth, stack.init.size());
            if (std::ranges::any_of(stack.copies, &TickGraph::Copy::restarts)) {
                depth = std::max<std::uint64_t>(depth, stack.window);
            }
        }
        return depth;
    }

    const CompiledMachine* words_;
    Bits bits_;
    const Budget& budget_;
    const CheckLimits& limits_;
    const Effort& effort_;
    Plan plan_;
    BitsResult result_;
};

BitsResult check(const Net& net, const CompiledMachine* words, Bits bits, const Budget& budget,
                 const CheckLimits& limits, const Effort& effort) {
    require_few_enough(bits);
    if (limits.expired()) return {out_of_time()};
    return BitsCheck(net, words, bits, budget, limits, effort).run();
}

}  // namespace

BitsResult check_bits(const Net& net, Bits bits, const Budget& budget, const CheckLimits& limits,
                      const Effort& effort) {
    return check(net, nullptr, bits, budget, limits, effort);
}

BitsResult check_bits(const CompiledMachine& compiled, Bits bits, const Budget& budget,
                      const CheckLimits& limits, const Effort& effort) {
    const bool holds_word = compiled.feed == Feed::initial_state;
    return check(compiled.net, holds_word ? &compiled : nullptr, bits, budget, limits, effort);
}

}  // namespace satlin
