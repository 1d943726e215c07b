#include "satlin/net/ports.hpp"

#include <algorithm>

namespace satlin {
namespace {

/// Whether every value of an output with these fraction bits is a double, and so is each term.
bool converts_exactly(const Scaling& scaling, Bits fraction) {
    if (!is_dyadic(scaling.offset) || !is_dyadic(scaling.scale)) return false;
    const Bits places =
        std::max(fraction_bits(scaling.offset), fraction - lowest_bit(scaling.scale));
    return scaled(abs(scaling.offset) + abs(scaling.scale), places) <= scaled(1, 53);
}

}  // namespace

std::vector<Rational> ModelPorts::user_errors(const Plan& plan) const {
    std::vector<Rational> errors = plan.output_errors;
    for (std::size_t i = 0; i < errors.size(); ++i) {
        errors[i] *= outputs[i].scale;
        if (!sample_errors.empty()) errors[i] += sample_errors[i];
        const Bits fraction = plan.neurons[plan.net.outputs[i]].fraction_bits;
        if (fits_doubles && !converts_exactly(outputs[i], fraction))
            errors[i] += outputs[i].conversion_error();
    }
    return errors;
}

Rational ModelPorts::net_error(const Rational& error) const {
    Rational least = 1;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        Rational left = error;
        if (!sample_errors.empty()) left -= sample_errors[i];
        if (fits_doubles) left -= outputs[i].conversion_error();
        least = std::min<Rational>(least, left / outputs[i].scale);
    }
    return least;
}

}  // namespace satlin
