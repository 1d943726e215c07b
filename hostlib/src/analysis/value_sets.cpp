#include "analysis/value_sets.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <utility>

#include "analysis/value_set.hpp"
#include "ir/input_grid.hpp"

namespace satlin {
namespace {

constexpr std::size_t most_parts = 6;
/// A longer form is summed as one interval.
constexpr std::size_t most_split_terms = 16;
/// A neuron's set changes freely this often; then its new ends go to ever coarser grids.
constexpr int free_changes = 8;
constexpr int finest_widening = 10;
constexpr int narrowing_passes = 2;
/// A horizon is followed tick by tick if it is this short, or costs this few terms.
constexpr std::uint64_t short_horizon = 32;
constexpr std::uint64_t horizon_work = 4096;

ValueSet constant_set(const Rational& value) {
    return {{Interval::around(value)}, places_of(value)};
}

ValueSet input_set(const Input& input, const Range& range) {
    const Bits places = input.fraction_bits;
    const auto [first, last] = input_grid(input, range);
    ValueSet set{{}, places};
    if (std::cmp_greater_equal(last - first, most_parts)) {
        set.parts = {{{below(scaled(first, -places))}, {above(scaled(last, -places))}}};
        return set;
    }
    for (std::int64_t code = first; code <= last; ++code) {
        set.parts.push_back(Interval::around(scaled(code, -places)));
    }
    tidy(set.parts, most_parts);
    return set;
}

struct WeightedSlot {
    std::size_t slot;
    Interval weight;
    Bits places;
};

/// A form in doubles, heaviest term first.
struct Equation {
    ValueSet bias;
    std::vector<WeightedSlot> terms;
    Operation operation = Operation::sum;
};

Equation make_equation(const Net& net, const Form& form) {
    Equation equation{constant_set(form.bias), {}};
    equation.terms.reserve(form.terms.size());
    for (const Term& term : form.terms) {
        equation.terms.push_back(
            {net.slot(term.source), Interval::around(term.weight), places_of(term.weight)});
    }
    std::ranges::stable_sort(equation.terms, std::greater{}, [](const WeightedSlot& term) {
        return std::abs(term.weight.high.at);
    });
    return equation;
}

/// `form` with the given lets written out, so that terms which cancel do so, if it stays short.
Form with_lets_inlined(const Form& form, const std::vector<Form>& lets) {
    Form result = form.bias;
    for (const Term& term : form.terms) {
        if (term.source.kind != Signal::Kind::let ||
            lets[term.source.index].terms.size() > most_split_terms) {
            result.terms.push_back(term);
        } else {
            result += term.weight * lets[term.source.index];
        }
    }
    const std::size_t unmerged = result.terms.size();
    result.normalise();
    const bool is_small = std::ranges::all_of(result.terms, [](const Term& term) {
        return mpz_size(term.weight.get_num_mpz_t()) + mpz_size(term.weight.get_den_mpz_t()) <= 8;
    });
    return is_small && unmerged <= 2 * most_split_terms ? result : form;
}

bool reads_lets(const Form& form) {
    return !form.terms.empty() && form.terms.back().source.kind == Signal::Kind::let;
}

/// Signals are numbered by Net::slot throughout.
class Interpreter {
public:
    Interpreter(const Net& net, const Range& input_range, std::optional<std::uint64_t> ticks)
        : first_neuron_(net.inputs.size()),
          first_let_(first_neuron_ + net.neurons.size()),
          equations_(net.slots()),
          sets_(net.slots()),
          changes_(net.slots()) {
        for (std::size_t i = 0; i < first_neuron_; ++i) {
            sets_[i] = input_set(net.inputs[i], input_range);
        }
        std::vector<Form> lets;
        for (const Let& let : net.lets) {
            const bool is_sum = let.operation == Operation::sum;
            Form form = !let.has_operands() && reads_lets(let.form)
                            ? with_lets_inlined(let.form, lets)
                            : let.form;
            Equation& equation = equations_[first_let_ + lets.size()] = make_equation(net, form);
            equation.operation = let.operation;
            lets.push_back(is_sum ? std::move(form) : let_signal(lets.size()));
        }
        for (std::size_t i = 0; i < net.neurons.size(); ++i) {
            const Form& form = net.neurons[i].form;
            equations_[first_neuron_ + i] = reads_lets(form)
                                                ? make_equation(net, with_lets_inlined(form, lets))
                                                : make_equation(net, form);
            sets_[first_neuron_ + i] = constant_set(net.neurons[i].init);
        }
        initial_ = sets_;
        update_lets();

        std::uint64_t terms = 1;
        for (const Equation& equation : equations_) terms += equation.terms.size();
        const bool stepped = ticks && *ticks <= std::max(short_horizon, horizon_work / terms);
        if (stepped) {
            for (std::uint64_t tick = 1; tick < *ticks && take_tick();) ++tick;
        } else {
            find_fixed_point();
            for (int pass = 0; pass < narrowing_passes; ++pass) narrow();
        }
    }

