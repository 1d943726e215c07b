#include "analysis/error_plan.hpp"
#include "satlin/net/step.hpp"

namespace satlin {
namespace {

State step_with_cut_quotients(const Plan& plan, const State& state,
                              std::span<const Rational> inputs) {
    const Net& net = plan.net;
    std::vector<Rational> signals(inputs.begin(), inputs.end());
    signals.insert(signals.end(), state.begin(), state.end());
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        Rational value = evaluate(net, net.lets[i], signals);
        if (const auto quotient = plan.lets.find(i); quotient != plan.lets.end()) {
            value = sgn(value) * rounded_down(abs(value), quotient->second.fraction_bits);
        }
        signals.push_back(std::move(value));
    }
    return next_state(net, signals);
}

}  // namespace

State truncated_step(const Plan& plan, const State& state, std::span<const Rational> inputs) {
    State next = plan.lets.empty() ? step(plan.net, state, inputs)
                                   : step_with_cut_quotients(plan, state, inputs);
    for (std::size_t i = 0; i < next.size(); ++i) {
        next[i] = rounded_down(next[i], plan.neurons[i].fraction_bits);
    }
    return next;
}

}  // namespace satlin
