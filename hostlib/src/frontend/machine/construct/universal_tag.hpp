#pragma once

#include "frontend/machine/tag_system.hpp"
#include "satlin/construct/compile.hpp"

namespace satlin {

/// The most cells that a tag system's productions and word may take on the tape.
inline constexpr std::size_t max_tag_cells = 10'000'000;

/// Minsky's universal machine, with 7 states and 4 symbols.
TuringMachine minsky_machine();

/// A 2-tag system, loaded into the initial state of the compact net of Minsky's machine.
class UniversalTagSystem {
public:
    /// Throws InputError for an empty production or a word of fewer than two letters, which
    /// Minsky's machine cannot hold, and LimitError past `max_tag_cells`.
    explicit UniversalTagSystem(TagSystem system);

    const Net& net() const { return compiled_.net; }
    const CompiledMachine& compiled() const { return compiled_; }
    const TagSystem& system() const { return system_; }

    /// One of these neurons is 1 in the tick that ends a tag step.
    const std::vector<std::size_t>& step_marks() const { return step_marks_; }

    /// The word that the neurons hold in such a tick. Nothing if they hold no word.
    std::optional<Word> decode(const State& state) const;

private:
    TagSystem system_;
    /// Each letter is written in unary, with this many digits. Ascending.
    std::vector<std::size_t> lengths_;
    CompiledMachine compiled_;
    std::vector<std::size_t> step_marks_;
};

}  // namespace satlin
