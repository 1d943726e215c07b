#pragma once

#include <memory>

#include "satlin/engine/engine.hpp"

namespace satlin {

/// The reference stepper as an Engine. It runs any net, and is never out of space.
class ExactEngine final : public Engine {
public:
    /// With `bits`, every neuron is truncated to that many fraction bits after its exact sum.
    explicit ExactEngine(Net net, std::optional<Bits> bits = std::nullopt);

    void reset() override;
    void set_inputs(std::span<const Rational> inputs) override;
    Status run(std::uint64_t count) override;
    Status status() const override;
    std::uint64_t ticks() const override { return ticks_; }
    State state() const override { return state_; }
    Rational value(std::size_t neuron) const override { return state_.at(neuron); }

private:
    void keep(State state);

    Net net_;
    std::optional<Bits> bits_;
    State state_;
    std::vector<Rational> inputs_;
    std::uint64_t ticks_ = 0;
    bool has_faulted_ = false;
};

/// The first point at which an engine departs from its reference.
struct Difference {
    std::uint64_t tick = 0;
    /// The first neuron whose values differ. If none does, one engine alone has stopped.
    std::optional<std::size_t> neuron;
    Rational value;
    Rational expected;
    Status status = Status::running;
    Status expected_status = Status::running;
};

/// One line, such as "tick 7: neuron 'q' is 3/4, but should be 1/4".
std::string describe(const Difference& difference, const Net& net);

/// Runs an engine beside a reference for the same net, and compares every neuron at tick 0 and
/// after every tick. It reads as the engine does.
///
/// An engine that is out of space takes no tick, so that is no difference, unless the reference
/// is out of space and the engine is not.
class LockstepEngine final : public Engine {
public:
    /// Both must be at tick 0.
    LockstepEngine(std::unique_ptr<Engine> engine, std::unique_ptr<Engine> reference);

    const std::optional<Difference>& difference() const { return difference_; }

    void reset() override;
    void set_inputs(std::span<const Rational> inputs) override;
    /// Stops at a difference, and takes no tick after it until `reset`.
    Status run(std::uint64_t count) override;
    /// `halted` once there is a difference, so that any run loop ends there.
    Status status() const override { return difference_ ? Status::halted : engine_->status(); }
    std::uint64_t ticks() const override { return engine_->ticks(); }
    State state() const override { return engine_->state(); }
    Rational value(std::size_t neuron) const override { return engine_->value(neuron); }

private:
    void compare();

    std::unique_ptr<Engine> engine_;
    std::unique_ptr<Engine> reference_;
    std::optional<Difference> difference_;
};

}  // namespace satlin
