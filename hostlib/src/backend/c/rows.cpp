#include "backend/c/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ir/datapath/operations.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

constexpr std::array<std::string_view, 4> cpu_names{"generic", "cortex-m0", "cortex-m4", "rv32"};

}  // namespace

std::string_view to_string(Cpu cpu) {
    return cpu_names.at(static_cast<std::size_t>(cpu));
}

Cpu cpu_named(std::string_view name) {
    const auto* const found = std::ranges::find(cpu_names, name);
    if (found == cpu_names.end())
        throw InputError("`cpu` is one of {}, not '{}'", fmt::join(cpu_names, ", "), name);
    return static_cast<Cpu>(found - cpu_names.begin());
}

namespace c {

const Core& core_of(Cpu cpu) {
    // The generic core is a 64-bit one with 128-bit vectors.
    static constexpr std::array<Core, 4> cores{{
        {true, true, 1.7, 3, 3.5, 3, 1.5, 2, 0, 10, 4, 22, 4},
        {false, false, 2, 4.5, 50, 17, 0, 0, 4.25, 27, 5, 31, 2.3},
        {true, true, 1.7, 2.6, 6, 1.7, 0.7, 1.4, 0, 9, 3.5, 11, 3.5},
        {true, false, 1.7, 4, 12, 10, 0, 10.5, 6.25, 16, 4, 27, 3.1},
    }};
    return cores.at(static_cast<std::size_t>(cpu));
}

Bits Row::exponent() const {
    Bits lowest = 0;
    for (const auto& entry : weights) lowest = std::min(lowest, lowest_bit(entry.second));
    return lowest;
}

const Sum& sum_for(const Datapath& datapath, Signal target) {
    return target.kind == Signal::Kind::let ? datapath.lets[target.index]
                                            : datapath.registers[target.index].sum;
}

std::optional<Row> row_of(const Datapath& datapath, const std::vector<bool>& is_array,
                          Signal target) {
    const auto is_in_array = [&](Signal signal) {
        return signal.kind == Signal::Kind::let && is_array[signal.index];
    };
    const Register* const neuron =
        target.kind == Signal::Kind::neuron ? &datapath.registers[target.index] : nullptr;
    const Sum& sum = sum_for(datapath, target);
    if (!adds_up(sum) || is_in_array(target)) return {};
    if (neuron != nullptr && (neuron->copy || neuron->low_bits == LowBits::checked)) return {};
    const Bits kept = neuron != nullptr ? neuron->format.fraction : kept_fraction(sum);
    const Bits dropped = sum.format.fraction - kept;
    const bool is_in_unit = neuron != nullptr && !may_saturate(datapath, target.index);
    Row row{target,
            {is_in_unit ? kept + 2 : sum.format.width - dropped, kept, true},
            scaled(sum.constant, sum.constant_shift - dropped)};
    if (row.format.width > 64) return {};
    for (const Addend& addend : sum.addends) {
        if (datapath.format(addend.source).width > most_packed_bits || is_in_array(addend.source))
            return {};
        row.weights[addend.source] += scaled(addend.multiplier, addend.shift - dropped);
    }
    std::erase_if(row.weights, [](const auto& entry) { return entry.second == 0; });
    if (row.weights.empty()) return {};
    return row;
}

double plain_cost(const Core& core, const Sum& sum) {
    constexpr double word_of_array = 28;
    const Bits words = (sum.format.width + 31) / 32;
    const double each = words > 2 ? core.wide_product + word_of_array * static_cast<double>(words)
                        : words == 2 ? core.wide_product
                                     : core.product;
    double cost = 0;
    for (const Addend& addend : sum.addends) {
        const bool is_addition = abs(addend.multiplier) == 1 && words <= 2;
        cost += is_addition ? core.addition * static_cast<double>(words * words) : each;
    }
    return cost;
}

std::pair<Integer, Integer> code_range(const Datapath& datapath, Signal signal) {
    if (signal.kind == Signal::Kind::input) {
        const InputGrid grid =
            input_grid(datapath.net().inputs[signal.index], datapath.plan->input_range);
        return {grid.first, grid.last};
    }
    const Format& format = datapath.format(signal);
    const Integer top = Integer(1) << (format.width - (format.is_signed ? 1 : 0));
    if (is_at_most_one(datapath, signal))
        return {0, std::min<Integer>(top - 1, Integer(1) << format.fraction)};
    return {format.is_signed ? Integer(-top) : Integer(0), top - 1};
}

bool is_short_product(const Datapath& datapath, Signal source, const Integer& weight) {
    const auto [low, high] = code_range(datapath, source);
    return bit_length(weight * std::max<Integer>({-low, high, 1})) < 32;
}

std::optional<Signal> delayed_source(const Datapath& datapath, std::size_t neuron) {
    const Register& own = datapath.registers[neuron];
    if (own.copy || own.sum.constant != 0 || own.sum.addends.size() != 1) return {};
    const Addend& only = own.sum.addends.front();
    const bool is_delay = only.source.kind != Signal::Kind::let &&
                          datapath.format(only.source).fraction == own.format.fraction &&
                          weight_of(datapath, own.sum, only) == 1;
    return is_delay ? std::optional(only.source) : std::nullopt;
}

bool may_saturate(const Datapath& datapath, std::size_t neuron) {
    if (copied_let(datapath, datapath.registers[neuron]) || delayed_source(datapath, neuron))
        return false;
    // An exact plan goes on past the ticks that its ranges were found for.
    return datapath.plan->exact || datapath.plan->neurons[neuron].saturates;
}

Integer wrapped(const Integer& value, Bits bits) {
    const Integer half = Integer(1) << (bits - 1);
    return ((value + half) & (2 * half - 1)) - half;
}

std::string signed_literal(const Integer& value, int word_bits) {
    const Integer number = wrapped(value, word_bits);
    return bit_length(number) == word_bits ? fmt::format("INT{}_MIN", word_bits) : number.get_str();
}

}  // namespace c
}  // namespace satlin
