#include "report/recording.hpp"

#include <utility>

#include "ir/input_grid.hpp"
#include "run/pace.hpp"

namespace satlin::page {
namespace {

/// Unwinds whatever drives the engine.
struct EndOfRecording {};

class RecordingEngine final : public Engine {
public:
    RecordingEngine(Engine& engine, Recording& recording, std::uint64_t most_ticks,
                    const CheckLimits& limits)
        : engine_(engine),
          recording_(recording),
          most_ticks_(most_ticks),
          limits_(limits),
          pace_(engine, [this](std::uint64_t) { watch_the_clock(); }) {}

    void reset() override {
        engine_.reset();
        recording_.events.push_back({recording_.length, std::nullopt});
    }

    void set_inputs(std::span<const Rational> inputs) override {
        engine_.set_inputs(inputs);
        recording_.events.push_back({recording_.length, State(inputs.begin(), inputs.end())});
    }

    Status run(std::uint64_t count) override {
        start_ = ticks();
        if (recording_.length > 0) watch_the_clock();
        const std::uint64_t allowed = std::min(count, most_ticks_ - start_);
        pace_.run_to(start_ + allowed);
        count_ticks();
        if (status() == Status::halted || (status() == Status::running && allowed == count))
            return status();
        throw EndOfRecording{};
    }

    Status status() const override { return engine_.status(); }
    std::uint64_t ticks() const override { return engine_.ticks(); }
    State state() const override { return engine_.state(); }
    Rational value(std::size_t neuron) const override { return engine_.value(neuron); }

private:
    void count_ticks() { recording_.length += engine_.ticks() - std::exchange(start_, ticks()); }

    void watch_the_clock() {
        if (!limits_.expired()) return;
        count_ticks();
        recording_.is_out_of_time = true;
        throw EndOfRecording{};
    }

    Engine& engine_;
    Recording& recording_;
    std::uint64_t most_ticks_;
    CheckLimits limits_;
    Pace pace_;
    /// The engine's ticks that `recording_.length` has counted.
    std::uint64_t start_ = 0;
};

}  // namespace

Recording record(Engine& engine, const Plan& plan, const Stimulus& stimulus,
                 std::uint64_t most_ticks, const CheckLimits& limits) {
    State lowest;
    for (const Input& input : plan.net.inputs)
        lowest.push_back(scaled(input_grid(input, plan.input_range).first, -input.fraction_bits));
    Recording recording{{{0, lowest}}};
    try {
        stimulus.drive([&](const Net&) {
            return std::make_unique<RecordingEngine>(engine, recording, most_ticks, limits);
        });
    } catch (const EndOfRecording&) {
        // The recording and the engine say why.
    }
    recording.status = engine.status();
    return recording;
}

Recording recording_of(const InputSequence& signal) {
    Recording recording;
    for (const std::vector<Rational>& row : signal)
        recording.events.push_back({recording.length++, row});
    return recording;
}

Playback::Playback(const Recording& recording, Engine& engine)
    : recording_(recording), engine_(engine) {
    engine_.reset();
}

bool Playback::ends_sequence() const {
    const std::vector<Recording::Event>& events = recording_.events;
    for (std::size_t i = next_event_; i < events.size() && events[i].time == time_; ++i) {
        if (!events[i].inputs) return true;
    }
    return time_ == recording_.length && !recording_.is_out_of_time;
}

void Playback::run_to(std::uint64_t time) {
    const std::vector<Recording::Event>& events = recording_.events;
    while (time_ < time) {
        for (; next_event_ < events.size() && events[next_event_].time == time_; ++next_event_) {
            if (const auto& inputs = events[next_event_].inputs) {
                inputs_ = *inputs;
                engine_.set_inputs(inputs_);
            } else {
                engine_.reset();
                ++resets_;
            }
        }
        const std::uint64_t until =
            next_event_ < events.size() ? std::min(time, events[next_event_].time) : time;
        engine_.run(until - time_);
        time_ = until;
    }
}

}  // namespace satlin::page
