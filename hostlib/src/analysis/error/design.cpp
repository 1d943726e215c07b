#include "analysis/error/design.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/error/rounding.hpp"
#include "analysis/error_plan.hpp"
#include "ir/curve.hpp"
#include "ir/nodes.hpp"

namespace satlin::error_bounds {
namespace {

/// An initial value with at most this many fraction bits is kept exact, and its neuron has them.
constexpr Bits short_init_bits = 2;
/// A smaller margin may be an artefact of the analysis, and is not worth its bits.
constexpr double least_margin = 0x1p-30;
/// The slack is first this many times the outputs' error, since inner values may matter less.
constexpr double usual_slack = 8;
constexpr double most_slack = 0x1p-6;

bool has_short_init(const Net& net, std::size_t node) {
    return node >= net.neurons.size() || (is_dyadic(net.neurons[node].init) &&
                                          fraction_bits(net.neurons[node].init) <= short_init_bits);
}

bool reads_any(const Net& net, std::size_t node, const std::vector<bool>& marked) {
    return std::ranges::any_of(form_of(net, node).terms,
                               [&](const Term& term) { return marked[node_of(net, term.source)]; });
}

/// If the neuron only copies an input or an earlier neuron, returns that node.
std::optional<std::size_t> delayed_node(const Net& net, std::size_t node) {
    if (node >= net.neurons.size()) return std::nullopt;
    const Form& form = net.neurons[node].form;
    if (form.terms.size() != 1 || form != Form(form.terms[0].source)) return std::nullopt;
    const std::size_t source = node_of(net, form.terms[0].source);
    return source < node || source >= computed_nodes(net) ? std::optional(source) : std::nullopt;
}

/// If the neuron copies a rounded node, returns that node. It then has the same width, and so adds
/// no noise.
std::optional<std::size_t> copied_node(const Net& net, const std::vector<Role>& roles,
                                       std::size_t neuron) {
    const std::optional<std::size_t> source = delayed_node(net, neuron);
    const bool is_rounded = source && *source < neuron && roles[*source] == Role::rounded &&
                            roles[neuron] == Role::rounded;
    return is_rounded ? source : kept_node(net, neuron);
}

/// By node: the sums that are operands, and have weights that must be rounded.
std::vector<bool> inexact_operands(const Survey& survey) {
    const Net& net = survey.net();
    std::vector<bool> is_inexact(net.slots());
    std::vector<bool> found(net.slots());
    for (std::size_t node = net.neurons.size(); node < computed_nodes(net); ++node) {
        const Let& let = net.lets[node - net.neurons.size()];
        is_inexact[node] = let.operation == Operation::sum &&
                           (!is_dyadic(let.form.bias) || reads_any(net, node, is_inexact) ||
                            !std::ranges::all_of(let.form.terms, is_dyadic, &Term::weight));
        if (!let.has_operands() || !survey.matters[node]) continue;
        for (const Term& term : let.form.terms)
            found[node_of(net, term.source)] = is_inexact[node_of(net, term.source)];
    }
    return found;
}

/// By node: whether its value may differ from the source's.
std::vector<bool> differing(const Net& net, const std::vector<Role>& roles) {
    std::vector<bool> differs(net.slots());
    for (std::size_t node = 0; node < roles.size(); ++node) {
        differs[node] = roles[node] == Role::rounded ||
                        (roles[node] == Role::passing && reads_any(net, node, differs));
    }
    return differs;
}

std::vector<Role> roles_of(const Survey& survey, Bits exact_bits) {
    const Net& net = survey.net();
    std::vector<bool> differs = inexact_operands(survey);
    std::vector<Role> roles(computed_nodes(net));
    for (std::size_t node = 0; node < roles.size(); ++node) {
        if (!survey.matters[node]) continue;
        const Operation operation = operation_of(net, node);
        const bool decides_halt = node == net.halt && survey.halt_gap() <= 0;
        const std::optional<std::size_t> source = delayed_node(net, node);
        const bool delays_exact =
            survey.is_filter && source && (*source > node || roles[*source] == Role::exact);
        const bool is_short = survey.values[node].fraction_bits.value_or(max_error_plan_bits + 1) <=
                              (decides_halt || delays_exact ? max_error_plan_bits : exact_bits);
        const bool reads_error = operation < Operation::clamp && reads_any(net, node, differs);
        if (operation == Operation::sum) {
            roles[node] = differs[node] ? Role::rounded : Role::passing;
        } else if (operation == Operation::product || operation == Operation::bitwise_and) {
            roles[node] = reads_error ? Role::rounded : Role::passing;
        } else {
            roles[node] = is_short && !reads_error ? Role::exact : Role::rounded;
        }
        differs[node] = roles[node] == Role::rounded || reads_error;
    }
    return roles;
}

Bits least_bits(const Survey& survey, std::size_t node, Role role) {
    const Net& net = survey.net();
    if (role == Role::exact) return survey.values[node].fraction_bits.value_or(0);
    if (role != Role::rounded) return 0;
    if (operation_of(net, node) == Operation::curve) return min_curve_bits;
    const bool keeps_init = node < net.neurons.size() && has_short_init(net, node);
    return keeps_init ? fraction_bits(net.neurons[node].init) : 0;
}

/// A width at which an output's whole error is below its last place. A filter whose exact output
/// decays to 0 then gives exactly 0, whatever limit cycles its states have. That costs the states
/// about one bit, since the output's own rounding takes half of the error.
struct FaithfulWidth {
    Bits bits = 0;
    /// The error of the output's own rounding.
    double noise = 0;
    /// The error that is left for the nodes that it reads.
    double room = 0;
};

/// Chooses between the two widths whose last places are nearest to the error allowed.
std::optional<FaithfulWidth> faithful_width(const Survey& survey, const std::vector<Role>& roles,
                                            const Assumptions& assumptions, std::size_t node) {
    const Net& net = survey.net();
    if (!survey.is_filter || roles[node] != Role::rounded || assumptions.error > 0x1p-6 ||
        std::ranges::count(net.outputs, node) == 0 || copied_node(net, roles, node))
        return std::nullopt;
    std::vector<bool> own(net.slots());
    own[node] = true;
    for (std::size_t other = 0; other < roles.size(); ++other)
        if (reads_any(net, other, own)) return std::nullopt;
    const auto at = [&](int exponent) {
        const double place = std::ldexp(1, exponent);
        const double noise = place / 2 * (1 + assumptions.weight_share);
        return FaithfulWidth{-exponent, noise, 0.999 * std::min(assumptions.error, place) - noise};
    };
    const int exponent = std::ilogb(assumptions.error);
    const FaithfulWidth fine = at(exponent);
    const FaithfulWidth coarse = at(exponent + 1);
    return coarse.room > fine.room ? coarse : fine;
}

ErrorSystem make_system(const Survey& survey, const std::vector<Role>& roles,
                        const Assumptions& assumptions) {
    const Net& net = survey.net();
    Numbers tolerances(roles.size(), infinity);
    // Values lie in [0, 1], so an allowance of 1 is met by any widths.
    for (const std::size_t i : survey.watched)
        tolerances[i] = assumptions.error < 1 ? assumptions.error : infinity;
    if (net.halt && survey.halt_gap() > 0)
        tolerances[*net.halt] = std::min(tolerances[*net.halt], survey.halt_gap() / 2);

    const std::vector<bool> differs = differing(net, roles);
    const std::vector<bool> short_weights = has_short_weights(net);
    ErrorSystem system{.rows = survey.rows,
                       .ticks = survey.ticks,
                       .has_operands = survey.has_operands,
                       .input_range = survey.input_range,
                       .slack = assumptions.slack};
    for (std::size_t node = 0; node < roles.size(); ++node) {
        const bool is_exact = roles[node] == Role::exact;
        if (roles[node] != Role::rounded && !(is_exact && reads_any(net, node, differs))) continue;
        const Operation operation = operation_of(net, node);
        const bool has_weights = operation == Operation::sum || operation >= Operation::clamp;
        const double share = has_weights && !short_weights[node] ? assumptions.weight_share : 0;
        double noise =
            rounding_noise(operation) * (operation == Operation::sum ? share : 1 + share);
        double& tolerance = tolerances[node];
        Slope slope = Slope::any;
        if (is_exact) {
            // With the weights' share the error is under half a place, which rounding takes away.
            slope = Slope::zero;
            tolerance = std::ldexp(0.25, -static_cast<int>(least_bits(survey, node, Role::exact)));
        } else if (survey.has_operands) {
            tolerance = std::min(tolerance, assumptions.slack);
        } else if (operation == Operation::clamp &&
                   survey.sums[node].margin() > assumptions.margin) {
            slope = Slope::one;
            tolerance = std::min(tolerance, survey.sums[node].margin());
        }
        if (const auto own = faithful_width(survey, roles, assumptions, node)) {
            tolerance = own->room;
            noise = 0;
        }
        const bool only_keeps =
            node < net.neurons.size() && copied_node(net, roles, node) && has_short_init(net, node);
        system.neurons.push_back(node);
        system.slopes.push_back(slope);
        system.noise.push_back(is_exact || only_keeps ? 0 : noise);
        system.noisy_start.push_back(!is_exact && !has_short_init(net, node));
        system.tolerances.push_back(tolerance);
    }
    return system;
}

/// A neuron that keeps a let's value has the let's bits, and curves of one kind share a table.
void tie_widths(const Survey& survey, const std::vector<Role>& roles, std::vector<Bits>& bits) {
    const Net& net = survey.net();
    const std::size_t neurons = net.neurons.size();
    for (std::size_t i = neurons; i-- > 0;) {
        if (const auto kept = copied_node(net, roles, i))
            bits[*kept] = std::max(bits[*kept], bits[i]);
    }
    std::map<Curve, Bits> tables;
    for (int pass = 0; pass < 2; ++pass) {
        for (std::size_t i = 0; i < net.lets.size(); ++i) {
            if (net.lets[i].operation != Operation::curve) continue;
            Bits& shared = tables[net.lets[i].curve];
            bits[neurons + i] = shared = std::max(shared, bits[neurons + i]);
        }
    }
    for (std::size_t i = 0; i < neurons; ++i) {
        if (const auto kept = copied_node(net, roles, i); kept && survey.matters[i])
            bits[i] = bits[*kept];
    }
}

bool is_narrower(const Design& a, const Design& b) {
    if (a.bits.empty() || b.bits.empty()) return !a.bits.empty();
    const auto cost = [](const std::vector<Bits>& bits) {
        return std::pair(std::ranges::max(bits), std::accumulate(bits.begin(), bits.end(), Bits{}));
    };
    return cost(a.bits) < cost(b.bits);
}

/// Whether the widths are set by the need to keep a clamp linear.
bool is_bound_by_margin(const Survey& survey, const Design& design) {
    if (design.system.size() == 0) return false;
    const std::size_t hardest = design.widths.hardest();
    return design.system.slopes[hardest] == Slope::one &&
           design.system.tolerances[hardest] ==
               survey.sums[design.system.neurons[hardest]].margin();
}

/// Whether finer weights might save the widest node a bit. They gain twice as much in a filter,
/// where they also leave more of the output's last place for the errors of the states.
bool is_just_past_a_bit(const Survey& survey, const Design& design) {
    const double within_reach = survey.is_filter ? 0.45 : 0.25;
    if (design.bits.empty() || design.system.size() == 0) return false;
    const double needed = design.widths.uniform_bits();
    return needed > 1 && needed - std::floor(needed) < within_reach;
}

}  // namespace

double rounding_noise(Operation operation) {
    if (operation == Operation::curve) return curve_error_places;
    return operation == Operation::quotient ? 1 : 0.5;
}

Bits most_bits(const Survey& survey) {
    for (std::size_t node = 0; node < survey.values.size(); ++node) {
        if (survey.matters[node] && operation_of(survey.net(), node) == Operation::curve)
            return max_curve_bits;
    }
    return max_error_plan_bits;
}

Design::Design(const Survey& survey, const Assumptions& assumed, Effort effort)
    : assumptions(assumed),
      roles(roles_of(survey, assumed.exact_bits)),
      system(make_system(survey, roles, assumed)),
      widths(system, effort) {
    const auto halt = survey.net().halt;
    if (halt && roles[*halt] != Role::exact && survey.halt_gap() <= 0) return;
    const std::optional<std::vector<Bits>> chosen = widths.choose();
    if (!chosen) return;
    errors = widths.errors(widths.noise(*chosen));
    for (std::size_t i = 0; i < roles.size(); ++i) bits.push_back(least_bits(survey, i, roles[i]));
    for (std::size_t place = 0; place < system.size(); ++place) {
        Bits& own = bits[system.neurons[place]];
        if (system.noise[place] > 0) own = std::max(own, (*chosen)[place]);
    }
    for (std::size_t place = 0; place < system.size(); ++place) {
        const std::size_t node = system.neurons[place];
        if (const auto own = faithful_width(survey, roles, assumed, node)) {
            bits[node] = own->bits;
            errors[place] = (errors[place] + own->noise) * (1 + roundoff(0));
        }
    }
    tie_widths(survey, roles, bits);
    const Bits most = most_bits(survey);
    for (std::size_t node = 0; node < roles.size() && !bits.empty(); ++node) {
        const bool is_unbounded = std::isinf(survey.values[node].magnitude);
        if (roles[node] != Role::unread && (is_unbounded || bits[node] > most)) bits.clear();
    }
}

std::unique_ptr<const Design> best_design(const Survey& survey, double error, Effort effort) {
    const auto cheap_bits = static_cast<Bits>(
        std::clamp<double>(std::ceil(-std::log2(error)) - 1, 0, max_error_plan_bits));
    const Assumptions first{error, cheap_bits, least_margin,
                            std::min(usual_slack * error, most_slack)};
    auto best = std::make_unique<const Design>(survey, first, effort);
    const auto improves = [&](const auto& change) {
        Assumptions other = best->assumptions;
        change(other);
        auto design = std::make_unique<const Design>(survey, other, effort);
        if (!is_narrower(*design, *best)) return false;
        best = std::move(design);
        return true;
    };
    // Keeping wider nodes exact may be narrower than bounding their errors.
    const Bits widest = best->bits.empty() ? max_error_plan_bits : std::ranges::max(best->bits);
    if (roles_of(survey, std::max(widest, cheap_bits)) != best->roles)
        improves([&](Assumptions& other) { other.exact_bits = widest; });
    // A denominator, or a gate that only just forgets, may need less slack.
    if (best->bits.empty() && survey.has_operands)
        improves([](Assumptions& other) { other.slack *= 0x1p-10; });
    while (!best->bits.empty() && is_bound_by_margin(survey, *best)) {
        const double margin = best->system.tolerances[best->widths.hardest()];
        if (!improves([&](Assumptions& other) { other.margin = 4 * margin; })) break;
    }
    if (effort == Effort::full && is_just_past_a_bit(survey, *best)) {
        Assumptions other = best->assumptions;
        other.weight_share = least_weight_share;
        auto finer = std::make_unique<const Design>(survey, other, effort);
        if (!finer->bits.empty() && std::ranges::max(finer->bits) < std::ranges::max(best->bits))
            return finer;
    }
    return best;
}

}  // namespace satlin::error_bounds
