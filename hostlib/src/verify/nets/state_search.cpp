#include "verify/nets/state_search.hpp"

#include <algorithm>
#include <thread>
#include <unordered_set>

#include "ir/datapath/step.hpp"
#include "ir/sparse_step.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/support/error.hpp"
#include "support/parallel.hpp"

namespace satlin::checking {
namespace {

constexpr std::size_t max_rows = 1 << 16;
constexpr std::size_t greedy_states = 8;
constexpr std::size_t greedy_rows = 16;
/// Fewer steps than this do not repay a thread.
constexpr std::size_t steps_per_thread = 64;
constexpr std::size_t steps_per_batch = 4096;
constexpr std::uint64_t long_run_ticks = std::uint64_t{1} << 26;

void append_bytes(std::string& key, const Integer& number) {
    const std::size_t limbs = mpz_size(number.get_mpz_t());
    key.append(reinterpret_cast<const char*>(&limbs), sizeof limbs);
    key.append(reinterpret_cast<const char*>(mpz_limbs_read(number.get_mpz_t())),
               limbs * sizeof(mp_limb_t));
}

/// Appends a key that identifies the state, and takes far less memory than its rationals.
void append_bytes(std::string& key, const SparseState& state) {
    for (const auto& [neuron, value] : state) {
        key.append(reinterpret_cast<const char*>(&neuron), sizeof neuron);
        append_bytes(key, value.get_num());
        append_bytes(key, value.get_den());
    }
    key.append(sizeof(std::size_t), '\xff');
}

SparseState step_datapath(const Datapath& flat, const SparseState& from, const Row& row) {
    DatapathState state = reset_state(flat);
    std::ranges::fill(state.registers, 0);
    for (const auto& [neuron, value] : from)
        state.registers[neuron] = scaled(value, flat.registers[neuron].format.fraction).get_num();
    step(flat, state, input_codes(flat, row));
    return to_sparse(neuron_values(flat, state));
}

/// The pair of states that one run has reached.
struct Reached {
    SparseState expected;
    SparseState actual;
    /// A place among the search's moves.
    std::size_t move = 0;

    /// The bits of the longest value, and the total over all values.
    std::pair<Bits, Bits> length() const {
        std::pair<Bits, Bits> bits;
        for (const auto& entry : expected) {
            const Bits own = bit_length(entry.second.get_den());
            bits = {std::max(bits.first, own), bits.second + own};
        }
        return bits;
    }
};

/// The end of a step, with all that one thread can work out about it.
struct Arrival {
    Reached state;
    /// Empty if the run ends here.
    std::string key;
    std::optional<Counterexample> failure;
    /// Whether a net divided by zero: the checked net if there is a failure, or else the reference.
    bool is_fault = false;
};

class StateSearch {
public:
    StateSearch(const Pairing& pairing, const SearchPlan& plan) : pairing_(pairing), plan_(plan) {
        for (const Net* net : {&pairing.reference, &pairing.net}) {
            for (const Neuron& neuron : net->neurons) step_work_ += 1 + neuron.form.terms.size();
            for (const Let& let : net->lets) step_work_ += 1 + let.form.terms.size();
        }
        if (auto all = all_rows(pairing.reference, pairing.input_range, max_rows))
            rows_ = std::move(*all);
        const auto is_cut = [](const Let& let) {
            return let.is_activation() || let.operation == Operation::quotient;
        };
        const Net& net = pairing.net;
        if (pairing.bits && std::ranges::any_of(net.lets, is_cut) && !net.first_non_dyadic())
            truncated_ =
                lower(truncating_plan(net, *pairing.bits, pairing.input_range), Layout::flat);
    }

