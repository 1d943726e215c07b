#include "frontend/machine/construct/paper/control.hpp"

#include <algorithm>
#include <cmath>

#include "frontend/machine/construct/binary.hpp"
#include "satlin/construct/paper.hpp"
#include "satlin/support/error.hpp"

namespace satlin::paper {
namespace {

[[noreturn]] void refuse(std::size_t limit, std::string_view what) {
    throw LimitError(
        "the paper's constructions allow at most {} {}, and this machine needs more; use "
        "`construction=compact`",
        limit, what);
}

// Rules do not overlap, so they cover a state exactly when their shares of its cases add up to 1.
void require_total(const StackMachine& machine) {
    std::vector<Rational> covered(machine.states.size());
    for (const StackRule& rule : machine.rules) {
        Integer cases = rule.guess ? 2 : 1;
        for (const std::optional<Top>& top : rule.tops) cases *= top ? 3 : 1;
        covered.at(rule.from) += ratio(1, cases);
    }
    for (std::size_t k = 0; k < covered.size(); ++k) {
        if (!machine.states[k].halts && covered[k] != 1) {
            throw InputError("state '{}' needs exactly one rule for each reading of the stacks",
                             machine.states[k].name);
        }
    }
}

double power(std::size_t base, std::size_t exponent) {
    return std::pow(static_cast<double>(base), static_cast<double>(exponent));
}

// Counts in base 3, and returns false on wrapping round.
bool advance(std::vector<Reading>& readings) {
    for (Reading& reading : readings) {
        if (reading != Reading::top) {
            reading = reading == Reading::none ? Reading::nonempty : Reading::top;
            return true;
        }
        reading = Reading::none;
    }
    return false;
}

}  // namespace

std::size_t Product::degree() const {
    return readings.size() - static_cast<std::size_t>(std::ranges::count(readings, Reading::none));
}

bool reads_guess(const StackMachine& machine) {
    return std::ranges::any_of(machine.rules,
                               [](const StackRule& rule) { return rule.guess.has_value(); });
}

Control::Control(const StackMachine& machine, const DetectorStyle& style, bool halt_idles)
    : states_(machine.states.size()), stacks_(machine.stacks), style_(style) {
    if (stacks_ > max_paper_stacks) refuse(max_paper_stacks, "stacks");
    if (states_ > max_paper_states) refuse(max_paper_states, "states");
    require_total(machine);
    for (const StackRule& rule : machine.rules) {
        if (!machine.states[rule.from].halts) rules_.push_back(rule);
    }
    for (StateId k = 0; k < states_; ++k) {
        if (halt_idles && machine.states[k].halts) rules_.push_back(idle_rule(k, k, stacks_));
    }
    add_needed_products(reads_guess(machine) && !style.guess_is_factor ? 2 : 1);
    if (static_cast<double>(states_) * power(1 + 2 * style.copies, stacks_) <= max_full_detectors) {
        add_unread_products(machine);
    }
}

Product Control::bare(StateId state) const {
    return {state, std::vector(stacks_, Reading::none), false};
}

// With e for "not empty" and t for the top: empty is 1 - e, zero is e - t, and one is t.
std::vector<Control::SignedProduct> Control::expand(const StackRule& rule) const {
    std::vector<SignedProduct> terms{{bare(rule.from), 1}};
    const auto subtract_each_with = [&](const auto& change) {
        if (2 * terms.size() > max_paper_detectors) refuse(max_paper_detectors, "detectors");
        for (std::size_t n = terms.size(); n-- > 0;) {
            terms.push_back({terms[n].product, -terms[n].sign});
            change(terms.back().product);
        }
    };
    for (std::size_t i = 0; i < stacks_; ++i) {
        const std::optional<Top> top = rule.tops[i];
        if (!top) continue;
        if (top != Top::empty) {
            const Reading first = top == Top::zero ? Reading::nonempty : Reading::top;
            for (SignedProduct& term : terms) term.product.readings[i] = first;
        }
        if (top != Top::one) {
            const Reading second = top == Top::empty ? Reading::nonempty : Reading::top;
            subtract_each_with([&](Product& product) { product.readings[i] = second; });
        }
    }
    if (style_.guess_is_factor && rule.guess == true) {
        for (SignedProduct& term : terms) term.product.guess = true;
    } else if (style_.guess_is_factor && rule.guess == false) {
        subtract_each_with([](Product& product) { product.guess = true; });
    }
    return terms;
}

void Control::add_needed_products(double banks) {
    for (StateId k = 0; k < states_; ++k) products_.insert(bare(k));
    double detectors = banks * static_cast<double>(states_);
    std::size_t weights = 0;
    for (const StackRule& rule : rules_) {
        for (const auto& [product, sign] : expand(rule)) {
            if (products_.insert(product).second) {
                detectors += banks * power(style_.copies, product.degree());
            }
            weights += stacks_ + 1;
            if (detectors > max_paper_detectors) refuse(max_paper_detectors, "detectors");
            if (weights > max_paper_weights) refuse(max_paper_weights, "weights on detectors");
        }
    }
}

void Control::add_unread_products(const StackMachine& machine) {
    for (StateId k = 0; k < states_; ++k) {
        if (machine.states[k].halts && !style_.pads_halting_states) continue;
        Product product = bare(k);
        while (advance(product.readings)) products_.insert(product);
    }
}

Transitions Control::transitions(const std::map<Product, Form>& detectors,
                                 std::optional<bool> guess) const {
    Transitions result{std::vector<Form>(states_), std::vector<PerOp<Form>>(stacks_)};
    for (const StackRule& rule : rules_) {
        if (guess && rule.guess && guess != rule.guess) continue;
        Form applies;
        for (const auto& [product, sign] : expand(rule)) applies += sign * detectors.at(product);
        result.enters.at(rule.to) += applies;
        for (std::size_t i = 0; i < stacks_; ++i) {
            result.performs[i][static_cast<std::size_t>(rule.ops[i])] += applies;
        }
    }
    return result;
}

}  // namespace satlin::paper
