#include "run/converter.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/interval_union.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

std::optional<host::SampleRules> rules_of(const std::vector<SampleGrid>& grids) {
    host::SampleRules rules;
    for (std::size_t i = 0; i < host::rule_repeats * grids.size(); ++i) {
        const SampleGrid& grid = grids[i % grids.size()];
        const std::optional<SampleGrid::Lattice>& lattice = grid.lattice();
        if (!lattice) return std::nullopt;
        rules.lows.push_back(above(grid.user_range().low));
        rules.highs.push_back(below(grid.user_range().high));
        rules.gains.push_back(std::ldexp(1, lattice->places));
        rules.origins.push_back(lattice->origin);
        rules.first_codes.push_back(grid.codes().first);
        rules.last_codes.push_back(grid.codes().last);
    }
    return rules;
}

template <typename Value>
SampleGrid::Code admit_one(Value sample, std::size_t index, const SampleGrid& grid) {
    try {
        if constexpr (std::is_integral_v<Value>) {
            const auto [first, last] = grid.codes();
            if (sample >= first && sample <= last) return {sample};
            throw InputError("the code {} is outside the range {}:{}", sample, first, last);
        } else {
            if (!std::isfinite(sample)) throw InputError("{} is not a finite number", sample);
            return grid.nearest(double{sample});
        }
    } catch (const InputError& error) {
        throw InputError("sample {}: {}", index, error.what());
    }
}

}  // namespace

Converter::Converter(const host::DenseNet& net, const ModelPorts& ports) : kernels_(net.kernels) {
    const Plan& plan = *net.plan;
    for (const Input& input : plan.net.inputs)
        grids_.emplace_back(input, plan.input_range, ports.inputs[grids_.size()]);
    sample_rules_ = rules_of(grids_);
    for (std::size_t i = 0; i < host::rule_repeats * net.outputs(); ++i) {
        const std::size_t output = i % net.outputs();
        const Bits fraction = plan.neurons[plan.net.outputs[output]].fraction_bits;
        value_rules_.gains.push_back(std::ldexp(ports.outputs[output].scale.get_d(), -fraction));
        value_rules_.offsets.push_back(ports.outputs[output].offset.get_d());
    }
}

template <typename Value>
std::uint64_t Converter::admit(const Value* samples, std::size_t first, std::size_t count,
                               double* codes) const {
    samples += first;
    std::int64_t rounded = -1;
    if constexpr (std::is_same_v<Value, float>) {
        if (sample_rules_) rounded = kernels_.admit_floats(*sample_rules_, samples, count, codes);
    } else if constexpr (std::is_same_v<Value, double>) {
        if (sample_rules_) rounded = kernels_.admit_doubles(*sample_rules_, samples, count, codes);
    }
    if (rounded >= 0) return rounded;
    // One by one, which also finds the sample to name.
    rounded = 0;
    for (std::size_t i = 0, input = 0; i < count; ++i) {
        const auto [code, moved] = admit_one(samples[i], first + i, grids_[input]);
        input = input + 1 == grids_.size() ? 0 : input + 1;
        codes[i] = code;
        rounded += moved > 0 ? 1 : 0;
    }
    return rounded;
}

template <typename Value>
void Converter::deliver(const double* codes, std::size_t count, Value* values) const {
    if constexpr (std::is_same_v<Value, float>) {
        kernels_.scale_to_floats(value_rules_, codes, count, values);
    } else if constexpr (std::is_same_v<Value, double>) {
        kernels_.scale_to_doubles(value_rules_, codes, count, values);
    } else {
        std::copy_n(codes, count, values);
    }
}

template std::uint64_t Converter::admit(const float*, std::size_t, std::size_t, double*) const;
template std::uint64_t Converter::admit(const double*, std::size_t, std::size_t, double*) const;
template std::uint64_t Converter::admit(const std::int64_t*, std::size_t, std::size_t,
                                        double*) const;
template void Converter::deliver(const double*, std::size_t, float*) const;
template void Converter::deliver(const double*, std::size_t, double*) const;
template void Converter::deliver(const double*, std::size_t, std::int64_t*) const;

}  // namespace satlin
