#include "satlin/check/waveform.hpp"

#include "backend/engine/vcd.hpp"
#include "satlin/check/nets.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Two nets as one engine that never halts.
class BothNets final : public Engine {
public:
    BothNets(const Net& reference, const Net* checked, std::optional<Bits> bits)
        : reference_(reference), checked_(checked), bits_(bits), inputs_(reference.inputs.size()) {
        if (checked != nullptr) places_ = matching_inputs(reference, *checked);
        reset();
    }

    void reset() override {
        ticks_ = 0;
        expected_ = reference_.initial_state();
        if (checked_ != nullptr) keep(checked_->initial_state());
    }

    void set_inputs(std::span<const Rational> inputs) override {
        inputs_.assign(inputs.begin(), inputs.end());
    }

    Status run(std::uint64_t count) override {
        std::vector<Rational> own(places_.size());
        for (std::size_t i = 0; i < own.size(); ++i) own[i] = inputs_[places_[i]];
        for (; count > 0; --count, ++ticks_) {
            expected_ = step(reference_, expected_, inputs_);
            try {
                if (checked_ != nullptr) keep(step(*checked_, actual_, own));
            } catch (const FaultError&) {
                // The net does not take this tick, and so stays as it is.
            }
        }
        return status();
    }

    Status status() const override { return Status::running; }
    std::uint64_t ticks() const override { return ticks_; }

    State state() const override {
        State both = expected_;
        both.insert(both.end(), actual_.begin(), actual_.end());
        return both;
    }

private:
    void keep(State state) {
        actual_ = std::move(state);
        if (!bits_) return;
        for (Rational& value : actual_) value = rounded_down(value, *bits_);
    }

    const Net& reference_;
    const Net* checked_;
    std::optional<Bits> bits_;
    std::vector<std::size_t> places_;
    std::vector<Rational> inputs_;
    State expected_;
    State actual_;
    std::uint64_t ticks_ = 0;
};

}  // namespace

void write_waveform(std::ostream& out, const Counterexample& found, const Net& reference,
                    const Net* checked, std::optional<Bits> bits) {
    Net names{.inputs = reference.inputs};
    for (const Neuron& neuron : reference.neurons) names.neurons.push_back({neuron.name});
    for (std::size_t i = 0; checked != nullptr && i < checked->neurons.size(); ++i) {
        names.neurons.push_back({"checked_" + checked->neurons[i].name});
    }
    VcdEngine engine(std::make_unique<BothNets>(reference, checked, bits), names, out);
    for (std::uint64_t tick = 0; tick < found.tick; ++tick) {
        if (tick < found.signal.size()) engine.set_inputs(found.signal[tick]);
        engine.run(1);
    }
}

}  // namespace satlin
