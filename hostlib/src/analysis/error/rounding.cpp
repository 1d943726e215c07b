#include "analysis/error/rounding.hpp"

#include <algorithm>
#include <cmath>

#include "ir/input_grid.hpp"
#include "ir/nodes.hpp"

namespace satlin::error_bounds {
namespace {

constexpr Bits short_weight_bits = 8;

bool is_let(const Term& term) {
    return term.source.kind == Signal::Kind::let;
}

bool has_short_terms(const Form& form) {
    return is_short(form.bias) && std::ranges::all_of(form.terms, is_short, &Term::weight);
}

/// For each let, the longest chain of sums from it down that will be rounded.
using Depths = std::vector<std::int64_t>;

std::int64_t depth_of(const Form& form, const Depths& lets) {
    std::int64_t depth = 0;
    for (const Term& term : form.terms) {
        if (is_let(term)) depth = std::max(depth, lets[term.source.index]);
    }
    return has_short_terms(form) ? depth : depth + 1;
}

Depths let_depths(const Net& net) {
    Depths depths;
    for (const Let& let : net.lets)
        depths.push_back(let.operation == Operation::sum ? depth_of(let.form, depths) : 0);
    return depths;
}

/// The exponent of a power of two that is above the positive `value`.
Bits exponent_above(const Rational& value) {
    return bit_length(floor(scaled(value, bit_length(value.get_den())))) -
           bit_length(value.get_den());
}

/// Rounds the lets in order and then the neurons. Each form spends an equal part of its allowance
/// at each level of rounded lets below it, and the last part on its own weights.
class Rounder {
public:
    Rounder(Net& net, const Numbers& magnitudes, const Range& input_range)
        : net_(net),
          depths_(let_depths(net)),
          allowances_(computed_nodes(net)),
          signals_(net.slots(), {ratio(1, 2), ratio(1, 2), 0}) {
        for (std::size_t i = 0; i < net.inputs.size(); ++i) {
            const Range range = input_range_of(net.inputs[i], input_range);
            const Rational low = -rounded_up(-range.low);
            const Rational high = rounded_up(range.high);
            signals_[i] = {(low + high) / 2, (high - low) / 2, 0};
        }
        for (std::size_t i = 0; i < net.lets.size(); ++i) {
            if (net.lets[i].has_operands())
                signals_[net.slot(let_signal(i))] = {0, magnitudes[net.neurons.size() + i], 0};
        }
    }

    Numbers run(const Numbers& allowances) {
        // In the order of a tick.
        std::vector<std::size_t> nodes(allowances.size());
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            nodes[i] = (i + net_.neurons.size()) % nodes.size();
            if (std::isfinite(allowances[i])) allowances_[i] = allowances[i];
        }
        for (auto node = nodes.rbegin(); node != nodes.rend(); ++node)
            allowances_[*node] = share_out(form_of(net_, *node), allowances_[*node].value_or(1));
        Numbers errors(nodes.size());
        for (const std::size_t node : nodes) {
            Form& form = form_of(net_, node);
            const Rational error = round(form, allowances_[node].value_or(1));
            errors[node] = above(error);
            if (operation_of(net_, node) != Operation::sum) continue;
            Reach& reach = signals_[net_.slot(signal_of(net_, node))] = {form.bias, 0, error};
            for (const Term& term : form.terms) {
                reach.centre += term.weight * of(term).centre;
                reach.radius += abs(term.weight) * of(term).radius;
            }
        }
        return errors;
    }

private:
    /// A signal of the rounded net is within `radius` of `centre`, and within `error` of what the
    /// source's lets make of the same neurons.
    struct Reach {
        Rational centre;
        Rational radius;
        Rational error;
    };

    /// To 32 significant bits, so that sums of these stay cheap whatever the weights' denominators.
    static Rational rounded_up(const Rational& value) {
        if (value == 0) return 0;
        return -rounded_down(-value, 32 - exponent_above(abs(value)));
    }

    const Reach& of(const Term& term) const { return signals_[net_.slot(term.source)]; }

    /// Passes allowances down to the lets that `form` reads, and returns what is left for itself.
    Rational share_out(const Form& form, const Rational& allowance) {
        const auto is_rounded = [&](const Term& t) {
            return is_let(t) && depths_[t.source.index] > 0;
        };
        Rational weight;
        for (const Term& term : form.terms) {
            if (is_rounded(term)) weight += rounded_up(abs(term.weight));
        }
        if (weight == 0) return allowance;
        Rational own = has_short_terms(form) ? 0 : Rational(allowance / depth_of(form, depths_));
        const Rational each = -rounded_up((own - allowance) / weight);
        for (const Term& term : form.terms) {
            if (!is_rounded(term)) continue;
            std::optional<Rational>& theirs = allowances_[node_of(net_, term.source)];
            if (!theirs || each < *theirs) theirs = each;
        }
        return own;
    }

