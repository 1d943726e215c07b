#pragma once

#include "verify/machine/tails.hpp"

namespace satlin::proof {

/// A stack, in terms of what it was at the start of the step.
struct Pile {
    std::size_t popped = 0;
    /// Top last.
    Word pushed;
};

/// The symbols of a pile that are known, top first.
Word known_symbols(const Pile& pile, const Known& known);

/// Whether both have the same state, and agree on whether and how the run has ended.
bool is_same_place(const Landmark& net, const Landmark& machine);

/// Where one of the machine's rules leads from a case, or its stopping there for want of a rule.
struct Outcome {
    static constexpr std::size_t no_rule = SIZE_MAX;

    std::size_t rule = no_rule;
    /// Its `head` is not used: each tape has its own.
    Landmark at;
    std::vector<Pile> piles;
    std::vector<Landmark::Head> heads;
};

/// The most symbols of a stack on which a clamp of the machine's net may depend.
std::size_t deepest_look(const Machine& machine);

/// The places of the rules that leave each state.
using RuleIndex = std::vector<std::vector<std::size_t>>;
RuleIndex index_rules(const Machine& machine);

/// Applies the source machine's own rules to stacks of which only the tops are known. It shares
/// nothing with the translation to stack programs, which the proof therefore covers.
class SymbolicMachine {
public:
    SymbolicMachine(const Machine& machine, const RuleIndex& rules, const std::vector<Known>& known)
        : machine_(machine), rules_(rules), known_(known) {}

    /// The configuration itself, as it is before the first step.
    Outcome unchanged(const Landmark& from) const;
    std::vector<Outcome> outcomes(const Landmark& from);
    /// Moves each scanned cell to where `head` keeps it.
    void align(Outcome& outcome, Landmark::Head head);

    /// Set if too little was known of this stack. The results then mean nothing, and the caller
    /// must split the case on it and try again.
    std::optional<std::size_t> wanted;

    /// These give nothing past the end of the stack.
    std::optional<Symbol> peek(const Outcome& at, std::size_t stack, std::size_t depth = 0);
    std::optional<Symbol> pop(Outcome& at, std::size_t stack);
    bool applies(const StackRule& rule, const Outcome& at);
    void perform(const StackRule& rule, Outcome& at);

private:
    bool has_on_top(const Outcome& at, std::size_t stack, const Word& word);
    bool applies(const TuringRule& rule, const Outcome& at);
    bool applies(const AutomatonRule& rule, const Outcome& at);
    void perform(const TuringRule& rule, Outcome& at);
    void perform(const AutomatonRule& rule, Outcome& at);

    const Machine& machine_;
    const RuleIndex& rules_;
    const std::vector<Known>& known_;
};

}  // namespace satlin::proof
