// Explains why no widths are proved, and finds a horizon or a change of weights that would do.

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/error/design.hpp"
#include "analysis/error/rounding.hpp"
#include "ir/nodes.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin::error_bounds {
namespace {

/// The search for a horizon that can be met goes no further, and takes no more attempts.
constexpr std::uint64_t longest_offer = 1'000'000;
constexpr int most_attempts = 10;

/// A horizon that is met, and how the need for bits grows there.
struct Offer {
    std::uint64_t ticks = 0;
    Bits bits = 0;
    double need = 0;
    double bits_per_tick = 0;
};

/// Follows the growth in bits to a horizon near the longest that can be met.
Offer find_offer(const Survey& whole, Budget budget, double error) {
    Offer offer;
    std::uint64_t unmet = std::min(budget.ticks.value_or(longest_offer + 1), longest_offer + 1);
    for (int attempt = 0; attempt < most_attempts && offer.ticks + 1 < unmet; ++attempt) {
        report_progress("searching for a horizon that can be met");
        const auto met = static_cast<double>(offer.ticks);
        const double reach =
            (static_cast<double>(most_bits(whole)) - 1 - offer.need) / offer.bits_per_tick;
        double next = std::min(met + 0.98 * reach, std::max(16.0, 256 * met));
        if (offer.ticks > 0 && next < 1.03 * met) break;
        if (next >= static_cast<double>(unmet)) {
            next = unmet > longest_offer ? longest_offer : (met + static_cast<double>(unmet)) / 2;
        }
        const auto ticks = std::max(offer.ticks + 1, static_cast<std::uint64_t>(next));
        budget.ticks = ticks;
        const Survey survey(whole.rows, budget);
        const auto design = best_design(survey, error, Effort::quick);
        if (design->bits.empty()) {
            unmet = ticks;
            continue;
        }
        const Bits bits = std::ranges::max(design->bits);
        const double need = std::max(design->widths.uniform_bits(), static_cast<double>(bits - 1));
        const double before = offer.ticks > 0 ? offer.need : -std::log2(error);
        offer = {ticks, bits, need,
                 std::max(1e-9, (need - before) / (static_cast<double>(ticks) - met))};
    }
    return offer;
}

std::string obstacle(const Survey& survey, const Design& design, const Offer& offer) {
    const Net& net = survey.net();
    if (net.halt && design.roles[*net.halt] != Role::exact && survey.halt_gap() <= 0) {
        return fmt::format(
            "the halt neuron '{}' may come arbitrarily close to 1, so any rounding may change "
            "the tick at which the net halts",
            net.neurons[*net.halt].name);
    }
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        const Let& let = net.lets[i];
        const std::size_t node = net.neurons.size() + i;
        if (design.roles[node] != Role::rounded) continue;
        if (let.operation == Operation::bitwise_and)
            return fmt::format("'{}' is an AND of rounded values", let.name);
        if (let.operation == Operation::quotient && survey.may_be_zero(let.right())) {
            return fmt::format("'{}' has a denominator that is not proved to keep away from zero",
                               let.name);
        }
    }
    if (design.system.size() == 0) return "an exact value has no proved range";
    const std::string& name =
        net.name(signal_of(net, design.system.neurons[design.widths.hardest()]));
    if (offer.ticks == 0) return fmt::format("one tick is already too much for '{}'", name);
    if (offer.ticks == longest_offer) {
        return fmt::format("rounding errors in '{}' are not proved to die away", name);
    }
    std::string growth =
        fmt::format("the bound on the error in '{}' grows by about {:.2g} bits a tick", name,
                    offer.bits_per_tick);
    if (survey.has_operands || design.system.size() <= max_dense_neurons) return growth;
    return fmt::format("{} (past {} rounded neurons, errors are not seen to cancel)", growth,
                       max_dense_neurons);
}

/// An integrator never forgets an error, and so must be exact. Says which weight prevents that, if
/// the net has a plan once such weights are short in binary.
std::string shorter_weights(const Survey& survey, const Budget& budget, double error) {
    constexpr Bits significant_bits = 8;
    Net net = survey.net();
    std::string change;
    std::size_t changes = 0;
    for (std::size_t node = 0; node < computed_nodes(net); ++node) {
        for (auto& [source, weight] : form_of(net, node).terms) {
            if (is_dyadic(weight)) continue;
            const Bits places = significant_bits - 1 - std::ilogb(weight.get_d());
            const Rational before =
                std::exchange(weight, nearest(weight, std::clamp<Bits>(places, 0, 64)));
            change +=
                fmt::format("{}the weight of '{}' in '{}' were {} in place of {}",
                            changes++ > 0 ? ", and " : "", net.name(source),
                            net.name(signal_of(net, node)), weight.get_str(), before.get_str());
            if (changes > 4) return "";
        }
    }
    if (changes == 0 || !net.is_first_order()) return "";
    const FlatRows rows(net);
    const auto design = best_design(Survey(rows, budget), error, Effort::quick);
    if (design->bits.empty()) return "";
    return fmt::format("; or {} bits would last for ever if {}", std::ranges::max(design->bits),
                       change);
}

}  // namespace

void refuse_design(const Survey& survey, const Design& design, const Budget& budget) {
    const Offer offer = find_offer(survey, budget, design.assumptions.error);
    throw UnmetError(
        "no width of up to {} fraction bits is proved to keep the error within the bound {}: {}; "
        "{}{}",
        most_bits(survey), budget.ticks ? fmt::format("over {} ticks", *budget.ticks) : "for ever",
        obstacle(survey, design, offer),
        offer.ticks == 0
            ? "no horizon can be met"
            : fmt::format(
                  "a horizon of {0} ticks can be met, with `ticks={0}` and at most {1} bits",
                  offer.ticks, offer.bits),
        budget.ticks ? "" : shorter_weights(survey, budget, design.assumptions.error));
}

}  // namespace satlin::error_bounds
