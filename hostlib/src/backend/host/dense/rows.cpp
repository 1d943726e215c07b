#include "backend/host/dense/rows.hpp"

#include <algorithm>
#include <cmath>

namespace satlin::host {
namespace {

/// Lets are written out, which can take this much work.
constexpr std::size_t max_let_uses = std::size_t{1} << 22;
/// A doubtful sum is taken again in integers of this many bits.
constexpr Bits max_sum_bits = 127;

DenseRow dense_row(const Datapath& flat, std::size_t neuron) {
    DenseRow row;
    const Net& net = flat.net();
    const Register& target = flat.registers[neuron];
    const Bits fraction = target.format.fraction;
    const Bits places = target.sum.format.fraction;
    Form form = without_lets(net, net.neurons[neuron].form);
    std::ranges::sort(form.terms, {}, [&](const Term& term) { return net.slot(term.source); });
    row.drop = places - fraction;
    row.exact_bias = to_word<Int128>(scaled(form.bias, places).get_num());
    row.top = std::ldexp(1, fraction);
    row.bias = std::ldexp(form.bias.get_d(), fraction);
    double up = std::max(row.bias, 0.0);
    double down = std::max(-row.bias, 0.0);
    for (const auto& [source, weight] : form.terms) {
        const Bits below = flat.format(source).fraction;
        const double most = std::ldexp(weight.get_d(), fraction);
        row.weights.push_back({net.slot(source), std::ldexp(most, -below)});
        row.exact_weights.push_back(to_word<Int128>(scaled(weight, places - below).get_num()));
        (most > 0 ? up : down) += std::abs(most);
    }

    // No partial sum is larger, and each is a multiple of the sum's last place.
    const double largest = std::max(up, down);
    if (std::ldexp(largest, row.drop) < 0x1p53) return row;
    // An addition loses under 2^-52 of that. The weights and the products lose at most twice as
    // much in all, each, and the rest covers lowering the bias and rounding this bound.
    const double error = static_cast<double>(row.weights.size() + 8) * 0x1p-52 * largest;
    row.bias -= error;
    // However small it is, it must tell in a difference from 1.
    row.doubt = 2 * error + 0x1p-52;
    return row;
}

}  // namespace

bool may_be_dense(const Plan& plan) {
    const Net& net = plan.net;
    const auto is_short = [](Bits bits) { return bits <= max_dense_bits; };
    return net.is_first_order() && !net.halt &&
           net.lets.size() * net.neurons.size() <= max_let_uses &&
           std::ranges::all_of(net.inputs, is_short, &Input::fraction_bits) &&
           std::ranges::all_of(plan.neurons, is_short, &NeuronPlan::fraction_bits);
}

std::optional<DenseRows> dense_rows(const Datapath& flat) {
    if (!may_be_dense(*flat.plan) || flat.widest_sum() > max_sum_bits ||
        std::ranges::count(flat.registers, LowBits::checked, &Register::low_bits) > 0) {
        return std::nullopt;
    }
    DenseRows rows;
    for (std::size_t i = 0; i < flat.registers.size(); ++i)
        rows.doubt = std::max(rows.doubt, rows.neurons.emplace_back(dense_row(flat, i)).doubt);
    return rows;
}

}  // namespace satlin::host