    /// `form` on a grid, and how far that moves it. The bias takes up what the change in each
    /// weight does at the centre of its source's range.
    std::pair<Form, Rational> on_grid(Form form, Bits places) const {
        Rational error;
        for (Term& term : form.terms) {
            const Rational change = term.weight - nearest(term.weight, places);
            if (change == 0) continue;
            term.weight -= change;
            form.bias += change * of(term).centre;
            error += rounded_up(abs(change)) * of(term).radius;
        }
        const Rational bias = std::exchange(form.bias, nearest(form.bias, places));
        error += rounded_up(abs(bias - form.bias));
        form.normalise();
        return {std::move(form), std::move(error)};
    }

    /// Returns how far the form moves, with what its lets do.
    Rational round(Form& form, const Rational& allowance) const {
        Rational inherited;
        Rational radius = 1;
        for (const Term& term : form.terms) {
            if (of(term).error != 0) inherited += rounded_up(abs(term.weight)) * of(term).error;
            radius += of(term).radius;
        }
        if (has_short_terms(form) || allowance == 0) return rounded_up(inherited);
        // On average a weight moves by a quarter of a place.
        for (Bits places = exponent_above(radius / allowance) - 3;; ++places) {
            auto [rounded, error] = on_grid(form, places);
            if (error > allowance) continue;
            form = std::move(rounded);
            return rounded_up(inherited + error);
        }
    }

    Net& net_;
    Depths depths_;
    std::vector<std::optional<Rational>> allowances_;
    std::vector<Reach> signals_;
};

}  // namespace

Rational nearest(const Rational& value, Bits places) {
    return rounded_down(value + scaled(1, -places - 1), places);
}

bool is_short(const Rational& weight) {
    return is_dyadic(weight) && fraction_bits(weight) <= short_weight_bits;
}

std::vector<bool> has_short_weights(const Net& net) {
    const Depths depths = let_depths(net);
    std::vector<bool> result(computed_nodes(net));
    for (std::size_t i = 0; i < result.size(); ++i)
        result[i] = depth_of(form_of(net, i), depths) == 0;
    return result;
}

Numbers round_weights(Net& net, const Numbers& allowances, const Numbers& magnitudes,
                      const Range& input_range) {
    // Errors are rounded up on the way, a few times at each level of lets.
    Numbers reduced = allowances;
    for (double& allowance : reduced) allowance *= 0.99;
    return Rounder(net, magnitudes, input_range).run(reduced);
}

std::vector<bool> round_to_nearest(Plan& plan, const std::vector<bool>& rounded) {
    Net& net = plan.net;
    // By slot.
    std::vector<Bits> places;
    places.reserve(net.slots());
    for (const Input& input : net.inputs) places.push_back(input.fraction_bits);
    for (const NeuronPlan& neuron : plan.neurons) places.push_back(neuron.fraction_bits);
    const auto places_of = [&](const Form& form) {
        Bits most = fraction_bits(form.bias);
        for (const Term& term : form.terms)
            most = std::max(most, places[net.slot(term.source)] - lowest_bit(term.weight));
        return most;
    };
    std::vector<bool> is_cut(rounded.size());
    const auto cut = [&](std::size_t node, Bits bits) {
        is_cut[node] = rounded[node] && places_of(form_of(net, node)) > bits;
        if (is_cut[node]) form_of(net, node).bias += scaled(1, -bits - 1);
        return is_cut[node] ? LowBits::truncated : LowBits::zero;
    };
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        const Let& let = net.lets[i];
        const auto own = plan.lets.find(i);
        if (let.operation == Operation::clamp)
            own->second.low_bits = cut(net.neurons.size() + i, own->second.fraction_bits);
        const Bits by_operands =
            let.has_operands() ? places[net.slot(let.left())] + places[net.slot(let.right())] : 0;
        places.push_back(own != plan.lets.end() ? own->second.fraction_bits
                         : let.has_operands()   ? by_operands
                                                : places_of(let.form));
    }
    for (std::size_t i = 0; i < net.neurons.size(); ++i)
        plan.neurons[i].low_bits = cut(i, plan.neurons[i].fraction_bits);
    return is_cut;
}

}  // namespace satlin::error_bounds
