#include "ir/datapath/operations.hpp"

#include <algorithm>

#include "ir/curve.hpp"

namespace satlin {
namespace {

Range range_of_product(const Range& left, const Range& right) {
    const auto [low, high] = std::minmax<Rational>({left.low * right.low, left.low * right.high,
                                                    left.high * right.low, left.high * right.high});
    return {low, high};
}

/// Its ends are zero or powers of two, so that they stay dyadic.
Range range_of_reciprocal(const Range& range, Bits places) {
    const Rational nearest = std::max<Rational>({range.low, -range.high, scaled(1, -places)});
    const Rational most = scaled(1, fraction_bits(nearest) + 1 - bit_length(nearest.get_num()));
    return {range.low < 0 ? -most : Rational(0), range.high > 0 ? most : 0};
}

}  // namespace

Range range_of(Operation operation, const Range& left, const Range& right, Bits right_places) {
    if (operation == Operation::product) return range_of_product(left, right);
    if (operation == Operation::quotient) {
        return range_of_product(left, range_of_reciprocal(right, right_places));
    }
    // Clearing bits lowers a number, and two negative ones give at least their sum.
    if (left.low >= 0 && right.low >= 0) return {0, std::min(left.high, right.high)};
    if (left.low >= 0 || right.low >= 0) return {0, left.low >= 0 ? left.high : right.high};
    return {left.low + right.low, std::max(left.high, right.high)};
}

bool has_quotient(const Datapath& datapath) {
    return std::ranges::count(datapath.lets, Operation::quotient, &Sum::operation) > 0;
}

Bits kept_fraction(const Sum& let) {
    return let.table ? let.table->argument_bits : let.result.fraction;
}

bool is_at_most_one(const Datapath& datapath, Signal signal) {
    const auto is_clamped = [&](Signal source) {
        return source.kind != Signal::Kind::let ||
               datapath.lets[source.index].operation >= Operation::clamp;
    };
    if (is_clamped(signal)) return true;
    const Sum& let = datapath.lets[signal.index];
    return let.operation == Operation::product &&
           std::ranges::all_of(let.addends, is_clamped, &Addend::source);
}

Rational weight_of(const Datapath& datapath, const Sum& sum, const Addend& addend) {
    return scaled(addend.multiplier,
                  addend.shift + datapath.format(addend.source).fraction - sum.format.fraction);
}

std::optional<Signal> copied_let(const Datapath& datapath, const Register& neuron) {
    const Sum& sum = neuron.sum;
    if (neuron.copy || sum.constant != 0 || sum.addends.size() != 1) return {};
    const Addend& only = sum.addends.front();
    const bool is_copy = only.source.kind == Signal::Kind::let &&
                         datapath.lets[only.source.index].operation >= Operation::clamp &&
                         datapath.format(only.source).fraction == neuron.format.fraction &&
                         weight_of(datapath, sum, only) == 1;
    return is_copy ? std::optional(only.source) : std::nullopt;
}

std::vector<const CurveTable*> tables_of(const Datapath& datapath) {
    std::vector<const CurveTable*> tables;
    for (const Sum& let : datapath.lets) {
        if (let.table && std::ranges::count(tables, let.table.get()) == 0)
            tables.push_back(let.table.get());
    }
    return tables;
}

Bits horner_bits(const CurveTable& table, int power) {
    std::int64_t most = 0;
    for (std::int64_t segment = 0; segment < table.segments; ++segment) {
        std::int64_t size = 0;
        for (int k = power; k <= table.degree; ++k) size += std::abs(table.coefficient(segment, k));
        most = std::max(most, size);
    }
    return 1 + bit_length(std::max<std::int64_t>(most, 1));
}

}  // namespace satlin
