#pragma once

#include "satlin/engine/engine.hpp"
#include "satlin/real/truncation.hpp"

namespace satlin {

/// Runs a net with real weights, of any order, for as long as it is asked to. It keeps an interval
/// for each neuron, which holds its value whatever the unread digits are. When a watched neuron's
/// interval grows wider than the tolerance, or the halt neuron may or may not be 1, it reads more
/// digits and repeats the run from the last tick at which every neuron was known exactly.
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
    /// The intervals' lower ends. Only the watched neurons are sure to be within the tolerance of
    /// the real net's.
    State state() const override;
    Rational value(std::size_t neuron) const override;

private:
    class Follower;
    std::unique_ptr<Follower> follower_;
};

}  // namespace satlin
