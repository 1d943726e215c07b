#pragma once

#include "satlin/construct/translation.hpp"

namespace satlin {

/// The indices of D and V among the inputs of a net on lines, and of data and valid among its
/// outputs.
inline constexpr std::size_t data_line = 0;
inline constexpr std::size_t valid_line = 1;

/// The value of D in each tick for which V is high: each symbol's place in the input alphabet, in
/// the fewest bits that hold any place, high bit first. Throws InputError for the empty word,
/// which the lines cannot carry, and for a symbol outside that alphabet.
std::vector<bool> word_bits(const Machine& machine, const Word& word);

/// What a net on lines answers: a recogniser's verdict, or another machine's tape or first stack.
struct Answer {
    bool accepted = false;
    Word word;

    bool operator==(const Answer&) const = default;
};

/// `bits` holds the value of data in each tick for which valid was high. Throws InputError if
/// they are not an answer that this machine's net can give.
Answer read_answer(const Machine& machine, const std::vector<bool>& bits);

/// The machine's program between a receiver and a sender, for compact_net. It rests until V
/// rises, and again once it has answered. Bits that are not a whole word get no answer.
StackProgram line_program(const Machine& machine);

/// The same for formal_paper_net, which itself moves the bits between the lines and stack 0.
StackProgram bit_stack_program(const Machine& machine);

}  // namespace satlin
