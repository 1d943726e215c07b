#include "satlin/check/bits.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "analysis/describe.hpp"
#include "analysis/growth.hpp"
#include "analysis/value_sets.hpp"
#include "ir/input_grid.hpp"
#include "ir/tick_graph.hpp"
#include "verify/bits/word_runs.hpp"
#include "verify/datapath/induction.hpp"
#include "verify/datapath/read_back.hpp"
#include "verify/nets/state_search.hpp"

namespace satlin {
namespace {

/// Other words can reach cases that are not in the compiled word's tick graph, so the induction is
/// allowed this many more.
constexpr std::size_t spare_cases = 200'000;
/// A word this long leaves two digits on a stack, which the induction generalises to any number.
constexpr std::size_t long_word = 4;
constexpr std::uint64_t greedy_factor = 32;
/// A search spends at most its work divided by this on one word.
constexpr std::uint64_t word_share = 16;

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
        if (result.verdict >= Verdict::bounded && is_of_own_word()) {
            result.verdict = Verdict::bounded;
            result.conditions["input"] = std::vector{own_word()};
        }
        return result;
    }

private:
    /// Unless its stacks are proved, a bound for a machine's net holds only for its initial state.
    bool is_of_own_word() const { return words_ != nullptr && !result_.counts_cells; }
    std::string own_word() const {
        return word_text(symbols_of(words_->machine), words_->input.word);
    }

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

    checking::WordRuns runs_with(const checking::WordFeed& feed,
                                 const checking::StateTest& in_scope = {}) const {
        checking::WordRuns runs{plan_.net, feed, {}, budget_.ticks.value_or(for_ever)};
        runs.in_scope = in_scope;
        runs.fits = [this](const SparseState& state) {
            return std::ranges::all_of(state, [&](const auto& one) { return is_kept(one.second); });
        };
        if (!result_.counts_cells || !result_.enough) return runs;
        runs.long_run = [this, in_scope, horizon = runs.horizon,
                         cells = *result_.enough](const State& start) {
            const checking::SearchPlan plan{horizon, effort_.search_work, 0, start, in_scope};
            return checking::search_long_run(with_truncation(), plan, cells, limits_);
        };
        return runs;
    }

    BitsResult check_words(std::uint64_t longest) {
        const checking::WordFeed feed =
            checking::WordFeed::up_to(plan_.net, machine_, asked_words_);
        if (result_.enough == for_ever && plan_.net.stacks.empty() && words_ == nullptr)
            return proved();
        std::vector<std::uint64_t> room;
        room.reserve(plan_.net.stacks.size());
        for (const StackClaim& claim : plan_.net.stacks) room.push_back(digits_in(claim, bits_));
        const checking::WordRuns runs = runs_with(feed);
        checking::WordsSurvey survey = runs.run_all(longest, room, limits_);
        if (survey.failure) {
            take_failure(std::move(survey), feed);
            return refuted(std::string(result_.method));
        }
        static_cast<CheckResult&>(result_) =
            runs.verdict(survey, longest, fmt::format("{} fraction bits", bits_));
        return std::move(result_);
    }

    /// Tries only some of the words, so the one that fails may not be a shortest.
    void search_words(const checking::SearchPlan& plan) {
        const checking::WordFeed feed = checking::WordFeed::up_to(plan_.net, words_, {});
        checking::WordRuns runs = runs_with(feed, plan.in_scope);
        std::uint64_t step_work = 50 + bits_ / 4;
        for (const Neuron& neuron : plan_.net.neurons) step_work += 1 + neuron.form.terms.size();
        runs.horizon = plan.ticks;
        runs.most_steps = plan.work / word_share / step_work;
        // Each symbol takes at least one bit, so a word this long cannot fit.
        take_failure(runs.find_failure(bits_ + 2, limits_), feed);
    }

    void take_failure(checking::WordsSurvey survey, const checking::WordFeed& feed) {
        if (!survey.failure) return;
        for (const auto& [neuron, value] : survey.state) {
            if (is_kept(value) || !survey.failure->neuron.empty()) continue;
            survey.failure->neuron = plan_.net.neurons[neuron].name;
            survey.failure->expected = value;
            survey.failure->actual = rounded_down(value, bits_);
        }
        // A plain net's run is replayed from a word or a signal. Only the signal has the guesses.
        if (machine_ == nullptr && !survey.failure->signal.empty()) {
            result_.method = fmt::format(" It is the word '{}'.", *survey.failure->word);
            survey.failure->word.reset();
        }
        result_.shortest = survey.length <= std::max(survey.safe_below, feed.shortest);
        result_.counterexample = std::move(survey.failure);
    }

    /// That the net keeps within `cells` is only the user's claim, so its own run is checked.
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
        const std::string extent =
            *result_.enough == for_ever
                ? "ever"
                : fmt::format("{} {}", *result_.enough,
                              result_.counts_cells ? "cells a stack" : "ticks");
        return "are proved enough for " + extent + (is_of_own_word() ? " on the given word" : "");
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
            plan.in_scope = checking::within_cells(net, std::min(asked(), max_cells));
        }
        const std::uint64_t safe_cells = result_.counts_cells ? result_.enough.value_or(0) : 0;
        if (words_ != nullptr) {
            search_words(plan);
        } else if (search_signals(pairing, plan, safe_cells)) {
            return finish(Verdict::proved,
                          ". Trying every input shows that they are enough for what was asked.");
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

    /// After t ticks, no stack has more digits than this number plus t.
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

}  // namespace satlin
