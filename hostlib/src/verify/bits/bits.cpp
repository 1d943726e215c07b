#include "satlin/check/bits.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "analysis/describe.hpp"
#include "analysis/growth.hpp"
#include "analysis/value_sets.hpp"
#include "ir/input_grid.hpp"
#include "ir/tick_graph.hpp"
#include "verify/bits/failing_word.hpp"
#include "verify/bits/word_runs.hpp"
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

/// How many digits of a stack always fit in so many fraction bits.
std::uint64_t digits_in(const StackClaim& claim, Bits bits) {
    if (!std::has_single_bit(claim.base)) return 0;
    const std::uint32_t any =
        std::reduce(claim.digits.begin(), claim.digits.end(), claim.base, std::bit_or());
    return (bits + std::countr_zero(any)) / std::countr_zero(claim.base);
}

checking::WordFeed feed_for(const Net& net, const CompiledMachine* machine, const Words& words) {
    net.require_first_order("`longest`");
    std::optional<checking::WordFeed> feed = checking::WordFeed::of(net, machine, words.letters);
    if (words.longest > max_cells) throw LimitError("`longest` can be at most {}", max_cells);
    if (!feed) throw InputError("`longest` needs a machine, or a net that takes words on lines");
    return std::move(*feed);
}

/// The verdict on words that were all safe below some length, with the rest of its sentence.
CheckResult up_to_length(const checking::WordsSurvey& survey, const checking::WordFeed& feed,
                         std::uint64_t longest) {
    if (survey.safe_below <= feed.shortest && longest >= feed.shortest)
        return {Verdict::unknown, "are not proved enough for any length of word."};
    const std::uint64_t length = std::min(survey.safe_below - 1, longest);
    CheckResult result{length == longest ? Verdict::proved : Verdict::bounded,
                       fmt::format("are enough for every word of up to {} symbols: {}.", length,
                                   survey.is_by_heights ? "by induction over the stacks' heights"
                                                        : "all were run")};
    if (length < longest) result.conditions["longest"] = length;
    return result;
}

class BitsCheck {
public:
    /// `machine` may be null.
    BitsCheck(Net net, const CompiledMachine* machine, Bits bits, const Budget& budget,
              const CheckLimits& limits, const Effort& effort, const Words& words)
        : machine_(machine),
          words_(machine != nullptr && machine->feed == Feed::initial_state ? machine : nullptr),
          asked_words_(words),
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
        if (asked_words_.longest) return check_words(*asked_words_.longest);
        // The net's own initial state must fit, whatever the budget says.
        BitsResult result = result_.enough >= asked() && start_fits() ? proved() : search();
        if (result.verdict == Verdict::proved && result.enough != for_ever && budget_.cells)
            check_own_run(result, *budget_.cells);
        return result;
    }