    /// Of the first `count` nodes.
    std::vector<NeuronValues> summaries(std::size_t count) const {
        std::vector<NeuronValues> values(count);
        for (std::size_t i = 0; i < count; ++i) values[i] = summary(first_neuron_ + i);
        return values;
    }

    std::vector<ValueSet> sets() && { return std::move(sets_); }

private:
    Interval term_hull(const WeightedSlot& term) const {
        return times(term.weight, hull(sets_[term.slot].parts));
    }

    Interval sum_hull(const Equation& equation) const {
        Interval sum = equation.bias.parts.front();
        for (const WeightedSlot& term : equation.terms) sum = sum + term_hull(term);
        return sum;
    }

    /// Adds one term at a time. Under a clamp, a partial sum that the remaining terms cannot bring
    /// back into (0, 1) is settled at once, and so does not crowd out the gaps that matter.
    IntervalUnion split_sum(const Equation& equation, bool clamped) const {
        const std::size_t count = equation.terms.size();
        std::array<Interval, most_split_terms + 1> rest{};
        for (std::size_t i = count; i-- > 0;) rest[i] = rest[i + 1] + term_hull(equation.terms[i]);
        IntervalUnion settled;
        IntervalUnion sums = equation.bias.parts;
        IntervalUnion next;
        for (std::size_t i = 0; i < count; ++i) {
            tidy(sums, 2 * most_parts);
            next.clear();
            for (const Interval& part : sets_[equation.terms[i].slot].parts) {
                const Interval addend = times(equation.terms[i].weight, part);
                for (const Interval& sum : sums) {
                    next.push_back(sum + addend);
                    const Interval outcome = saturate(next.back() + rest[i + 1]);
                    if (!clamped || !outcome.is_point()) continue;
                    if (settled.empty() || settled.back() != outcome) settled.push_back(outcome);
                    next.pop_back();
                }
            }
            sums.swap(next);
        }
        sums.insert(sums.end(), settled.begin(), settled.end());
        return sums;
    }

    ValueSet operation_image(const Equation& equation) const {
        const std::size_t left = equation.terms.front().slot;
        const std::size_t right = equation.terms.back().slot;
        ValueSet set = equation.operation == Operation::product && left == right
                           ? squared(sets_[left])
                           : combined(equation.operation, sets_[left], sets_[right]);
        tidy(set.parts, most_parts);
        return set;
    }

    /// A let's set, or a neuron's next set joined with `kept`.
    ValueSet image(std::size_t slot, const ValueSet& kept) const {
        const Equation& equation = equations_[slot];
        if (equation.operation == Operation::curve) return {{{{0}, {1}}}, endless};
        const bool clamped = slot < first_let_ || equation.operation == Operation::clamp;
        if (!clamped && equation.operation != Operation::sum) return operation_image(equation);
        ValueSet set{equation.terms.size() > most_split_terms ? IntervalUnion{sum_hull(equation)}
                                                              : split_sum(equation, clamped),
                     equation.bias.places};
        for (const WeightedSlot& term : equation.terms) {
            set.places =
                std::max(set.places, places_of_product(term.places, sets_[term.slot].places));
        }
        if (clamped) {
            for (Interval& part : set.parts) part = saturate(part);
            set.places = std::max<Bits>(set.places, 0);
            set.reduce();
            set.parts.insert(set.parts.end(), kept.parts.begin(), kept.parts.end());
            set.places = std::max(set.places, kept.places);
        }
        tidy(set.parts, most_parts);
        return set;
    }

