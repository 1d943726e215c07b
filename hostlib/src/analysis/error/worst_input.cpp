// Searches for the input with the largest error. Seeded restarts run in doubles, and the best of
// their sequences are then measured in rationals against the Datapath.

#include "satlin/precision/worst_input.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/error/twins.hpp"
#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"
#include "ir/nodes.hpp"
#include "ir/operations.hpp"
#include "satlin/net/step.hpp"
#include "satlin/precision/guarantee.hpp"
#include "satlin/support/error.hpp"
#include "support/parallel.hpp"

namespace satlin {
namespace {

using namespace error_bounds;

constexpr std::size_t most_restarts = 8;
constexpr std::size_t least_restarts = 2;
/// A restart needs about this many runs of the net to find anything.
constexpr double least_runs = 24;
/// How many of the restarts' results are measured exactly, if that is cheap.
constexpr std::size_t finalists = 2;
constexpr std::uint64_t longest_search = 1024;
constexpr std::uint64_t shortest_search = 16;
/// At an effort of 1: multiplications of doubles in all, and of small rationals in a measurement.
constexpr double search_work = 8e7;
constexpr double measuring_work = 5e5;
constexpr double most_runs = 3000;
constexpr double most_choices = 256;
/// With more fraction bits, the plan's errors are hidden by the rounding of doubles.
constexpr Bits visible_bits = 44;

/// Products can double a value's bits in each tick. Past this many, the source's are cut to half as
/// many, which is far more than any plan keeps.
constexpr Bits longest_product = 2048;

/// Each input in units of its last place.
using Codes = std::vector<std::int64_t>;

/// The longest run that can be measured soon enough. Exact values grow with every tick.
std::size_t search_length(const Net& source, const Plan& plan, double terms, double effort) {
    Bits growth = 1;
    for (std::size_t node = 0; node < computed_nodes(source); ++node) {
        for (const Term& term : form_of(source, node).terms)
            growth = std::max(growth, bit_length(term.weight.get_den()));
    }
    if (!source.is_first_order()) growth = 0;
    const double bits_per_operation = source.first_non_dyadic() ? 50 : 500;
    const auto work = [&](double ticks) {
        return terms * ticks * (1 + ticks * static_cast<double>(growth) / bits_per_operation);
    };
    std::uint64_t length = std::min(plan.ticks.value_or(longest_search), longest_search);
    while (length > shortest_search &&
           work(static_cast<double>(length)) > measuring_work * effort) {
        length -= length / 8;
    }
    return length;
}

/// Inputs that the outputs have forgotten add nothing, and short runs allow more of them.
std::size_t useful_length(const Twins& twins, const Net& source, std::size_t longest) {
    std::vector<std::size_t> slots;
    slots.reserve(source.outputs.size());
    for (const std::size_t output : source.outputs)
        slots.push_back(source.slot(neuron_signal(output)));
    // With no inputs there is one run, and all of it is worth measuring.
    if (source.inputs.empty()) return longest;
    return std::min(longest, shortest_search + 3 * twins.memory(slots, longest / 3));
}

/// One restart. It first looks for inputs on which the linearised net amplifies rounding most,
/// then steers each tick's rounding to the sign that adds to the error, then climbs on the error.
class Climber {
public:
    Climber(const Twins& twins, const Plan& plan, std::size_t length, std::size_t first_tick,
            std::uint64_t seed)
        : twins_(twins),
          net_(plan.net),
          first_tick_(std::max<std::size_t>(std::min(first_tick, length), 1)),
          random_(seed),
          codes_(length, Codes(net_.inputs.size())),
          states_(length + 1, twins.start()),
          weights_(length + 1, Numbers(twins.start().source.size())) {
        for (const Input& input : net_.inputs) {
            limits_.push_back(input_grid(input, plan.input_range));
            places_.push_back(std::exp2(-input.fraction_bits));
        }
        for (Codes& tick : codes_) tick = drawn();
    }

