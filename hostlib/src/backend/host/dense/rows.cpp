#include "backend/host/dense/rows.hpp"

#include <algorithm>
#include <cmath>

#include "backend/host/dense/job.hpp"
#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/layers.hpp"

namespace satlin::host {
namespace {

/// Lets that are sums are substituted into their readers. This bounds the work that it may take.
constexpr std::size_t max_let_uses = std::size_t{1} << 22;
/// A doubtful sum is taken again in integers of this many bits.
constexpr Bits max_sum_bits = 127;

bool has_narrow_kernel(const CurveTable& table) {
    return table.curve.function == Function::sigmoid && table.degree == 2 &&
           table.segments == NarrowCurve::segments &&
           table.offset_bits == NarrowCurve::offset_bits &&
           table.offset_bits + table.guard_bits == narrow_fraction;
}

/// For floor((form - origin) * 2^places).
std::optional<NarrowSum> narrow_sum(const Form& form, const Rational& origin, Bits places) {
    Bits drop = 0;
    for (const Term& term : form.terms)
        drop = std::max(drop, narrow_fraction - places - lowest_bit(term.weight));
    if (drop >= low_bits + 32) return std::nullopt;
    NarrowSum sum{.drop = static_cast<std::int32_t>(drop)};
    Integer constant = floor(scaled(form.bias - origin, places + drop));
    Integer reach;
    for (const Term& term : form.terms) {
        const Integer weight = scaled(term.weight, places + drop - narrow_fraction).get_num();
        if (!weight.fits_sshort_p()) return std::nullopt;
        sum.weights.push_back(static_cast<std::int16_t>(weight.get_si()));
        constant += weight * narrow_half;
        reach += abs(weight) * narrow_half;
    }
    if (((abs(constant) + reach) >> std::min<Bits>(drop, low_bits)) >= 1 << 30) return std::nullopt;
    sum.constant = constant.get_si();
    sum.fits_word = drop < 32 && abs(constant) + reach <= INT32_MAX;
    return sum;
}

class RowMaker {
public:
    explicit RowMaker(const Datapath& flat) : flat_(flat), net_(flat.net()) {
        for (const Let& let : net_.lets) {
            is_in_unit_range_.push_back(let.is_activation() ||
                                        (let.operation == Operation::product &&
                                         is_in_unit_range(let.left()) &&
                                         is_in_unit_range(let.right())));
        }
    }

    std::optional<DenseRows> run() const {
        DenseRows rows{std::vector<DenseRow>(net_.lets.size())};
        for (const auto& [kind, count] : {std::pair(Signal::Kind::input, net_.inputs.size()),
                                          {Signal::Kind::neuron, net_.neurons.size()},
                                          {Signal::Kind::let, net_.lets.size()}}) {
            for (std::uint32_t i = 0; i < count; ++i)
                rows.fits_narrow.push_back(fits_narrow_cell({kind, i}));
        }
        std::vector<bool> is_read(net_.slots());
        const auto take_in = [&](const DenseRow& row) {
            for (const DenseRow::Weight& weight : row.weights) is_read[weight.source] = true;
            rows.doubt = std::max(rows.doubt, row.doubt);
        };
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
            const Register& neuron = flat_.registers[i];
            if (neuron.low_bits == LowBits::checked || neuron.sum.format.width > max_sum_bits)
                return std::nullopt;
            take_in(rows.neurons.emplace_back(sum_row(neuron_signal(i), neuron.sum)));
        }
        for (std::size_t i = net_.lets.size(); i-- > 0;) {
            const Sum& let = flat_.lets[i];
            if (!is_read[net_.slot(let_signal(i))]) continue;
            if (let.operation == Operation::bitwise_and || let.format.width > max_sum_bits ||
                let.result.width > max_dense_bits + (let.result.is_signed ? 2 : 1)) {
                return std::nullopt;
            }
            take_in(rows.lets[i] = let.operation == Operation::product
                                       ? product_row(let_signal(i), let)
                                       : sum_row(let_signal(i), let));
            if (rows.lets[i].top > 0x1p52) return std::nullopt;
        }
        return rows;
    }

private:
    bool is_in_unit_range(Signal signal) const {
        return signal.kind != Signal::Kind::let || is_in_unit_range_[signal.index];
    }

    bool fits_narrow_cell(Signal signal) const {
        return is_in_unit_range(signal) && flat_.format(signal).fraction <= narrow_fraction;
    }

