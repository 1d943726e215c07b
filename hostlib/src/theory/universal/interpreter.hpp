#pragma once

#include "satlin/run/search.hpp"
#include "theory/universal/run.hpp"

namespace satlin {

/// The one machine on four binary stacks that runs any stack program, which is its input. It halts
/// with that program's node and stacks on its first stack.
const StackMachine& interpreter_machine();

/// Any machine and its word, as an input of the interpreter's net.
class InterpretedMachine {
public:
    /// A nondeterministic machine is given the guesses that a search of its own net finds.
    InterpretedMachine(const Machine& machine, const MachineInput& input, bool lines,
                       const SearchLimits& limits = {});

    const Net& net() const { return universal_.net; }
    const Machine& machine() const { return own_.machine; }
    const std::optional<Search>& search() const { return search_; }
    bool is_on_lines() const { return universal_.feed == Feed::lines; }

    /// The interpreter's input. It starts with the table, which does not depend on the word.
    const Word& bits() const { return universal_.input.word; }
    std::size_t table_bits() const { return table_bits_; }

    /// Runs as `run_universal` does. On lines there are no steps. Nothing if no step was completed.
    std::optional<Snapshot> run(Engine& engine, const UniversalLimits& limits = {},
                                const std::function<void(const Snapshot&)>& on_step = {}) const;

private:
    std::optional<Snapshot> decode(const Word& memory, std::uint64_t moves) const;

    CompiledMachine own_;
    StackProgram program_;
    std::optional<Search> search_;
    std::size_t table_bits_ = 0;
    CompiledMachine universal_;
};

}  // namespace satlin
