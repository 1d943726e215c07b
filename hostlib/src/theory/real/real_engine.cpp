#include "satlin/real/real_engine.hpp"

#include <algorithm>

#include "ir/input_grid.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "theory/real/interval_stepper.hpp"
#include "theory/real/prefix_search.hpp"

namespace satlin {
namespace {

/// A halt neuron whose range is narrower than 2^-this, and still ends at 1, is taken to have no
/// margin at all.
constexpr Bits least_halt_margin = 1024;
constexpr std::uint64_t ticks_between_checks = 256;

/// A run at one tick.
struct Moment {
    Ranges state;
    std::uint64_t ticks = 0;
    Status status = Status::running;
    /// The widest range that a watched neuron has had so far.
    Rational worst;
};

/// The inputs that are held from some tick on.
struct HeldInputs {
    std::uint64_t from = 0;
    State values;
};

}  // namespace

class RealEngine::Follower {
public:
    Follower(RealNet net, Tolerance tolerance, const Range& input_range)
        : net_(std::move(net)),
          tolerance_(std::move(tolerance)),
          input_range_(input_range),
          watched_(watched_neurons(net_.outline(), tolerance_)),
          search_(net_),
          stepper_(stepper_for(digits())) {
        State least;
        for (const Input& input : net_.outline().inputs) {
            least.push_back(scaled(input_grid(input, input_range).first, -input.fraction_bits));
        }
        history_.push_back({0, std::move(least)});
        inputs_ = as_points(history_.back().values);
        restart();
    }

    const Moment& now() const { return now_; }

    void restart() {
        settle();
        const State state = net_.outline().initial_state();
        now_ = {as_points(state), 0,
                is_halted(net_.outline(), state) ? Status::halted : Status::running, now_.worst};
        mark_certain();
    }

    void set_inputs(std::span<const Rational> values) {
        check_inputs(net_.outline(), input_range_, values);
        if (std::ranges::equal(values, history_.back().values)) return;
        if (history_.back().from < now_.ticks) history_.push_back({now_.ticks});
        history_.back().values.assign(values.begin(), values.end());
        inputs_ = as_points(values);
    }

    void tick() {
        const std::uint64_t goal = now_.ticks + 1;
        if (!advance(stepper_, now_, inputs_)) {
            if (tolerance_.digits) {
                throw UnmetError(
                    "{} digits are too few to tell whether the net halts or divides by zero in "
                    "tick {}",
                    *tolerance_.digits, goal);
            }
            search_.lengthen(replay_to(goal), fmt::format("tick {}", goal));
        }
        goal_ = goal;
        longest_ = std::max(longest_, now_.ticks);
        if (!std::ranges::all_of(now_.state, is_point)) return;
        settle();
        // With fewer digits, a neuron that is not watched may no longer be a point.
        if (std::ranges::all_of(now_.state, is_point)) mark_certain();
    }

    Truncation truncation() {
        settle();
        return {net_.truncated(digits()), digits(), now_.worst, longest_};
    }

private:
    DigitCounts digits() const {
        return tolerance_.digits ? fixed_digits(net_, *tolerance_.digits) : search_.digits();
    }

    IntervalStepper stepper_for(const DigitCounts& digits) const {
        return {net_, digits, tolerance_.error == 0};
    }

    void settle() { search_.tighten(replay_to(goal_), now_.worst, tolerance_.error); }

    void mark_certain() {
        certain_ = now_;
        history_.erase(history_.begin(), history_.end() - 1);
        history_.back().from = now_.ticks;
    }

    /// False if the digits are too few for this tick.
    bool advance(IntervalStepper& stepper, Moment& moment, const Ranges& inputs) const {
        try {
            if (!stepper.tick(moment.state, inputs)) return false;
        } catch (const FaultError&) {
            moment.status = Status::zero_denominator;
            return true;
        }
        ++moment.ticks;
        for (const std::size_t neuron : watched_) {
            const Range& range = moment.state.at(neuron);
            if (!is_point(range))
                moment.worst = std::max<Rational>(moment.worst, range.high - range.low);
        }
        return (tolerance_.digits || moment.worst <= tolerance_.error) && decide_halt(moment);
    }

    bool decide_halt(Moment& moment) const {
        const std::optional<std::size_t> neuron = net_.outline().halt;
        if (!neuron) return true;
        const Range& halt = moment.state[*neuron];
        if (halt.low >= 1) moment.status = Status::halted;
        if (halt.low >= 1 || halt.high < 1) return true;
        if (halt.high - halt.low >= scaled(1, -least_halt_margin)) return false;
        throw LimitError(
            "at tick {} '{}' is within 2^-{} of 1, and the digits do not tell whether it is 1; "
            "give it a margin, as sat(4*x - 3/2) does in testing x against 1/2",
            moment.ticks, net_.outline().neurons[*neuron].name, least_halt_margin);
    }

    /// Runs again from the last certain tick, and goes on from there if the digits are enough.
    PrefixSearch::Trial replay_to(std::uint64_t goal) {
        return [this, goal](const DigitCounts& digits) {
            IntervalStepper stepper = stepper_for(digits);
            Moment moment = certain_;
            Ranges inputs;
            for (auto held = history_.begin();
                 moment.ticks < goal && moment.status == Status::running;) {
                if (held != history_.end() && held->from == moment.ticks) {
                    inputs = as_points((held++)->values);
                }
                if ((moment.ticks + 1) % ticks_between_checks == 0)
                    report_progress("ticks repeated to count the digits needed", moment.ticks,
                                    goal);
                if (!advance(stepper, moment, inputs)) return false;
            }
            stepper_ = std::move(stepper);
            now_ = std::move(moment);
            return true;
        };
    }

    RealNet net_;
    Tolerance tolerance_;
    Range input_range_;
    std::vector<std::size_t> watched_;
    PrefixSearch search_;
    IntervalStepper stepper_;

    Moment now_;
    /// The last tick at which every neuron was a point, which more digits therefore cannot change.
    Moment certain_;
    /// The inputs since that tick.
    std::vector<HeldInputs> history_;
    Ranges inputs_;
    /// The last tick that was tried, which a zero denominator leaves untaken.
    std::uint64_t goal_ = 0;
    std::uint64_t longest_ = 0;
};

RealEngine::RealEngine(RealNet net, Tolerance tolerance, const Range& input_range)
    : follower_(std::make_unique<Follower>(std::move(net), std::move(tolerance), input_range)) {}

RealEngine::~RealEngine() = default;

Truncation RealEngine::truncation() {
    return follower_->truncation();
}

void RealEngine::reset() {
    follower_->restart();
}

void RealEngine::set_inputs(std::span<const Rational> inputs) {
    follower_->set_inputs(inputs);
}

Status RealEngine::run(std::uint64_t count) {
    for (; count > 0 && status() == Status::running; --count) follower_->tick();
    return status();
}

Status RealEngine::status() const {
    return follower_->now().status;
}

std::uint64_t RealEngine::ticks() const {
    return follower_->now().ticks;
}

State RealEngine::state() const {
    State values;
    for (const Range& neuron : follower_->now().state) values.push_back(neuron.low);
    return values;
}

Rational RealEngine::value(std::size_t neuron) const {
    return follower_->now().state.at(neuron).low;
}

}  // namespace satlin
