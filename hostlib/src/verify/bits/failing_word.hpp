#pragma once

#include "satlin/construct/compile.hpp"
#include "verify/nets/state_search.hpp"

namespace satlin::checking {

/// Counts on in base `letters`. Returns false once it is back at all zeros.
bool next_word(Word& word, std::size_t letters);

/// Every word of one length over an alphabet, in order.
std::vector<Word> all_words(const Word& alphabet, std::size_t length);

/// Follows the one run of a net with no inputs beside its truncation, and leaves to the host engine
/// the ticks in which the stacks keep within `safe_cells`, where nothing can go wrong.
Survey search_long_run(const Pairing& pairing, SearchPlan plan, std::uint64_t safe_cells,
                       const CheckLimits& limits);

struct FailingWord {
    std::optional<Counterexample> failure;
    /// Whether every shorter word is known not to fail.
    bool shortest = false;
};

/// Looks for a short word on which a machine's net differs from its truncation. `pairing` has those
/// two, which are known to agree for as long as the stacks keep within `safe_cells`.
FailingWord find_failing_word(const CompiledMachine& compiled, const Pairing& pairing,
                              const SearchPlan& plan, std::uint64_t safe_cells,
                              const CheckLimits& limits);

}  // namespace satlin::checking
