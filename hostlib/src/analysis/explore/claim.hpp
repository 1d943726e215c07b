#pragma once

#include "analysis/explore/known_top.hpp"

namespace satlin::exploring {

using Values = std::vector<std::pair<std::uint32_t, Fixed>>;

/// A stack claim being proved: checks what each tick does to the stack, and gathers its facts.
class Claim {
public:
    /// Checks the claim's shape and the initial state. A guess is tried as `explore_guess` says.
    Claim(const Net& net, std::uint32_t stack, bool is_guess);

    /// The stack after a tick.
    struct Outcome {
        TickGraph::Edit edit;
        KnownTop top;
    };

    /// The copy that holds the stack at tick 0. A guess that starts empty has none.
    std::uint32_t first_holder() const { return first_holder_; }
    KnownTop first_top(std::uint32_t memory) const;

    /// The claimed value less its copies' part, given the other neurons.
    Fixed rest(const Values& values) const;
    TickGraph::Holder holder(std::uint32_t neuron, const Values& values);

    /// `to` takes the stack over from `from`, with the value constant + coefficient * stack.
    /// Nothing if more digits must be known to tell.
    std::optional<Outcome> carry(std::uint32_t from, const TickGraph::Holder& to, Fixed constant,
                                 Fixed coefficient, KnownTop top);
    /// The stack starts afresh, because the copy `to` is set to a constant.
    Outcome restart(const TickGraph::Holder& to, Fixed constant);
    /// The stack is emptied, because all of its copies are 0.
    Outcome drop(const TickGraph::Holder& to) const;

    /// What is known once the next symbol is.
    KnownTop extended(const KnownTop& top, std::size_t symbol);

    const std::string& name() const { return claim_.name; }
    std::size_t symbol_count() const { return facts_.symbols.size(); }
    TickGraph::Stack facts() && { return std::move(facts_); }

private:
    void read_weights();
    void read_initial_state();
    TickGraph::Copy& copy(std::uint32_t neuron);
    std::vector<std::uint8_t> symbols_from_bottom(const KnownTop& top) const;
    void widen(std::uint32_t digits) { facts_.window = std::max(facts_.window, digits); }
    KnownTop nothing_known() const { return {0, 0, false, facts_.digit_bits}; }

    const Net& net_;
    const StackClaim& claim_;
    std::uint32_t stack_;
    bool is_guess_;
    bool zero_is_a_digit_;
    Fixed bias_ = 0;
    /// By neuron.
    std::vector<Fixed> weights_;
    std::uint32_t first_holder_ = 0;
    TickGraph::Stack facts_;
};

}  // namespace satlin::exploring
