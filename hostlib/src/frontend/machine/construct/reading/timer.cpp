// A binary counter cannot add one in a tick, but it can take one step of doing so. It never repeats
// a configuration, so its steps count ticks, and each step can be undone, so it also counts down.

#include "frontend/machine/construct/reading/timer.hpp"

#include <array>

namespace satlin::reading {
namespace {

/// `carry` takes the low 1s off the high stack and notes each on the low one, `write` sets the bit
/// that ended them, and `back` restores them as 0s.
enum Mode : std::uint8_t { carry, write, back };

struct CounterStep {
    const char* name;
    bool is_up;
    Mode from;
    Tops low;
    Tops high;
    StackOp low_op;
    StackOp high_op;
    Mode to;
};

constexpr Tops not_one = top_empty | top_zero;
constexpr Tops not_empty = top_zero | top_one;
using enum StackOp;

constexpr std::array<CounterStep, 11> counter_steps{{
    {"carry", true, carry, not_one, top_one, push0, pop, carry},
    {"land", true, carry, not_one, not_one, keep, pop, write},
    {"write", true, write, not_one, any_top, keep, push1, back},
    {"back", true, back, top_zero, any_top, pop, push0, back},
    {"home", true, back, top_empty, any_top, keep, keep, carry},
    {"undo_carry", false, carry, top_zero, any_top, pop, push1, carry},
    {"undo_land", false, write, not_one, not_empty, keep, push0, carry},
    {"undo_grow", false, write, not_one, top_empty, keep, keep, carry},
    {"undo_write", false, back, not_one, top_one, keep, pop, write},
    {"undo_back", false, back, not_one, top_zero, push0, pop, back},
    {"undo_home", false, carry, top_empty, not_empty, keep, keep, back},
}};

/// The steps, and then reaching zero for the first and for the second time.
std::vector<BankAction> counter_actions() {
    std::vector<BankAction> actions;
    actions.reserve(counter_steps.size() + 2);
    for (const CounterStep& step : counter_steps) {
        actions.push_back({std::string("timer_") + step.name,
                           {step.low, step.high},
                           {step.low_op, step.high_op}});
    }
    for (const char* name : {"timer_half", "timer_done"})
        actions.push_back({name, {top_empty, top_empty}, {keep, keep}});
    return actions;
}

}  // namespace

Signal cycle_timer(Wiring& wiring, const Form& start, const Form& last) {
    StackBank bank(wiring, {"timer_low", "timer_high"}, counter_actions());
    const std::size_t count = counter_steps.size();
    const Signal half = bank.taken(count);
    const Signal done = bank.taken(count + 1);
    // Ticks lost between the two reflections are gained at the end.
    const Signal again = wiring.neuron("timer_again", wiring.neuron("timer_gap", half));
    const Signal second = wiring.neuron("timer_second");
    wiring.net.update(second, sat(second + half - done));

    const Signal rising = wiring.neuron("timer_rising");
    const Signal up = wiring.let("timer_up", start + again + rising);
    wiring.net.update(rising, sat(up - last));
    Form down = wiring.neuron("timer_turned", up + last - 1);
    std::array<Form, 3> in_mode;
    for (std::size_t s = 0; s < count; ++s) {
        if (!counter_steps[s].is_up) down += bank.taken(s);
        in_mode[counter_steps[s].to] += bank.taken(s);
    }
    down = wiring.let("timer_down", down);
    in_mode[carry] = 1 - in_mode[write] - in_mode[back];

    for (std::size_t s = 0; s < count; ++s) {
        const CounterStep& step = counter_steps[s];
        bank.take_when(s, 2 - in_mode[step.from] - (step.is_up ? up : down));
    }
    bank.take_when(count, 2 - in_mode[carry] - down + second);
    bank.take_when(count + 1, 3 - in_mode[carry] - down - second);
    return done;
}

}  // namespace satlin::reading