    /// The errors of rounded weights are largest where a steady input takes the net.
    void start_steady(bool is_high) {
        for (Codes& tick : codes_) {
            for (std::size_t i = 0; i < tick.size(); ++i)
                tick[i] = is_high ? limits_[i].last : limits_[i].first;
        }
    }

    /// Returns the error reached or, if it is not `visible`, how far the linearised net can go.
    double search(std::size_t output, double runs, bool visible) {
        target_ = net_.slot(neuron_signal(net_.outputs[output]));
        if (codes_.empty() || limits_.empty()) return 0;
        const double reach = climb(runs / 12, [&] { return linearise(run()); });
        if (!visible) return reach;
        const double choices = std::clamp(runs / 8, 2.0, most_choices);
        for (const int jitter : {0, 16, 4, 1}) {
            linearise(run());
            const double before = largest_error();
            const std::vector<Codes> kept = codes_;
            steer(static_cast<int>(choices), jitter);
            if (largest_error() < before) codes_ = kept;
        }
        return climb(runs / 3, [&] { return largest_error(); });
    }

    InputSequence inputs() const {
        InputSequence sequence;
        for (const Codes& tick : codes_) {
            std::vector<Rational>& values = sequence.emplace_back();
            for (std::size_t i = 0; i < tick.size(); ++i) {
                values.push_back(scaled(tick[i], -net_.inputs[i].fraction_bits));
            }
        }
        return sequence;
    }

private:
    /// A random code, which is an end of the range half the time.
    std::int64_t draw(std::size_t input) {
        const auto [first, last] = limits_[input];
        const std::uint64_t bits = random_();
        if ((bits & 1) != 0) return (bits & 2) != 0 ? first : last;
        return first + static_cast<std::int64_t>(bits >> 2) % (last - first + 1);
    }

    Codes drawn() {
        Codes codes(limits_.size());
        for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = draw(i);
        return codes;
    }

    void advance(std::size_t tick, const Codes& codes) {
        Twins::State& now = states_[tick];
        for (std::size_t i = 0; i < codes.size(); ++i) {
            now.source[i] = now.rounded[i] = static_cast<double>(codes[i]) * places_[i];
        }
        twins_.advance(now, states_[tick + 1]);
    }

    /// Runs both nets on the present inputs, and returns the last tick.
    std::size_t run() {
        std::size_t tick = 0;
        for (; tick < codes_.size() && !twins_.is_halted(states_[tick]); ++tick) {
            advance(tick, codes_[tick]);
        }
        return tick;
    }

    double largest_error() {
        double largest = 0;
        for (std::size_t tick = run(); tick >= first_tick_; --tick) {
            const Twins::State& state = states_[tick];
            largest = std::max(largest, std::abs(state.rounded[target_] - state.source[target_]));
        }
        return largest;
    }

    /// Finds how the target's error at tick `last` depends on earlier errors, and how far they can
    /// take it.
    double linearise(std::size_t last) {
        std::ranges::fill(weights_[last], 0);
        weights_[last][target_] = 1;
        double reach = 0;
        for (std::size_t tick = last; tick > 0; --tick) {
            reach += twins_.pull_back(states_[tick - 1], weights_[tick], weights_[tick - 1]);
        }
        return reach;
    }

    /// Sets one input to one value for a few ticks, and keeps the change if it scores more.
    double climb(double runs, const std::function<double()>& score) {
        double best = score();
        for (int attempt = 0; attempt < runs; ++attempt) {
            // Late ticks matter most to a stable net, and early ones to an unstable one.
            const std::size_t reach = std::max<std::size_t>(codes_.size() >> (random_() % 8), 1);
            const std::size_t offset = random_() % reach;
            const std::size_t first = random_() % 2 == 0 ? offset : codes_.size() - 1 - offset;
            const std::size_t count = std::min(codes_.size() - first, 1 + random_() % reach / 4);
            const std::size_t input = random_() % limits_.size();
            const std::int64_t code = draw(input);
            Codes old(count);
            for (std::size_t i = 0; i < count; ++i) {
                old[i] = std::exchange(codes_[first + i][input], code);
            }
            const double result = score();
            if (result > best) {
                best = result;
                continue;
            }
            for (std::size_t i = 0; i < count; ++i) codes_[first + i][input] = old[i];
        }
        return best;
    }