    Survey run(const CheckLimits& limits) && {
        admit(arrive(to_sparse(plan_.start.value_or(pairing_.reference.initial_state())),
                     to_sparse(plan_.start.value_or(pairing_.net.initial_state()))),
              {});
        for (std::uint64_t tick = 0; !survey_.failure; ++tick) {
            if (!is_greedy_) survey_.ticks = next_.empty() ? for_ever : tick;
            if (next_.empty() || tick == plan_.ticks || !can_afford_tick()) break;
            if (!take_tick(limits)) break;
        }
        return std::move(survey_);
    }

private:
    /// The row that led on from the end of an earlier move.
    struct Move {
        std::size_t after = 0;
        std::size_t row = 0;
    };

    bool can_afford_tick() {
        const std::uint64_t needed = next_.size() * rows_.size() * step_work_;
        if (!is_greedy_ && (rows_.empty() || work_ + needed > plan_.work)) turn_greedy();
        if (!is_greedy_) return true;
        std::ranges::stable_sort(next_, std::greater(), &Reached::length);
        next_.resize(std::min(next_.size(), greedy_states));
        // Forgetting the states lets them come again, but keeps the memory small.
        if (seen_.size() > steps_per_batch) seen_.clear();
        return work_ < plan_.greedy_work;
    }

    void turn_greedy() {
        is_greedy_ = true;
        work_ = 0;
        if (plan_.greedy_work == 0) next_.clear();
        if (!rows_.empty() && rows_.size() <= greedy_rows) return;
        first_row_ = rows_.size();
        for (std::size_t seed = 0; seed < greedy_rows; ++seed) {
            rows_.push_back(RandomSignal(pairing_.reference, pairing_.input_range, seed).next());
        }
    }

    /// Returns false if the time is up.
    bool take_tick(const CheckLimits& limits) {
        const std::vector<Reached> level = std::exchange(next_, {});
        const std::size_t rows = rows_.size() - first_row_;
        const std::size_t steps = level.size() * rows;
        for (std::size_t first = 0; first < steps && !survey_.failure; first += steps_per_batch) {
            if (limits.expired()) return false;
            std::vector<Arrival> batch(std::min(steps_per_batch, steps - first));
            const auto move_of = [&](std::size_t i) {
                return std::pair(&level[(first + i) / rows], first_row_ + (first + i) % rows);
            };
            const std::size_t threads = add_steppers(batch.size());
            const auto work = [&](std::size_t thread) {
                for (std::size_t i = thread; i < batch.size(); i += threads) {
                    batch[i] = step(steppers_[thread], *move_of(i).first, rows_[move_of(i).second]);
                }
            };
            threads == 1 ? work(0) : parallel_for(threads, work);
            for (std::size_t i = 0; i < batch.size() && !survey_.failure; ++i) {
                admit(std::move(batch[i]), {move_of(i).first->move, move_of(i).second});
            }
        }
        return true;
    }

    /// Returns how many threads should share these steps.
    std::size_t add_steppers(std::size_t steps) {
        static const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
        const std::size_t threads = std::min(1 + steps / steps_per_thread, cores);
        while (steppers_.size() < threads) steppers_.emplace_back(pairing_.reference, pairing_.net);
        return threads;
    }

    Arrival step(std::pair<SparseStepper, SparseStepper>& steppers, const Reached& from,
                 const Row& row) const {
        SparseState expected;
        try {
            expected = steppers.first.step(from.expected, row);
        } catch (const FaultError&) {
            // The reference's run ends here, and leaves nothing to agree with.
            return {.is_fault = true};
        }
        const bool is_same = &pairing_.reference == &pairing_.net && from.expected == from.actual;
        if (is_same && !truncated_) return arrive(expected, expected);
        try {
            const Row own = pairing_.row_for_net(row);
            return arrive(expected, truncated_ ? step_datapath(*truncated_, from.actual, own)
                                               : steppers.second.step(from.actual, own));
        } catch (const FaultError&) {
            return {.failure = fault_of(
                        pairing_, [&](std::size_t i) { return value_in(expected, i); },
                        [&](std::size_t i) { return value_in(from.actual, i); }),
                    .is_fault = true};
        }
    }

