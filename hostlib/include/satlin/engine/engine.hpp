#pragma once

#include <limits>
#include <span>

#include "satlin/net/net.hpp"

namespace satlin {

enum class Status : std::uint8_t { running, halted, out_of_space, zero_denominator, past_horizon };

/// "running", "halted", "out-of-space", "zero-denominator" or "past-horizon".
std::string_view to_string(Status status);

inline constexpr std::uint64_t for_ever = std::numeric_limits<std::uint64_t>::max();

/// A net being run, by whatever means. It starts at tick 0, with every input at the low end of
/// its range.
class Engine {
public:
    virtual ~Engine() = default;

    /// Returns to tick 0 and the net's initial state. The inputs stay as they were set.
    virtual void reset() = 0;

    /// Holds the inputs at these values until the next call.
    /// Throws InputError for a value that the engine cannot represent exactly.
    virtual void set_inputs(std::span<const Rational> inputs) = 0;

    /// Takes up to `count` more ticks, and stops early on halting. A tick that is out of space, has
    /// a zero denominator or is past the plan's horizon is not taken: the state and `ticks` stay as
    /// they were before it.
    virtual Status run(std::uint64_t count) = 0;

    virtual Status status() const = 0;
    virtual std::uint64_t ticks() const = 0;

    /// Every neuron's value.
    virtual State state() const = 0;

    /// One neuron's value. Engines override this where it is cheaper than `state`.
    virtual Rational value(std::size_t neuron) const { return state().at(neuron); }
};

}  // namespace satlin