    void update_lets() {
        for (std::size_t slot = first_let_; slot < sets_.size(); ++slot) {
            sets_[slot] = image(slot, {});
        }
    }

    /// Returns whether any set grew.
    bool take_tick() {
        std::vector<ValueSet> next;
        for (std::size_t slot = first_neuron_; slot < first_let_; ++slot) {
            next.push_back(image(slot, sets_[slot]));
        }
        const auto neurons = sets_.begin() + static_cast<std::ptrdiff_t>(first_neuron_);
        if (std::equal(next.begin(), next.end(), neurons)) return false;
        std::ranges::move(next, neurons);
        update_lets();
        return true;
    }

    /// Returns whether the set changed, which for a neuron happens a bounded number of times.
    bool grow(std::size_t slot) {
        ValueSet& set = sets_[slot];
        ValueSet next = image(slot, set);
        if (next == set) return false;
        const int excess = slot < first_let_ ? ++changes_[slot] - free_changes : 0;
        if (excess > 0) {
            if (next.places > set.places) next.places = endless;
            widen(next.parts, set.parts, std::max(0, finest_widening - excess));
            if (excess > 2 * finest_widening) next.parts = {{{0}, {1}}};
        }
        set = std::move(next);
        return true;
    }

    /// Always takes the signal that has cost least so far, so that a long form is not summed again
    /// for each step along a chain that it reads.
    void find_fixed_point() {
        std::vector<std::vector<std::size_t>> readers(sets_.size());
        using Job = std::pair<std::size_t, std::size_t>;
        std::priority_queue<Job, std::vector<Job>, std::greater<>> jobs;
        for (std::size_t slot = first_neuron_; slot < sets_.size(); ++slot) {
            for (const WeightedSlot& term : equations_[slot].terms) {
                readers[term.slot].push_back(slot);
            }
            jobs.emplace(0, slot);
        }
        std::vector<std::size_t> cost(sets_.size());
        std::vector<bool> waiting(sets_.size(), true);
        while (!jobs.empty()) {
            const std::size_t slot = jobs.top().second;
            jobs.pop();
            waiting[slot] = false;
            cost[slot] += std::max(equations_[slot].terms.size(), most_split_terms);
            if (!grow(slot)) continue;
            for (const std::size_t reader : readers[slot]) {
                if (!waiting[reader]) jobs.emplace(cost[reader], reader);
                waiting[reader] = true;
            }
        }
    }

    /// Recomputes each set from the others, which undoes some of the widening's overshoot.
    void narrow() {
        for (std::size_t slot = first_neuron_; slot < sets_.size(); ++slot) {
            if (slot < first_let_ && changes_[slot] == 0) continue;
            sets_[slot] = image(slot, initial_[slot]);
        }
    }

    NeuronValues summary(std::size_t slot) const {
        const ValueSet set = slot < first_let_ ? image(slot, initial_[slot]) : sets_[slot];
        const auto cut = [](const Interval& whole) {
            return Range{std::clamp(whole.low.at, -1.0, 2.0), std::clamp(whole.high.at, -1.0, 2.0)};
        };
        const Interval range = hull(set.parts);
        NeuronValues values{
            cut(range),           cut(sum_hull(equations_[slot])), std::nullopt,
            range.high == End{1}, set.greatest_magnitude(),        set.may_be_zero()};
        if (set.places != endless) values.fraction_bits = std::max<Bits>(set.places, 0);
        return values;
    }

    std::size_t first_neuron_;
    std::size_t first_let_;
    std::vector<Equation> equations_;
    std::vector<ValueSet> sets_;
    std::vector<ValueSet> initial_;
    std::vector<int> changes_;
};

}  // namespace

std::vector<NeuronValues> value_sets(const Net& net, const Range& input_range,
                                     std::optional<std::uint64_t> ticks) {
    return Interpreter(net, input_range, ticks).summaries(net.neurons.size());
}

std::vector<NeuronValues> node_values(const Net& net, const Range& input_range,
                                      std::optional<std::uint64_t> ticks) {
    return Interpreter(net, input_range, ticks).summaries(net.neurons.size() + net.lets.size());
}

std::vector<ValueSet> signal_sets(const Net& net, const Range& input_range) {
    return Interpreter(net, input_range, std::nullopt).sets();
}

}  // namespace satlin
