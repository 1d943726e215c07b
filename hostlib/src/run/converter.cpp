#include "run/converter.hpp"

#include <algorithm>
#include <cmath>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// The greatest double that is not above the value.
double double_below(const Rational& value) {
    const double nearby = value.get_d();
    return Rational(nearby) > value ? std::nextafter(nearby, -HUGE_VAL) : nearby;
}

std::optional<host::SampleRule> common_rule(const std::vector<SampleGrid>& grids) {
    const auto is_like_first = [&](const SampleGrid& grid) {
        return grid.lattice() && grid.lattice()->places == grids.front().lattice()->places;
    };
    if (grids.empty() || !std::ranges::all_of(grids, is_like_first)) return std::nullopt;
    const SampleGrid& grid = grids.front();
    return host::SampleRule{
        -double_below(-grid.user_range().low),   double_below(grid.user_range().high),
        std::ldexp(1, grid.lattice()->places),   static_cast<double>(grid.lattice()->origin),
        static_cast<double>(grid.codes().first), static_cast<double>(grid.codes().last)};
}

}  // namespace

Converter::Converter(const host::DenseNet& net, const ModelPorts& ports, std::size_t max_rows)
    : kernels_(net.kernels), gains_(max_rows * net.outputs()), offsets_(gains_.size()) {
    const Plan& plan = *net.plan;
    for (const Input& input : plan.net.inputs)
        grids_.emplace_back(input, plan.input_range, ports.inputs[grids_.size()]);
    rule_ = common_rule(grids_);
    for (std::size_t i = 0; i < gains_.size(); ++i) {
        const std::size_t output = i % net.outputs();
        const Bits fraction = plan.neurons[plan.net.outputs[output]].fraction_bits;
        gains_[i] = std::ldexp(ports.outputs[output].scale.get_d(), -fraction);
        offsets_[i] = ports.outputs[output].offset.get_d();
    }
}

template <typename Value>
SampleGrid::Code Converter::admit_one(Value sample, std::size_t index) const {
    const SampleGrid& grid = grids_[index % grids_.size()];
    try {
        if constexpr (std::is_integral_v<Value>) {
            const auto [first, last] = grid.codes();
            if (sample >= first && sample <= last) return {sample};
            throw InputError("the code {} is outside the range {}:{}", sample, first, last);
        } else {
            if (!std::isfinite(sample)) throw InputError("{} is not a finite number", sample);
            return grid.nearest(Rational(sample));
        }
    } catch (const InputError& error) {
        throw InputError("sample {}: {}", index, error.what());
    }
}

template <typename Value>
std::uint64_t Converter::admit(const Value* samples, std::size_t first, std::size_t count,
                               double* codes) const {
    samples += first;
    std::int64_t rounded = -1;
    if (rule_) {
        if constexpr (std::is_same_v<Value, float>) {
            rounded = kernels_.admit_floats(*rule_, samples, count, codes);
        } else if constexpr (std::is_same_v<Value, double>) {
            rounded = kernels_.admit_doubles(*rule_, samples, count, codes);
        } else {
            const auto [low, high] = grids_.front().codes();
            std::size_t i = 0;
            for (; i < count && samples[i] >= low && samples[i] <= high; ++i) codes[i] = samples[i];
            if (i == count) rounded = 0;
        }
    }
    if (rounded >= 0) return rounded;
    // One by one, which also finds the sample to name.
    rounded = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const auto [code, is_rounded] = admit_one(samples[i], first + i);
        codes[i] = code;
        rounded += is_rounded ? 1 : 0;
    }
    return rounded;
}

template <typename Value>
void Converter::deliver(const double* codes, std::size_t count, Value* values) const {
    if constexpr (std::is_same_v<Value, float>) {
        kernels_.scale_to_floats(codes, gains_.data(), offsets_.data(), count, values);
    } else if constexpr (std::is_same_v<Value, double>) {
        kernels_.scale_to_doubles(codes, gains_.data(), offsets_.data(), count, values);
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
