#pragma once

#include "satlin/engine/engine.hpp"
#include "satlin/real/truncation.hpp"

namespace satlin {

/// Runs a net with real weights, of any order, for as long as it is asked to. Beside each value it
/// carries a proved bound on what the unread digits could change. When a watched neuron's bound
/// passes the tolerance, or the halt neuron may or may not be 1, it reads more digits and goes back
/// to the last tick at which nothing was in doubt.
///
/// `run` throws as `truncate` does, and the engine is then of no more use.
class RealEngine final : public Engine {
public:
    explicit RealEngine(RealNet net, Tolerance tolerance = {}, const Range& input_range = {});
    ~RealEngine() override;

    /// A net for any other engine, which keeps the tolerance on every run that this one has made
    /// and halts at the same ticks. Its `ticks` are those of the longest.
    Truncation truncation();

    void reset() override;
    void set_inputs(std::span<const Rational> inputs) override;
    Status run(std::uint64_t count) override;
    Status status() const override;
    std::uint64_t ticks() const override;
    /// Only the watched neurons are sure to be within the tolerance of the real net's.
    State state() const override;
    Rational value(std::size_t neuron) const override;

private:
    class Follower;
    std::unique_ptr<Follower> follower_;
};

}  // namespace satlin
