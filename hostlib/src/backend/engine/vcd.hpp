#pragma once

#include <memory>
#include <ostream>

#include "satlin/engine/engine.hpp"

namespace satlin {

/// The fraction bits of a neuron that a trace shows.
inline constexpr Bits vcd_fraction_bits = 64;

/// Runs an engine and writes a Value Change Dump of every tick, at 1 ns a tick.
///
/// The scopes `inputs` and `neurons` have each value as a real number, which is rounded. The scope
/// `bits` has each neuron in binary: its integer bit, its first 64 fraction bits, and then one
/// bit that is 1 if any later bit is. So a stack of any depth shows its top digits exactly, and a
/// tick adds a bounded amount to the file. An input is shown with the state that it acts on.
class VcdEngine final : public Engine {
public:
    /// `engine` must be at tick 0, with its inputs at `first_input`. `out` must outlive this.
    VcdEngine(std::unique_ptr<Engine> engine, const Net& net, std::ostream& out,
              const Rational& first_input = 0);

    /// Time goes on in the trace, and `tick` starts again.
    void reset() override;
    void set_inputs(std::span<const Rational> inputs) override;
    Status run(std::uint64_t count) override;
    Status status() const override { return engine_->status(); }
    std::uint64_t ticks() const override { return engine_->ticks(); }
    State state() const override { return engine_->state(); }
    Rational value(std::size_t neuron) const override { return engine_->value(neuron); }

private:
    void write_header(const Net& net);
    void write_inputs(std::span<const Rational> inputs);
    void write_state();

    std::unique_ptr<Engine> engine_;
    std::ostream& out_;
    std::uint64_t time_ = 0;
    /// The values last written.
    std::vector<Rational> inputs_;
    State state_;
};

}  // namespace satlin