    Arrival arrive(SparseState expected, SparseState actual) const {
        Arrival arrival;
        if (plan_.in_scope && !plan_.in_scope(expected)) return arrival;
        if (pairing_.bits) {
            for (auto& entry : actual) entry.second = pairing_.kept(entry.second);
            std::erase_if(actual, [](const auto& entry) { return entry.second == 0; });
        }
        const bool is_same = &pairing_.reference == &pairing_.net && expected == actual;
        if (!is_same) {
            arrival.failure =
                pairing_.difference([&](std::size_t i) { return value_in(expected, i); },
                                    [&](std::size_t i) { return value_in(actual, i); });
        }
        const std::optional<std::size_t>& halt = pairing_.reference.halt;
        if (halt && value_in(expected, *halt) == 1) return arrival;
        append_bytes(arrival.key, expected);
        if (!is_same) append_bytes(arrival.key, actual);
        arrival.state = {std::move(expected), std::move(actual)};
        return arrival;
    }

    void admit(Arrival arrival, Move move) {
        work_ += step_work_ + arrival.key.size();
        if (arrival.is_fault)
            (arrival.failure ? survey_.net_faults : survey_.reference_faults) = true;
        if (!arrival.failure &&
            (arrival.key.empty() || !seen_.insert(std::move(arrival.key)).second)) {
            return;
        }
        ++survey_.count;
        arrival.state.move = moves_.size();
        moves_.push_back(move);
        next_.push_back(std::move(arrival.state));
        if (!arrival.failure) return;

        Counterexample& failure = survey_.failure.emplace(std::move(*arrival.failure));
        for (std::size_t at = moves_.size() - 1; at != 0; at = moves_[at].after) {
            ++failure.tick;
            if (!pairing_.inputs.empty()) failure.signal.push_back(rows_[moves_[at].row]);
        }
        std::ranges::reverse(failure.signal);
    }

    const Pairing& pairing_;
    const SearchPlan& plan_;
    /// Only if truncation cuts some of the lets, as well as the neurons.
    std::optional<Datapath> truncated_;
    std::uint64_t step_work_ = 50;
    std::uint64_t work_ = 0;
    bool is_greedy_ = false;
    /// Those from `first_row_` on are tried in each state.
    std::vector<Row> rows_;
    std::size_t first_row_ = 0;
    /// A pair for each thread.
    std::vector<std::pair<SparseStepper, SparseStepper>> steppers_;

    std::unordered_set<std::string> seen_;
    std::vector<Move> moves_;
    std::vector<Reached> next_;
    Survey survey_;
};

}  // namespace

Survey search_states(const Pairing& pairing, const SearchPlan& plan, const CheckLimits& limits) {
    return StateSearch(pairing, plan).run(limits);
}

Survey search_long_run(const Pairing& pairing, SearchPlan plan, std::uint64_t safe_cells,
                       const CheckLimits& limits) {
    if (!pairing.inputs.empty() || safe_cells == 0) return {};
    Net net = pairing.reference;
    if (plan.start) net.set_initial_state(*plan.start);
    std::optional<HostEngine> engine;
    try {
        engine.emplace(std::move(net), Budget{.cells = std::min(safe_cells, max_cells)});
    } catch (const LimitError&) {
        return {};  // The stacks start too deep.
    }
    if (engine->path() != HostEngine::Path::graph || engine->plan()->cells > safe_cells) return {};
    const std::uint64_t last = std::min(plan.ticks, long_run_ticks);
    while (engine->status() == Status::running && engine->ticks() < last && !limits.expired()) {
        engine->run(std::min(last - engine->ticks(), long_run_ticks / 16));
    }
    const std::uint64_t done = engine->ticks();
    plan.start = engine->state();
    plan.ticks -= done;
    plan.greedy_work = 0;
    Survey survey = search_states(pairing, plan, limits);
    if (survey.failure) survey.failure->tick += done;
    if (survey.ticks != for_ever) survey.ticks += done;
    return survey;
}

}  // namespace satlin::checking
