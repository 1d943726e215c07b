#pragma once

#include "satlin/construct/compile.hpp"
#include "satlin/engine/engine.hpp"

namespace satlin {

struct SearchLimits {
    /// The longest path to follow.
    std::uint64_t ticks = for_ever;
    std::uint64_t steps = for_ever;
    /// The most states to visit at the ends of steps. Large states end the search sooner,
    /// before they fill 500 MB.
    std::size_t states = 100'000;
};

enum class SearchVerdict : std::uint8_t {
    accepted,
    /// Every path has ended without accepting, or come back to a state already seen.
    rejected,
    /// A limit was reached first. This says nothing about the word.
    cut_short
};

/// "accepted", "rejected" or "cut-short".
std::string_view to_string(SearchVerdict verdict);

struct Search {
    SearchVerdict verdict = SearchVerdict::cut_short;
    /// A shortest accepting path, or else a longest one that was followed. The first guess starts
    /// after the net's `lead_ticks`, and each is held for its `ticks_per_guess`.
    std::vector<bool> guesses;
    /// That path's length.
    std::uint64_t ticks = 0;
    std::uint64_t steps = 0;
    /// How many states were visited at the ends of steps.
    std::size_t states = 0;
    /// On lines, where there is a guess for every tick: whether an answer begins at the path's end.
    bool answers = false;
};

/// Section 9 of the paper: looks for guesses that make a nondeterministic net accept, breadth
/// first over the net's own states, in exact rationals. Throws InputError for any other net.
Search search_guesses(const CompiledMachine& compiled, const SearchLimits& limits = {});

}  // namespace satlin
