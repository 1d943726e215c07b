#pragma once

#include <map>

#include "verify/machine/follower.hpp"

namespace satlin::proof {

/// Each of these goes on until its word or its stack has ended.
struct Task {
    enum class Kind : std::uint8_t {
        follow,        ///< Takes a DFA along the word.
        receive,       ///< Pushes the word's symbols.
        receive_bits,  ///< Pushes its bits.
        unpack,        ///< Pops bits, and pushes the symbols that they spell.
        move,
        run,
        trim,  ///< Pops until the top is not a blank.
        clear,
        pack,  ///< Pops symbols, and pushes their bits.
        send,
        send_bits,
        finish
    };

    Kind kind = Kind::finish;
    std::size_t from = 0;
    std::size_t to = 0;
};

/// Where a construction keeps the machine's stacks and states. None of it is trusted.
struct LineLayout {
    /// The machine's stacks come first.
    std::vector<TailCode> codes;
    std::vector<Task> tasks;
    /// The neurons that are 1 just as a step ends, and whether one is as the run begins.
    std::map<std::size_t, Landmark> marks;
    bool marks_start = true;
    /// Time for a step, for what comes between two tasks, and for some delay that an edit has
    /// added.
    std::uint64_t patience = 0;
};

LineLayout line_layout(const CompiledMachine& compiled);

/// The highest bit first.
Word bits_of(Symbol symbol, std::uint32_t width);

}  // namespace satlin::proof
