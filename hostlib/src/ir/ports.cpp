#include "satlin/net/ports.hpp"

#include <algorithm>

namespace satlin {

Rational ModelPorts::net_error(const Rational& error) const {
    return (error - activation_error) / std::ranges::max(outputs, {}, &Scaling::scale).scale;
}

std::vector<Rational> ModelPorts::user_errors(const Plan& plan) const {
    std::vector<Rational> errors = plan.output_errors;
    for (std::size_t i = 0; i < errors.size(); ++i)
        errors[i] = errors[i] * outputs[i].scale + activation_error;
    return errors;
}

Rational ModelPorts::user_error(const std::vector<Rational>& errors) const {
    Rational largest;
    for (std::size_t i = 0; i < errors.size(); ++i)
        largest = std::max<Rational>(largest, errors[i] * outputs[i].scale);
    return largest + activation_error;
}

}  // namespace satlin
