#pragma once

#include "frontend/machine/construct/unique_names.hpp"
#include "satlin/machine/machine.hpp"

namespace satlin::reading {

/// A net under construction. Conditions are counts of what is unmet: whole numbers that are 0 when
/// the condition holds, so that their sum is their conjunction.
class Wiring {
public:
    Signal neuron(const std::string& name) { return net.neuron(names_(name)); }
    Signal neuron(const std::string& name, Form sum) {
        return net.neuron(names_(name), sat(std::move(sum)));
    }
    Signal let(const std::string& name, Form form) {
        return net.let(names_(name), std::move(form));
    }

    NetBuilder net;

private:
    UniqueNames names_{net};
};

/// A set of Tops, with a bit for each.
using Tops = std::uint8_t;
inline constexpr Tops top_empty = 1;
inline constexpr Tops top_zero = 2;
inline constexpr Tops top_one = 4;
inline constexpr Tops any_top = top_empty | top_zero | top_one;

/// Each list has an entry for each stack.
struct BankAction {
    std::string name;
    std::vector<Tops> tops;
    std::vector<StackOp> ops;
};

/// Binary stacks, in base 4 with digits 1 and 3, that are all read and all changed in one tick.
///
/// Each action has its own copy of each stack and, where it cannot know them, its own neurons for
/// the top that it leaves. The tops are then linear in the neurons, so the next tick can choose by
/// all of them at once, with a number of neurons that is linear in the stacks. A tick in which no
/// action is taken empties every stack.
class StackBank {
public:
    StackBank(Wiring& wiring, const std::vector<std::string>& stacks,
              std::vector<BankAction> actions);

    /// 1 after a tick that took the action.
    Signal taken(std::size_t action) const { return parts_[action].taken; }

    /// Takes the action in each tick in which `unmet` is 0 and its tops fit, and returns that
    /// whole condition. Call it once for each action. No two may be taken at once.
    Signal take_when(std::size_t action, Form unmet);

private:
    /// What one action leaves of one stack.
    struct Result {
        std::optional<Signal> copy;
        std::optional<Signal> nonempty;
        std::optional<Signal> one;
    };

    struct Parts {
        Signal taken;
        std::vector<Result> results;
    };

    struct View {
        Form value;
        Form nonempty;
        Form one;
    };

    View declare_stack(std::size_t stack, const std::string& name);
    void update(const Result& result, const View& stack, StackOp op, const Form& unmet);

    Wiring& wiring_;
    std::vector<BankAction> actions_;
    std::vector<Parts> parts_;
    std::vector<View> views_;
};

}  // namespace satlin::reading
