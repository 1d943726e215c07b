#include "analysis/error_plan.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/error/design.hpp"
#include "analysis/error/rounding.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using namespace error_bounds;

/// The search for a horizon that can be met goes no further, and takes no more attempts.
constexpr std::uint64_t longest_offer = 1'000'000;
constexpr int most_attempts = 10;

double half_place(Bits bits) {
    return std::ldexp(0.5, -static_cast<int>(bits));
}

/// Turns a design into a plan.
class Drafter {
public:
    Drafter(const Survey& survey, const Design& design, const Budget& budget)
        : survey_(survey), design_(design), errors_(design.bits.size()) {
        plan_.net = survey.net();
        plan_.net.stacks.clear();
        plan_.cells = budget.cells.value_or(default_cells);
        plan_.ticks = budget.ticks;
        plan_.input_range = budget.input_range;
        plan_.exact = false;
        plan_.neurons.resize(design.bits.size());
    }

    Plan draft() && {
        bound_errors(round_net());
        for (std::size_t i = 0; i < errors_.size(); ++i) describe_range(i);
        explain();
        for (const std::size_t i : plan_.net.outputs) {
            plan_.output_errors.emplace_back(design_.exact[i] ? 0 : std::min(1.0, errors_[i]));
        }
        return std::move(plan_);
    }

private:
    /// Returns each neuron's noise: how far its rounded sum or initial value is from the true one.
    Numbers round_net() {
        const std::vector<Bits>& bits = design_.bits;
        Numbers allowances(bits.size());
        std::ranges::transform(bits, allowances.begin(), [&](Bits places) {
            return design_.weight_share * half_place(places);
        });
        Numbers noise = round_weights(plan_.net, allowances, plan_.input_range);
        const std::vector<Bits> sum_places = places_of_sums(plan_.net, bits);
        for (std::size_t i = 0; i < bits.size(); ++i) {
            Neuron& neuron = plan_.net.neurons[i];
            plan_.neurons[i].fraction_bits = bits[i];
            const bool untouched = design_.exact[i] && noise[i] == 0 &&
                                   !std::ranges::binary_search(design_.system.neurons, i);
            if (!untouched && sum_places[i] > bits[i]) {
                plan_.neurons[i].low_bits = LowBits::truncated;
                neuron.form.bias += half_place(bits[i]);
                noise[i] = above(Rational(noise[i]) + half_place(bits[i]));
            }
            const Rational init = std::exchange(neuron.init, nearest(neuron.init, bits[i]));
            noise[i] = std::max(noise[i], above(abs(init - neuron.init)));
        }
        return noise;
    }

    /// The noise is at most what the design allowed for, so its bounds stand and may get better.
    void bound_errors(const Numbers& noise) {
        const std::vector<std::size_t>& neurons = design_.system.neurons;
        Numbers actual(neurons.size());
        for (std::size_t place = 0; place < neurons.size(); ++place) {
            if (!design_.exact[neurons[place]]) actual[place] = noise[neurons[place]];
        }
        const Numbers errors = design_.widths.errors(actual);
        for (std::size_t place = 0; place < neurons.size(); ++place) {
            errors_[neurons[place]] = std::min(errors[place], design_.errors[place]);
        }
    }

    bool matters(std::size_t neuron) const {
        return survey_.matters[plan_.net.slot(neuron_signal(neuron))];
    }

    void describe_range(std::size_t i) {
        NeuronPlan& neuron = plan_.neurons[i];
        if (!matters(i)) return;
        if (design_.exact[i]) {
            neuron.reaches_one = survey_.values[i].reaches_one;
            neuron.saturates = neuron.low_bits != LowBits::zero || survey_.sums[i].margin() < 0;
            return;
        }
        if (std::isinf(errors_[i])) return;
        const double bias = neuron.low_bits == LowBits::zero ? 0 : half_place(neuron.fraction_bits);
        const Rational highest = Rational(survey_.sums[i].high) + errors_[i] + bias;
        neuron.reaches_one = highest >= 1 || plan_.net.neurons[i].init == 1;
        neuron.saturates = highest > 1 || survey_.sums[i].low < errors_[i];
    }

    void explain() {
        for (std::size_t i = 0; i < errors_.size(); ++i) {
            plan_.neurons[i].reason = !matters(i)                      ? "no output depends on it"
                                      : survey_.values[i].is_boolean() ? "Boolean, and kept exact"
                                                                       : "few places, kept exact";
        }
        const ErrorSystem& system = design_.system;
        for (std::size_t place = 0; place < system.size(); ++place) {
            const std::size_t i = system.neurons[place];
            if (design_.exact[i]) continue;
            const bool is_bounded = std::isfinite(system.tolerances[place]);
            plan_.neurons[i].reason =
                "rounded; bound by " + design_.widths.method(is_bounded ? place : hardest_);
        }
    }

