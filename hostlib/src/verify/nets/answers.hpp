#pragma once

#include "ir/sparse_step.hpp"
#include "satlin/check/verdict.hpp"
#include "satlin/run/word_lines.hpp"
#include "verify/signals.hpp"

namespace satlin::checking {

/// The inputs that carry a letter, with V or M high or low.
Row line_row(const WordLines& lines, Symbol letter, bool control);

/// Whether the net stays in its initial state while the lines are low, so that a word has the same
/// run whenever it comes.
bool waits_at_rest(const Net& net);

/// What a net says to a word: its first run of ticks in which `valid` is not 0.
struct LineReply {
    /// `valid` and `data` in each of those ticks.
    std::vector<std::pair<Rational, Rational>> levels;
    /// The tick of the first of them, and the last tick that was taken.
    std::uint64_t first_tick = 0;
    std::uint64_t ticks = 0;
    /// Whether `valid` has fallen, or the net has halted or settled so that it never rises.
    bool is_whole = false;
    /// Whether the net has then halted, and whether it is back in its initial state.
    bool has_halted = false;
    bool rests = false;
};

/// Sends a letter a tick, and then holds the lines low, for at most `limit` ticks in all. If
/// `pause` is not 0, the word is sent again after that tick, and the reply is to the second.
LineReply reply_to(const proof::Readers& net, const WordLines& lines, const Word& word,
                   std::uint64_t limit, std::uint64_t pause = 0);

/// Proves that two nets give the same reply to every word of any sequence of words, because they
/// pass through the same stacks. Returns how many sets of states the induction took, or nothing if
/// it fails within the limits.
std::optional<std::size_t> prove_same_answers(const Net& reference, const WordLines& its_lines,
                                              const Net& net, const WordLines& lines,
                                              const CheckLimits& limits);

}  // namespace satlin::checking