    /// The first-order effect on the target of the errors after `tick`.
    double effect(std::size_t tick) const {
        const Twins::State& state = states_[tick];
        double total = 0;
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
            const std::size_t slot = limits_.size() + i;
            total += weights_[tick][slot] * (state.rounded[slot] - state.source[slot]);
        }
        return total;
    }

    /// Takes the best of `choices` inputs at each tick. They are within `jitter` places of the
    /// present ones, which keeps the linearisation good, or anywhere if it is 0.
    void steer(int choices, int jitter) {
        const double sign = random_() % 2 == 0 ? 1 : -1;
        for (std::size_t tick = 0; tick < codes_.size(); ++tick) {
            const Codes centre = codes_[tick];
            Codes choice = centre;
            double best = -infinity;
            for (int attempt = 0; attempt < choices; ++attempt) {
                advance(tick, choice);
                if (const double score = sign * effect(tick + 1); score > best) {
                    best = score;
                    codes_[tick] = choice;
                }
                for (std::size_t i = 0; i < choice.size(); ++i) {
                    const auto move = static_cast<int>(random_() % (2 * jitter + 1)) - jitter;
                    choice[i] = jitter == 0 ? draw(i)
                                            : std::clamp(centre[i] + move, limits_[i].first,
                                                         limits_[i].last);
                }
            }
            advance(tick, codes_[tick]);
        }
    }

    const Twins& twins_;
    const Net& net_;
    std::size_t first_tick_;
    std::mt19937_64 random_;
    std::vector<InputGrid> limits_;
    Numbers places_;
    std::vector<Codes> codes_;
    std::vector<Twins::State> states_;
    std::vector<Numbers> weights_;
    std::size_t target_ = 0;
};

/// Places in Net::outputs, the one with the largest bound first. Exact ones come only if all are.
std::vector<std::size_t> targets(const Plan& plan) {
    std::vector<std::size_t> outputs;
    for (std::size_t i = 0; i < plan.output_errors.size(); ++i) {
        if (plan.output_errors[i] > 0) outputs.push_back(i);
    }
    std::ranges::stable_sort(outputs, [&](std::size_t a, std::size_t b) {
        return plan.output_errors[a] > plan.output_errors[b];
    });
    if (outputs.empty()) outputs.push_back(0);
    return outputs;
}

/// False if the state has grown long and may not be cut, since AND and division see every digit.
bool keep_short(const Net& source, State& state) {
    const auto is_long = [](const Rational& value) {
        return size_in_bits(value) > longest_product;
    };
    if (source.is_first_order() || std::ranges::none_of(state, is_long)) return true;
    for (Rational& value : state) value = rounded_down(value, longest_product / 2);
    return std::ranges::none_of(source.lets, [](const Let& let) {
        return let.has_operands() && let.operation != Operation::product;
    });
}

/// Cuts weights of hundreds of digits, as a high-order filter has, 128 bits below twice the plan's
/// width. Reducing their fractions would take most of the time, and changes nothing that shows.
Net with_shorter_weights(Net net, const Plan& plan) {
    const Bits places = 2 * widest_fraction_bits(plan) + 128;
    const auto cut = [&](Rational& number) {
        if (bit_length(number.get_den()) > places && !is_dyadic(number))
            number = rounded_down(number, places);
    };
    for (Neuron& neuron : net.neurons) {
        cut(neuron.form.bias);
        for (Term& term : neuron.form.terms) cut(term.weight);
    }
    return net;
}

}  // namespace

bool MeasuredError::refutes(const Plan& plan) const {
    return halts_differ ||
           (plan.has_bound() &&
            !std::ranges::equal(output_errors, plan.output_errors, std::less_equal{}));
}

