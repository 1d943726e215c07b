#pragma once

#include <map>

#include "verify/machine/follower.hpp"

namespace satlin::proof {

/// One stage of the reference model of a net on lines. It repeats until its word or its `from`
/// stack has ended.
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
    /// The neurons that are 1 just as a step ends, and whether one of them is 1 as the run begins.
    std::map<std::size_t, Landmark> marks;
    bool marks_start = true;
    /// Enough ticks for a step, for passing from one task to the next, and for a delay that an
    /// edit may have added.
    std::uint64_t patience = 0;
};

LineLayout line_layout(const CompiledMachine& compiled);

}  // namespace satlin::proof
