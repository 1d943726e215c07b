#pragma once

#include "satlin/real/truncation.hpp"
#include "theory/real/enclosure.hpp"

namespace satlin {

using Enclosures = std::vector<Enclosure>;

Enclosures exactly(std::span<const Rational> values);

/// Steps at once every net whose real weights begin with some digits. This is the truncation lemma
/// taken a neuron and a tick at a time, with the doubt that a clamp removes taken off.
class DoubtStepper {
public:
    /// A stream that lacks digits is padded, which only serves to find how many it should have had.
    DoubtStepper(const RealNet& net, const DigitCounts& digits);

    /// Replaces each neuron by its sum. False, with `state` unchanged, if some let has no bound.
    /// Throws FaultError if a denominator is zero for certain.
    bool sums(Enclosures& state, const Enclosures& inputs);
    /// The same with the clamp.
    bool tick(Enclosures& state, const Enclosures& inputs);

private:
    const Enclosure& read(Signal signal, const Enclosures& state, const Enclosures& inputs) const;
    void evaluate(Enclosure& sum, const Form& form, const Enclosures& state,
                  const Enclosures& inputs) const;

    const RealNet* net_;
    /// The real weights are set once.
    Enclosures lets_;
    Enclosures next_;
    /// The bits of the longest weight.
    Bits precision_ = 0;
    bool has_products_ = false;
};

/// The neurons that a tolerance is about.
class Watch {
public:
    Watch(const Net& net, const Tolerance& tolerance);

    const std::vector<std::size_t>& neurons() const { return neurons_; }
    /// Raises `worst` to the greatest doubt in any of them, and says whether that is tolerated.
    bool passes(const Enclosures& state, Rational& worst) const;

private:
    std::vector<std::size_t> neurons_;
    Rational allowed_;
};

}  // namespace satlin
