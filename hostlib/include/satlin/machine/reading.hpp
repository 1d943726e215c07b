#pragma once

#include "satlin/machine/machine.hpp"

namespace satlin {

inline constexpr std::size_t max_letters = 32;

/// How a machine may move over a word that is not on its stacks.
enum class Reading : std::uint8_t {
    lr,       ///< One letter to the right in every step.
    on_line,  ///< Right, or not at all.
    off_line  ///< Both ways.
};

/// What the head is on. Only an off-line machine can reach `begin`, left of the first letter.
enum class HeadPlace : std::uint8_t { letter, begin, end };

/// The part of a rule that is about the word. A move past either end is no move.
struct HeadRule {
    /// Nothing matches any place.
    std::optional<HeadPlace> place;
    /// Only with HeadPlace::letter. Nothing matches any letter.
    std::optional<Symbol> letter;
    Move move = Move::right;
};

/// A deterministic recogniser with a read-only word and binary work stacks, which start empty. The
/// head starts on the first letter. Its space is that of the stacks alone.
struct ReadingMachine {
    Reading reading = Reading::lr;
    std::vector<std::string> letters{"0", "1"};
    StackMachine work;
    /// One for each of `work.rules`.
    std::vector<HeadRule> heads;
    /// Asks for the compact construction, which suits large machines. A step then takes several
    /// ticks, and an off-line machine's net holds its word.
    bool is_compact = false;
};

/// Throws InputError for a rule that names what does not exist, guesses, or moves as its kind of
/// machine cannot. That no two rules apply at once is for the maker of the machine to ensure.
void validate(const ReadingMachine& machine);

struct ReadingRun {
    bool halted = false;
    bool accepted = false;
    std::uint64_t steps = 0;
    /// The greatest depth of any stack.
    std::size_t cells = 0;
};

/// Runs the machine directly, with no net: the oracle for its construction.
ReadingRun interpret(const ReadingMachine& machine, const Word& word, std::uint64_t max_steps);

}  // namespace satlin
