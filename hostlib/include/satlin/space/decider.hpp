#pragma once

#include "satlin/run/run.hpp"

namespace satlin {

/// What a net said of a word, read from its neurons.
struct Reply {
    bool accepted = false;
    /// The result of a machine that is not a recogniser.
    std::string tape;
    std::uint64_t ticks = 0;

    bool agrees_with(const Reply& other) const {
        return accepted == other.accepted && tape == other.tape;
    }
};

/// A net that answers words, whether it takes them on lines or in its initial state.
struct Decider {
    /// A word's symbols index this.
    std::vector<std::string> letters;
    /// Makes one engine and runs it for at most so many ticks. Nothing if it gives no answer.
    std::function<std::optional<Reply>(const Word&, const EngineFactory&, std::uint64_t)> ask;
};

/// For a net that has `word_lines`. With no letters given, they are the digits of a letter's
/// number in base 32. Throws InputError for any other net.
Decider line_decider(Net net, std::vector<std::string> letters = {});

/// Its letters are the machine's input alphabet. Throws InputError for a nondeterministic machine.
Decider machine_decider(CompiledMachine compiled);

}  // namespace satlin
