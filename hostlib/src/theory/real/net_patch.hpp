#pragma once

#include <unordered_set>

#include "satlin/real/real_net.hpp"

namespace satlin {

/// Adds to a finished net, whose signals keep their indices. A name that is taken gets a number.
class NetPatch {
public:
    explicit NetPatch(Net net);

    /// A new neuron, whose sum is 0 until `add` adds to it.
    Signal neuron(const std::string& name);
    void add(Signal neuron, const Form& form);
    /// The product of a new real weight and a signal.
    Signal real_times(RealWeight weight, Signal signal);
    /// Removes the net's last inputs, and makes their readers read these neurons instead.
    void drive_inputs(const std::vector<Signal>& neurons);

    Net& net() { return net_; }
    RealNet finish() && { return {std::move(net_), std::move(weights_)}; }

private:
    std::string unused(const std::string& wanted);

    Net net_;
    std::vector<RealWeight> weights_;
    std::unordered_set<std::string> names_;
};

}  // namespace satlin
