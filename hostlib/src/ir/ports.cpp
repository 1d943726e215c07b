#include "satlin/net/ports.hpp"

#include <algorithm>

namespace satlin {

Rational ModelPorts::net_error(const Rational& error) const {
    return (error - activation_error) / std::ranges::max(outputs, {}, &Scaling::scale).scale;
}

Rational ModelPorts::user_error(const std::vector<Rational>& errors) const {
    Rational largest;
    for (std::size_t i = 0; i < errors.size(); ++i)
        largest = std::max<Rational>(largest, errors[i] * outputs[i].scale);
    return largest + activation_error;
}

}  // namespace satlin