private:
    checking::Pairing with_truncation() const {
        const Net& net = plan_.net;
        checking::Pairing pairing{
            net, net, std::vector<std::size_t>(net.inputs.size()), {}, 0, plan_.input_range, bits_};
        std::iota(pairing.inputs.begin(), pairing.inputs.end(), 0);
        for (std::size_t i = 0; i < net.neurons.size(); ++i) pairing.watched.emplace_back(i, i);
        return pairing;
    }

    bool is_kept(const Rational& value) const {
        return is_dyadic(value) && fraction_bits(value) <= bits_;
    }

    checking::WordRuns runs_with(const checking::WordFeed& feed) const {
        checking::WordRuns runs{plan_.net, feed, {}, budget_.ticks.value_or(for_ever)};
        runs.fits = [this](const SparseState& state) {
            return std::ranges::all_of(state, [&](const auto& one) { return is_kept(one.second); });
        };
        if (!result_.counts_cells || !result_.enough) return runs;
        runs.long_run = [this, horizon = runs.horizon,
                         cells = *result_.enough](const State& start) {
            const checking::SearchPlan plan{horizon, effort_.search_work, 0, start};
            return checking::search_long_run(with_truncation(), plan, cells, limits_);
        };
        return runs;
    }

    BitsResult check_words(std::uint64_t longest) {
        const checking::WordFeed feed = feed_for(plan_.net, machine_, asked_words_);
        if (result_.enough == for_ever && plan_.net.stacks.empty()) return proved();
        std::vector<std::uint64_t> room;
        room.reserve(plan_.net.stacks.size());
        for (const StackClaim& claim : plan_.net.stacks) room.push_back(digits_in(claim, bits_));
        checking::WordsSurvey survey = runs_with(feed).run_all(longest, room, limits_);
        if (!survey.failure) {
            static_cast<CheckResult&>(result_) = up_to_length(survey, feed, longest);
            result_.method = fmt::format("{} fraction bits {}", bits_, result_.method);
            if (result_.verdict != Verdict::proved)
                result_.method += " Longer words were too many, or their runs too long.";
            return std::move(result_);
        }
        for (const auto& [neuron, value] : survey.state) {
            if (is_kept(value) || !survey.failure->neuron.empty()) continue;
            survey.failure->neuron = plan_.net.neurons[neuron].name;
            survey.failure->expected = value;
            survey.failure->actual = rounded_down(value, bits_);
        }
        // A replay of a plain net takes a word or a signal, and the signal is the surer.
        if (machine_ == nullptr && !survey.failure->signal.empty()) {
            result_.method = fmt::format(" It is the word '{}'.", *survey.failure->word);
            survey.failure->word.reset();
        }
        result_.shortest = survey.length <= std::max(survey.safe_below, feed.shortest);
        result_.counterexample = std::move(survey.failure);
        return refuted(std::string(result_.method));
    }

    /// The cells are the user's own promise, so it is checked where there is a run to check it on.
    void check_own_run(BitsResult& result, std::uint64_t cells) const {
        const Net& net = plan_.net;
        const MachineInput own =
            machine_ != nullptr ? machine_->input : MachineInput{asked_words_.own};
        const checking::WordFeed feed = checking::WordFeed::of(net, machine_, asked_words_.letters)
                                            .value_or(checking::WordFeed{.rows = {{}}});
        const bool is_driven = !net.inputs.empty() && words_ == nullptr;
        if (is_driven && (own.word.empty() || feed.spellings.empty())) return;
        checking::WordsSurvey survey;
        const CheckLimits limits = checking::at_most(effort_.solver_time, limits_);
        if (net.is_first_order()) {
            survey = runs_with(feed).run_one(own, limits);
        } else {
            const checking::SearchPlan plan{budget_.ticks.value_or(for_ever), effort_.search_work};
            checking::Survey run = checking::search_states(with_truncation(), plan, limits);
            survey = {std::move(run.failure), {}, run.ticks >= plan.ticks ? for_ever : 0};
        }
        if (survey.safe_below == for_ever) return;
        result.verdict = Verdict::bounded;
        result.conditions[result.counts_cells ? "cells" : "ticks"] =
            std::max(cells, result.enough.value_or(0));
        result.method =
            fmt::format("{} fraction bits {}, but the net's own run {}.", bits_, space(),
                        survey.failure ? fmt::format("needs more at tick {}", survey.failure->tick)
                                       : "is not shown to keep within that");
    }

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

    BitsResult refuted(const std::string& more = {}) {
        return finish(
            Verdict::refuted,
            (result_.shortest ? ". This is a shortest input on which they fail."
                              : ". They fail on this input, and perhaps on a shorter one.") +
                more);
    }

    BitsResult search() {
        const Net& net = plan_.net;
        const checking::Pairing pairing = with_truncation();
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
        return refuted();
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

    const CompiledMachine* machine_;
    /// Null unless the net starts with a word in its state.
    const CompiledMachine* words_;
    const Words& asked_words_;
    Bits bits_;
    const Budget& budget_;
    const CheckLimits& limits_;
    const Effort& effort_;
    Plan plan_;
    BitsResult result_;
};

BitsResult check(const Net& net, const CompiledMachine* machine, Bits bits, const Budget& budget,
                 const CheckLimits& limits, const Effort& effort, const Words& words) {
    require_few_enough(bits);
    if (limits.expired()) return {out_of_time()};
    return BitsCheck(net, machine, bits, budget, limits, effort, words).run();
}

}  // namespace

BitsResult check_bits(const Net& net, Bits bits, const Budget& budget, const CheckLimits& limits,
                      const Effort& effort, const Words& words) {
    return check(net, nullptr, bits, budget, limits, effort, words);
}

BitsResult check_bits(const CompiledMachine& compiled, Bits bits, const Budget& budget,
                      const CheckLimits& limits, const Effort& effort, const Words& words) {
    return check(compiled.net, &compiled, bits, budget, limits, effort, words);
}

CheckResult check_cells(const Plan& plan, const CompiledMachine* machine, const Words& words,
                        const CheckLimits& limits) {
    const checking::WordFeed feed = feed_for(plan.net, machine, words);
    if (!plan.exact || (!plan.graph && some_grow(plan, Growth::per_tick)))
        throw InputError("this net has no proved stacks, so `longest` needs `bits`");
    if (plan.net.stacks.empty()) return {Verdict::proved, "The net has no stack to outgrow."};
    const std::uint64_t longest = words.longest.value_or(max_cells);
    const checking::WordsSurvey survey =
        checking::WordRuns{plan.net, feed, within_cells(plan.net, plan.cells),
                           plan.ticks.value_or(for_ever)}
            .run_all(longest, std::vector(plan.net.stacks.size(), plan.cells), limits);
    CheckResult result = up_to_length(survey, feed, longest);
    result.method = fmt::format("{} cells {}", plan.cells, result.method);
    if (const std::optional<Counterexample>& found = survey.failure) {
        result.method += fmt::format(" The word '{}' is out of space at tick {}.",
                                     found->word.value_or(""), found->tick);
    }
    return result;
}

}  // namespace satlin