    const Survey& survey_;
    const Design& design_;
    std::size_t hardest_ = design_.widths.hardest();
    Plan plan_;
    /// By neuron: a bound on the error of its sum.
    Numbers errors_;
};

/// A horizon that is met, and how the need for bits grows there.
struct Offer {
    std::uint64_t ticks = 0;
    Bits bits = 0;
    double need = 0;
    double bits_per_tick = 0;
};

/// Follows the growth in bits to a horizon near the longest that can be met.
Offer find_offer(const FlatRows& rows, Budget budget) {
    Offer offer;
    std::uint64_t unmet = std::min(budget.ticks.value_or(longest_offer + 1), longest_offer + 1);
    for (int attempt = 0; attempt < most_attempts && offer.ticks + 1 < unmet; ++attempt) {
        const auto met = static_cast<double>(offer.ticks);
        const double reach = (max_error_plan_bits - 1 - offer.need) / offer.bits_per_tick;
        double next = std::min(met + 0.98 * reach, std::max(16.0, 256 * met));
        if (offer.ticks > 0 && next < 1.03 * met) break;
        if (next >= static_cast<double>(unmet)) {
            next = unmet > longest_offer ? longest_offer : (met + static_cast<double>(unmet)) / 2;
        }
        const auto ticks = std::max(offer.ticks + 1, static_cast<std::uint64_t>(next));
        budget.ticks = ticks;
        const Survey survey(rows, budget);
        const auto design = best_design(survey, Effort::quick);
        if (design->bits.empty()) {
            unmet = ticks;
            continue;
        }
        const Bits bits = std::ranges::max(design->bits);
        const double need = std::max(design->widths.uniform_bits(), static_cast<double>(bits - 1));
        const double before = offer.ticks > 0 ? offer.need : -std::log2(survey.error);
        offer = {ticks, bits, need,
                 std::max(1e-9, (need - before) / (static_cast<double>(ticks) - met))};
    }
    return offer;
}

std::string obstacle(const Survey& survey, const Design& design, const Offer& offer) {
    const Net& net = survey.net();
    if (net.halt && !design.exact[*net.halt] && survey.halt_gap() <= 0) {
        return fmt::format(
            "the halt neuron '{}' may come arbitrarily close to 1, so any rounding may change "
            "the tick at which the net halts",
            net.neurons[*net.halt].name);
    }
    const std::string& name = net.neurons[design.system.neurons[design.widths.hardest()]].name;
    if (offer.ticks == 0) return fmt::format("one tick is already too much for '{}'", name);
    if (offer.ticks == longest_offer) {
        return fmt::format("rounding errors in '{}' are not proved to die away", name);
    }
    std::string growth =
        fmt::format("the bound on the error in '{}' grows by about {:.2g} bits a tick", name,
                    offer.bits_per_tick);
    if (design.system.size() <= max_dense_neurons) return growth;
    return fmt::format("{} (past {} rounded neurons, errors are not seen to cancel)", growth,
                       max_dense_neurons);
}

[[noreturn]] void refuse(const Survey& survey, const Design& design, const Budget& budget) {
    const Offer offer = find_offer(survey.rows, budget);
    throw UnmetError(
        "no width of up to {} fraction bits is proved to keep the error within {:.3g} {}: {}; {}",
        max_error_plan_bits, survey.error,
        budget.ticks ? fmt::format("over {} ticks", *budget.ticks) : "for ever",
        obstacle(survey, design, offer),
        offer.ticks == 0 ? "no horizon can be met"
                         : fmt::format("a horizon of {} ticks can be met, with at most {} bits",
                                       offer.ticks, offer.bits));
}

}  // namespace

Plan make_error_plan(Net net, const Budget& budget) {
    net.require_first_order("make_error_plan");
    if (!budget.error || *budget.error <= 0) throw InputError("the error allowed must be above 0");
    if (*budget.error < scaled(1, -max_error_plan_bits)) {
        throw UnmetError("an error below 2^-{0} needs more than the limit of {0} fraction bits",
                         max_error_plan_bits);
    }
    for (Input& input : net.inputs) {
        input.fraction_bits = budget.input_bits.value_or(input.fraction_bits);
    }
    const FlatRows rows(net);
    const Survey survey(rows, budget);
    const auto design = best_design(survey, Effort::full);
    if (design->bits.empty()) refuse(survey, *design, budget);
    return Drafter(survey, *design, budget).draft();
}

}  // namespace satlin
