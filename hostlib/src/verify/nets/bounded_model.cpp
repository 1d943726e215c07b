#include <fmt/core.h>
#include <z3++.h>

#include "verify/nets/pairing.hpp"

namespace satlin::checking {
namespace {

using Terms = std::vector<z3::expr>;

/// Both nets, unrolled into linear arithmetic.
class Unrolling {
public:
    explicit Unrolling(const Pairing& pairing)
        : pairing_(pairing), solver_(context_, z3::solver::simple()) {
        for (const Neuron& neuron : pairing.reference.neurons)
            expected_.push_back(number(neuron.init));
        for (const Neuron& neuron : pairing.net.neurons) {
            actual_.push_back(number(pairing.kept(neuron.init)));
        }
    }

    /// Adds a tick to the runs that have not halted.
    void extend() {
        solver_.add(!halts(pairing_.reference, expected_));
        Terms& row = rows_.emplace_back();
        for (const Input& input : pairing_.reference.inputs) row.push_back(fresh_input(input));
        Terms own;
        for (const std::size_t input : pairing_.inputs) own.push_back(row[input]);
        expected_ = stepped(pairing_.reference, row, expected_, std::nullopt);
        actual_ = stepped(pairing_.net, own, actual_, pairing_.bits);
    }

    /// Whether the nets can differ now. If they cannot, later ticks may rely on that.
    z3::check_result can_differ(const CheckLimits& limits) {
        z3::expr_vector ways(context_);
        ways.push_back(halts(pairing_.reference, expected_) != halts(pairing_.net, actual_));
        const z3::expr error = number(pairing_.error);
        for (const auto& [theirs, ours] : pairing_.watched) {
            ways.push_back(expected_[theirs] - actual_[ours] > error);
            ways.push_back(actual_[ours] - expected_[theirs] > error);
        }
        z3::expr_vector goal(context_);
        goal.push_back(fresh(context_.bool_sort()));
        solver_.add(goal[0] == z3::mk_or(ways));
        if (limits.keep) {
            z3::solver whole(context_);
            whole.add(solver_.assertions());
            whole.add(goal[0]);
            limits.keep(fmt::format("tick{}.smt2", rows_.size()), whole.to_smt2());
        }
        const auto time = limits.time_left().value_or(std::chrono::milliseconds::max());
        solver_.set("timeout",
                    static_cast<unsigned>(std::min<std::int64_t>(time.count(), INT32_MAX)));
        const z3::check_result result = solver_.check(goal);
        if (result == z3::unsat) solver_.add(!goal[0]);
        return result;
    }

    std::optional<Counterexample> counterexample() {
        const z3::model model = solver_.get_model();
        const auto value = [&](const z3::expr& term) {
            return Rational(Z3_get_numeral_string(context_, model.eval(term, true)));
        };
        auto found = pairing_.difference([&](std::size_t i) { return value(expected_[i]); },
                                         [&](std::size_t i) { return value(actual_[i]); });
        if (!found) return found;
        found->tick = rows_.size();
        for (const Terms& terms : rows_) {
            Row& row = found->signal.emplace_back();
            for (const z3::expr& term : terms) row.push_back(value(term));
        }
        return found;
    }

private:
    z3::expr number(const Rational& value) { return context_.real_val(value.get_str().c_str()); }

    z3::expr fresh(const z3::sort& sort) {
        return context_.constant(context_.int_symbol(variables_++), sort);
    }

    z3::expr fresh_input(const Input& input) {
        const InputGrid grid = input_grid(input, pairing_.input_range);
        const auto value_of = [&](std::int64_t code) {
            return number(scaled(code, -input.fraction_bits));
        };
        if (grid.last - grid.first <= 1) {
            return z3::ite(fresh(context_.bool_sort()), value_of(grid.last), value_of(grid.first));
        }
        const z3::expr code = fresh(context_.int_sort());
        solver_.add(code >= context_.int_val(grid.first) && code <= context_.int_val(grid.last));
        return z3::to_real(code) * value_of(1);
    }

    z3::expr halts(const Net& net, const Terms& state) {
        return net.halt ? state[*net.halt] == number(1) : context_.bool_val(false);
    }

    z3::expr sum(const Net& net, const Form& form, const Terms& signals) {
        z3::expr_vector parts(context_);
        parts.push_back(number(form.bias));
        for (const Term& term : form.terms) {
            parts.push_back(number(term.weight) * signals[net.slot(term.source)]);
        }
        return z3::sum(parts);
    }

    z3::expr truncated(const z3::expr& value, Bits bits) {
        const z3::expr place = number(scaled(1, -bits));
        z3::expr kept = z3::to_real(fresh(context_.int_sort())) * place;
        solver_.add(kept <= value && value < kept + place);
        return kept;
    }

    /// Equal terms are one term to Z3, so whatever the nets have in common costs it nothing.
    Terms stepped(const Net& net, Terms signals, const Terms& state, std::optional<Bits> bits) {
        signals.insert(signals.end(), state.begin(), state.end());
        for (const Let& let : net.lets) signals.push_back(sum(net, let.form, signals));
        const z3::expr zero = number(0);
        const z3::expr one = number(1);
        Terms next;
        for (const Neuron& neuron : net.neurons) {
            const z3::expr total = sum(net, neuron.form, signals);
            const z3::expr value = z3::ite(total <= zero, zero, z3::ite(total >= one, one, total));
            next.push_back(bits ? truncated(value, *bits) : value);
        }
        return next;
    }

    const Pairing& pairing_;
    z3::context context_;
    z3::solver solver_;
    int variables_ = 0;
    std::vector<Terms> rows_;
    Terms expected_;
    Terms actual_;
};

}  // namespace

Survey check_bounded_model(const Pairing& pairing, std::uint64_t ticks, const CheckLimits& limits) {
    if (!pairing.reference.is_first_order() || !pairing.net.is_first_order()) return {};
    Unrolling unrolling(pairing);
    Survey survey;
    for (; survey.ticks < ticks && !limits.expired(); ++survey.ticks) {
        unrolling.extend();
        const z3::check_result result = unrolling.can_differ(limits);
        if (result == z3::sat) survey.failure = unrolling.counterexample();
        if (result != z3::unsat) break;
    }
    return survey;
}

}  // namespace satlin::checking
