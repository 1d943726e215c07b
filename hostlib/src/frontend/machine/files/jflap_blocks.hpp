#pragma once

#include <deque>

#include "frontend/machine/files/jflap_document.hpp"

namespace satlin {

inline constexpr std::string_view jflap_blank = "□";

/// What a transition asks of one tape: a symbol, `~`, `!x` or `a,b}w`.
struct ReadPattern {
    /// With `negated`, the symbols that do not match; so `~` is none, negated.
    Spelling symbols;
    bool negated = false;
    /// The variable that remembers the symbol, if any.
    std::string variable;

    bool operator==(const ReadPattern&) const = default;
};

/// Each list has an entry for each tape.
struct JflapTransition {
    std::vector<ReadPattern> read;
    /// A symbol, a variable, or `~` to keep what is there.
    Spelling write;
    std::vector<Move> move;
    StateId to = 0;
    pugi::xml_node element;
};

/// The whole Turing machine, or one building block however often it is used.
struct JflapBlock {
    struct State {
        std::string name;
        bool is_final = false;
        /// Null for an ordinary state.
        const JflapBlock* inner = nullptr;
        std::vector<JflapTransition> transitions;
    };

    std::vector<State> states;
    StateId initial = 0;
};

/// A Turing machine as its file nests it.
struct JflapMachine {
    std::size_t tapes = 1;
    /// The first is the outermost.
    std::deque<JflapBlock> blocks;
    NamedSymbols named;
};

JflapMachine read_jflap_blocks(JflapDocument& document, pugi::xml_node structure);

}  // namespace satlin
