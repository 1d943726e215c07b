#pragma once

#include "satlin/construct/translation.hpp"

namespace satlin {

/// One change to a program's stacks.
struct StackChange {
    enum class Kind : std::uint8_t { push, drop, transfer };

    Kind kind = Kind::push;
    std::uint32_t stack = 0;
    /// The symbol to push, or the stack to which the top is transferred.
    std::uint32_t argument = 0;

    auto operator<=>(const StackChange&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// A rule of any kind of machine, in terms of its program's stacks and symbols.
struct GeneralRule {
    /// For each stack, the symbols that must be on top. The rule pops them.
    std::vector<Word> tops;
    std::optional<bool> guess;
    /// What it then does, in order.
    std::vector<StackChange> changes;
    StateId to = 0;
    /// Not a step: it ends the run in acceptance, and no other rule is tried.
    bool accepts = false;
};

/// The rules that leave each state.
std::vector<std::vector<GeneralRule>> general_rules(const Machine& machine);

}  // namespace satlin
