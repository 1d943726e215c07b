#pragma once

#include <span>

#include "frontend/machine/construct/paper/layout.hpp"
#include "satlin/construct/paper.hpp"
#include "satlin/net/builder.hpp"

namespace satlin::paper {

/// How section 7's encoder starts a core: `go` is 1 for one tick, in which `word` is the first
/// stack. Both are 0 at all other times.
struct Feed {
    Signal go;
    Signal word;
};

/// What a core is built into. With a feed the core rests at zero, runs once for each `go`, and
/// returns to zero on halting. Without one it runs from tick 0, and idles on halting.
struct Site {
    NetBuilder& net;
    const StackMachine& machine;
    CantorCode code;
    std::optional<Signal> guess;
    std::optional<Feed> feed;

    Form go() const { return feed ? Form(feed->go) : Form(); }
    Form word(std::size_t stack) const { return feed && stack == 0 ? Form(feed->word) : Form(); }
};

/// The part of a net that runs the machine.
struct Core {
    Layout layout;
    /// For each stack, every neuron that it passes through.
    std::vector<std::vector<Signal>> copies;
    /// The sum for a neuron that is to be 1 in every halting state.
    Form halts_next;
    /// 1 when the detectors see a halting state. `result` is then the first stack.
    Form halted;
    Form result;
};

Core four_level_core(const Site& site);
Core two_level_core(const Site& site);
Core real_time_core(const Site& site);

CantorCode real_time_code(std::size_t stacks, bool printed_base);

/// Whether one neuron can tell a halt in the very tick that the guess line chooses it. It cannot
/// if a 0 halts in one place and a 1 in another, since its sum is monotone in the line.
bool can_halt_in_real_time(const StackMachine& machine);

/// Declares the stacks, each as the sum of its copies.
void claim_stacks(const Site& site, const Core& core);

Form sum(std::span<const Signal> signals);

/// The sum of `of_state` over the halting states.
template <typename Function>
Form sum_over_halting(const StackMachine& machine, const Function& of_state) {
    Form total;
    for (StateId k = 0; k < machine.states.size(); ++k) {
        if (machine.states[k].halts) total += of_state(k);
    }
    return total;
}

/// Such as "q1_push0", for stack 0 and sub-stack 1.
std::string sub_stack_name(std::string_view letter, std::size_t stack, std::size_t op);

/// Such as "d3_e1_t2": state 3, the first stack not empty, and 1 on top of the second.
std::string detector_name(const Product& product);

/// Lemma 5.1: a neuron for each product, given each factor as a signal that is 0 or 1.
std::map<Product, Form> add_detectors(const Site& site, const Control& control,
                                      const std::vector<Signal>& states,
                                      const std::vector<Form>& nonempty,
                                      const std::vector<Form>& tops);

}  // namespace satlin::paper