MeasuredError measure_error(const Net& source, const Plan& plan, InputSequence inputs,
                            std::uint64_t first_tick) {
    MeasuredError found{.output_errors = std::vector<Rational>(source.outputs.size())};
    State exact = source.initial_state();
    const Datapath datapath = lower(plan, Layout::flat);
    DatapathState state = reset_state(datapath);
    std::size_t worst_tick = 0;
    for (std::size_t tick = 0;; ++tick) {
        const State rounded = neuron_values(datapath, state);
        for (std::size_t i = 0; tick >= first_tick && i < source.outputs.size(); ++i) {
            const Rational error = abs(exact[source.outputs[i]] - rounded[source.outputs[i]]);
            if (error > found.output_errors[i]) found.output_errors[i] = error;
            if (error <= found.error) continue;
            found.error = error;
            found.output = i;
            worst_tick = tick;
        }
        found.halts_differ = is_halted(source, exact) != is_halted(plan.net, rounded);
        if (found.halts_differ) worst_tick = tick;
        if (tick == inputs.size() || found.halts_differ || is_halted(source, exact)) break;
        try {
            exact = step(source, exact, inputs[tick]);
        } catch (const FaultError&) {
            break;
        }
        if (!keep_short(source, exact) ||
            !step(datapath, state, input_codes(datapath, inputs[tick])))
            break;
    }
    inputs.resize(worst_tick);
    found.inputs = std::move(inputs);
    return found;
}

std::vector<InputSequence> error_bounds::bad_inputs(const Twins& twins, const Plan& plan,
                                                    const std::vector<std::size_t>& targets,
                                                    std::size_t length,
                                                    const SearchOptions& options) {
    const double run_work = twins.work() * static_cast<double>(length + 1);
    const double all_runs = search_work / run_work;
    const std::size_t restarts =
        std::clamp(static_cast<std::size_t>(all_runs / least_runs), least_restarts, most_restarts);
    const double runs =
        options.effort * std::min(all_runs / static_cast<double>(restarts), most_runs);
    const bool visible = std::ranges::all_of(plan.neurons, [](const NeuronPlan& neuron) {
        return neuron.fraction_bits <= visible_bits;
    });

    std::vector<std::pair<double, InputSequence>> results(restarts);
    parallel_for(restarts, [&](std::size_t i) {
        Climber climber(twins, plan, length, options.first_tick, options.seed * most_restarts + i);
        // With more inputs, these two corners are too few to be worth half the restarts.
        if (plan.net.inputs.size() == 1 && i % 2 == 1) climber.start_steady(i % 4 == 1);
        const double score = climber.search(targets[i % targets.size()], runs, visible);
        results[i] = {score > 0 ? score : 0, climber.inputs()};
    });
    std::ranges::stable_sort(results, [](auto& a, auto& b) { return a.first > b.first; });
    std::vector<InputSequence> sequences(restarts);
    for (std::size_t i = 0; i < restarts; ++i) sequences[i] = std::move(results[i].second);
    return sequences;
}

MeasuredError find_worst_input(const Net& exact, const Plan& plan, const SearchOptions& options) {
    if (exact.outputs.empty()) return {};
    const Net source = with_shorter_weights(exact, plan);
    const Twins twins({source, plan.input_range}, lower(plan, Layout::flat));
    const std::size_t first_tick =
        std::min({options.first_tick, longest_search, plan.ticks.value_or(longest_search)});
    const std::size_t length = std::max(
        first_tick,
        useful_length(twins, source, search_length(source, plan, twins.work(), options.effort)));
    std::vector<InputSequence> found = bad_inputs(twins, plan, targets(plan), length, options);
    const bool is_slow = twins.work() * static_cast<double>(length + 1) > measuring_work;
    std::vector<MeasuredError> measured(is_slow ? 1 : finalists);
    parallel_for(measured.size(), [&](std::size_t i) {
        measured[i] = measure_error(source, plan, std::move(found[i]), first_tick);
    });
    return *std::ranges::max_element(measured, [&](const auto& a, const auto& b) {
        return a.refutes(plan) != b.refutes(plan) ? b.refutes(plan) : a.error < b.error;
    });
}

}  // namespace satlin
