#pragma once

#include <memory>

#include "satlin/engine/engine.hpp"
#include "verify/signals.hpp"

namespace satlin::checking {

/// Two nets that are given the same signal, and what must agree between them.
struct Pairing {
    /// Reads a neuron of one side.
    using Reader = std::function<Rational(std::size_t)>;

    const Net& reference;
    const Net& net;
    /// For each of `net`'s inputs, the index of the reference's input that it stands for.
    std::vector<std::size_t> inputs;
    /// Pairs of neurons that must agree, the reference's first.
    std::vector<std::pair<std::size_t, std::size_t>> watched;
    Rational error;
    Range input_range;
    /// `net` is truncated to this many fraction bits, as `truncated_engine` runs it.
    std::optional<Bits> bits;

    /// The reference's inputs in `net`'s order.
    Row row_for_net(const Row& row) const;
    /// A neuron of `net`, as it is stored.
    Rational kept(const Rational& value) const { return bits ? rounded_down(value, *bits) : value; }
    /// The neuron and values, if the states do not agree on what is watched and on halting.
    std::optional<Counterexample> difference(const Reader& expected, const Reader& actual) const;
};

/// Cuts every neuron to `bits` fraction bits. If the weights are exact in binary this is the net
/// that hardware gets, whose quotients, clamps and curves are cut too, as `truncating_plan` says.
std::unique_ptr<Engine> truncated_engine(const Net& net, Bits bits, const Range& input_range = {});

/// How far a method got.
struct Survey {
    std::optional<Counterexample> failure;
    /// The nets agree on every signal up to this tick, which may be `for_ever`.
    std::uint64_t ticks = 0;
    /// The states or runs that it took.
    std::uint64_t count = 0;
    /// The failure is a tick that the net does not take, since it would divide by zero.
    bool net_faults = false;
    /// Some run was followed only until the reference would divide by zero.
    bool reference_faults = false;
};

/// The counterexample for a net that divides by zero, in a tick that its reference takes.
Counterexample fault_of(const Pairing& pairing, const Pairing::Reader& expected,
                        const Pairing::Reader& actual);

/// Whether the watched neurons obey the same equations from the same values, once neurons that are
/// always equal are merged.
bool have_same_equations(const Pairing& pairing);

/// Proves that the nets agree for ever because they keep the same stacks, each in its own code.
/// Returns how many sets of states the induction took, or nothing if it fails within the limits.
std::optional<std::size_t> prove_same_stacks(const Pairing& pairing, const CheckLimits& limits);

/// Asks Z3, a tick at a time, for a signal of up to `ticks` on which the nets differ.
Survey check_bounded_model(const Pairing& pairing, std::uint64_t ticks, const CheckLimits& limits);

/// Runs random signals of `ticks` on all cores until the limits expire. It proves nothing, unless
/// the nets have no inputs and so only one run.
Survey test_at_random(const Pairing& pairing, std::uint64_t ticks, const CheckLimits& limits);

}  // namespace satlin::checking
