#pragma once

#include <functional>

#include "satlin/construct/lines.hpp"
#include "satlin/run/search.hpp"

namespace satlin {

using EngineFactory = std::function<std::unique_ptr<Engine>(const Net&)>;

struct RunOptions {
    /// The run stops at whichever comes first. A formal net has no steps.
    std::optional<std::uint64_t> ticks;
    std::optional<std::uint64_t> steps;
    /// The most states that the search for a nondeterministic net's guesses may visit.
    std::size_t search_states = SearchLimits{}.states;
    /// Called with the start and with the end of each step, decoded from the neurons.
    std::function<void(const Snapshot&)> on_step;
    /// Called with the ticks so far, a few times a second in a long run.
    std::function<void(std::uint64_t)> on_progress;
    /// For edited weights: neurons that come to stand for no configuration are no error.
    bool may_get_lost = false;
};

struct RunResult {
    /// A formal net that has answered, and a search that has a verdict, count as halted.
    Status status = Status::running;
    /// The last whole step. For a formal net only `halted` and the answer's `accepted`, `tape`
    /// and `nonblank` are set.
    Snapshot end;
    /// For a nondeterministic net. The engine has replayed its path.
    std::optional<Search> search;
    /// As the run left it, with its ticks and its neurons' values.
    std::unique_ptr<Engine> engine;
    /// With `may_get_lost`: the last whole step left no configuration, so `end` means nothing.
    bool is_lost = false;
};

/// Runs a machine's net on its input, however the net takes that input. The engine is made once.
RunResult run_machine(const CompiledMachine& compiled, const EngineFactory& make_engine,
                      const RunOptions& options = {});

/// Sends a word to a formal net that is at rest, and runs until it is at rest again. Nothing if
/// the engine runs out of space, or reaches tick `limit`, before that.
std::optional<Answer> ask(Engine& engine, const CompiledMachine& compiled, const Word& word,
                          std::uint64_t limit = for_ever,
                          const std::function<void(std::uint64_t)>& on_progress = {});

}  // namespace satlin
