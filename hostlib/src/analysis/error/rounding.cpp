#include "analysis/error/rounding.hpp"

#include <algorithm>

#include "ir/step.hpp"

namespace satlin::error_bounds {
namespace {

constexpr Bits short_weight_bits = 8;

bool is_let(const Term& term) {
    return term.source.kind == Signal::Kind::let;
}

bool has_short_terms(const Form& form) {
    return is_short(form.bias) && std::ranges::all_of(form.terms, is_short, &Term::weight);
}

/// For each let, the longest chain of lets from it down that will be rounded.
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
    for (const Let& let : net.lets) depths.push_back(depth_of(let.form, depths));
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
    Rounder(Net& net, const Range& input_range)
        : net_(net),
          depths_(let_depths(net)),
          allowances_(net.lets.size()),
          signals_(net.slots(), {ratio(1, 2), ratio(1, 2), 0}) {
        const Rational low = -rounded_up(-input_range.low);
        const Rational high = rounded_up(input_range.high);
        std::fill_n(signals_.begin(), net.inputs.size(),
                    Reach{(low + high) / 2, (high - low) / 2, 0});
    }

    Numbers run(const Numbers& allowances) {
        std::vector<Rational> own(net_.neurons.size());
        for (std::size_t i = 0; i < own.size(); ++i) {
            own[i] = share_out(net_.neurons[i].form, allowances[i]);
        }
        for (std::size_t i = net_.lets.size(); i-- > 0;) {
            allowances_[i] = share_out(net_.lets[i].form, allowances_[i].value_or(1));
        }
        for (std::size_t i = 0; i < net_.lets.size(); ++i) {
            Form& form = net_.lets[i].form;
            Reach& reach = signals_[net_.slot(let_signal(i))];
            reach.error = round(form, allowances_[i].value_or(1));
            reach.centre = form.bias;
            reach.radius = 0;
            for (const Term& term : form.terms) {
                reach.centre += term.weight * of(term).centre;
                reach.radius += abs(term.weight) * of(term).radius;
            }
        }
        Numbers errors(own.size());
        for (std::size_t i = 0; i < own.size(); ++i) {
            errors[i] = above(round(net_.neurons[i].form, own[i]));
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
            std::optional<Rational>& theirs = allowances_[term.source.index];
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
        if (has_short_terms(form)) return rounded_up(inherited);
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

void shorten_weights(Net& net, Bits places, Bits width, const Rational& input) {
    const std::vector<Rational> at_reset =
        signal_values(net, net.initial_state(), std::vector(net.inputs.size(), input));
    const auto shorten = [&](Form& form) {
        Bits own = places;
        for (const Term& term : form.terms) {
            own = std::min(own, width - 1 - exponent_above(abs(term.weight)));
            if (bit_length(scaled(nearest(term.weight, own), own).get_num()) >= width) --own;
        }
        for (Term& term : form.terms) {
            const Rational weight = std::exchange(term.weight, nearest(term.weight, own));
            form.bias += (weight - term.weight) * at_reset[net.slot(term.source)];
        }
        form.bias = nearest(form.bias, places + 4);
        form.normalise();
    };
    for (Let& let : net.lets) shorten(let.form);
    for (Neuron& neuron : net.neurons) shorten(neuron.form);
}

std::vector<bool> has_short_weights(const Net& net) {
    const Depths depths = let_depths(net);
    std::vector<bool> result(net.neurons.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = depth_of(net.neurons[i].form, depths) == 0;
    }
    return result;
}

Numbers round_weights(Net& net, const Numbers& allowances, const Range& input_range) {
    // Errors are rounded up on the way, a few times at each level of lets.
    Numbers reduced = allowances;
    for (double& allowance : reduced) allowance *= 0.99;
    return Rounder(net, input_range).run(reduced);
}

std::vector<Bits> places_of_sums(const Net& net, const std::vector<Bits>& bits) {
    std::vector<Bits> places;
    places.reserve(net.slots());
    for (const Input& input : net.inputs) places.push_back(input.fraction_bits);
    places.insert(places.end(), bits.begin(), bits.end());
    const auto places_of = [&](const Form& form) {
        Bits most = fraction_bits(form.bias);
        for (const Term& term : form.terms) {
            most = std::max(most, places[net.slot(term.source)] - lowest_bit(term.weight));
        }
        return most;
    };
    for (const Let& let : net.lets) places.push_back(places_of(let.form));
    std::vector<Bits> sums(bits.size());
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = places_of(net.neurons[i].form);
    return sums;
}

}  // namespace satlin::error_bounds