    DenseRow product_row(Signal own, const Sum& product) const {
        DenseRow row{Operation::product};
        for (const Addend& operand : product.addends)
            row.weights.push_back({net_.slot(operand.source), 1});
        row.exact_bias = to_word<Int128>(product.constant << product.constant_shift);
        row.drop = product.format.fraction - product.result.fraction;
        row.fits_doubles = product.format.width <= max_dense_bits + 1;
        // The kernel rounds to a narrow cell's last place.
        if (fits_narrow_cell(own) &&
            std::ranges::all_of(
                product.addends,
                [&](const Addend& operand) { return fits_narrow_cell(operand.source); }) &&
            (row.drop == 0 || product.result.fraction == narrow_fraction)) {
            row.narrow.emplace();
        }
        return row;
    }

    DenseRow sum_row(Signal own, const Sum& sum) const {
        const bool is_let = own.kind == Signal::Kind::let;
        DenseRow row{is_let ? sum.operation : Operation::clamp};
        const CurveTable* const table = (row.table = sum.table).get();
        const Bits kept = is_let ? kept_fraction(sum) : flat_.format(own).fraction;
        const Bits places = sum.format.fraction;
        Form form = without_lets(net_, form_of(net_, own));
        if (table != nullptr) form.bias -= scaled(table->first_argument(), -kept);
        row.drop = places - kept;
        row.fits_doubles =
            table == nullptr ||
            table->fraction + table->guard_bits + table->offset_bits <= max_dense_bits;
        row.exact_bias = to_word<Int128>(scaled(form.bias, places).get_num());
        row.top = table != nullptr
                      ? static_cast<double>(table->last_argument() - table->first_argument())
                      : std::ldexp(1, kept);
        row.bias = std::ldexp(form.bias.get_d(), kept);
        double up = std::max(row.bias, 0.0);
        double down = std::max(-row.bias, 0.0);
        bool may_be_narrow =
            fits_narrow_cell(own) && (table == nullptr || has_narrow_kernel(*table));
        for (const auto& [source, weight] : form.terms) {
            const Format& format = flat_.format(source);
            const double gain = std::ldexp(weight.get_d(), kept);
            row.weights.push_back({net_.slot(source), std::ldexp(gain, -format.fraction)});
            row.exact_weights.push_back(
                to_word<Int128>(scaled(weight, places - format.fraction).get_num()));
            may_be_narrow = may_be_narrow && fits_narrow_cell(source);
            if (is_in_unit_range(source)) {
                (gain > 0 ? up : down) += std::abs(gain);
            } else {
                const double most = std::ldexp(std::abs(gain), format.width - format.fraction);
                up += most;
                down += most;
            }
        }
        if (may_be_narrow) {
            row.narrow = table != nullptr ? narrow_sum(form, 0, kept)
                                          : narrow_sum(form, ratio(1, 2), narrow_fraction);
        }

        // No partial sum is larger, and each is a multiple of the sum's last place.
        const double largest = std::max(up, down);
        if (row.operation == Operation::sum || std::ldexp(largest, row.drop) < 0x1p53) return row;
        // An addition loses under 2^-52 of that. The weights and the products lose at most twice as
        // much in all, each, and the rest covers lowering the bias and rounding this bound.
        const double error = static_cast<double>(row.weights.size() + 8) * 0x1p-52 * largest;
        row.bias -= error;
        // The last term keeps 1 - doubt below 1 in doubles, where 1 would mean that nothing is
        // lost.
        row.doubt = 2 * error + 0x1p-52;
        return row;
    }

    const Datapath& flat_;
    const Net& net_;
    /// By let.
    std::vector<bool> is_in_unit_range_;
};

}  // namespace

bool may_be_dense(const Plan& plan) {
    const Net& net = plan.net;
    const auto is_short = [](Bits bits) { return bits <= max_dense_bits; };
    const std::size_t sums = std::ranges::count(net.lets, Operation::sum, &Let::operation);
    return !net.halt && std::ranges::count(net.lets, Operation::quotient, &Let::operation) == 0 &&
           sums * (net.neurons.size() + net.lets.size() - sums) <= max_let_uses &&
           std::ranges::all_of(net.inputs, is_short, &Input::fraction_bits) &&
           std::ranges::all_of(plan.neurons, is_short, &NeuronPlan::fraction_bits);
}

std::optional<DenseRows> dense_rows(const Datapath& flat) {
    return RowMaker(flat).run();
}

}  // namespace satlin::host
