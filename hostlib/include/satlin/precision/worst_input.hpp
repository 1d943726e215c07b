#pragma once

#include "satlin/precision/plan.hpp"

namespace satlin {

/// Each tick's inputs.
using InputSequence = std::vector<std::vector<Rational>>;

/// The largest error that a plan makes on one input sequence, in exact arithmetic.
struct MeasuredError {
    Rational error;
    /// A place in Net::outputs.
    std::size_t output = 0;
    /// Up to the tick of that error.
    InputSequence inputs;
    /// Each output's own largest error.
    std::vector<Rational> output_errors;
    /// Whether one net halted and the other did not.
    bool halts_differ = false;

    /// Whether this contradicts what the plan proves.
    bool refutes(const Plan& plan) const;
};

/// Runs the source net and the plan's side by side, until the inputs end or either halts. Errors
/// count from `first_tick` on.
MeasuredError measure_error(const Net& source, const Plan& plan, InputSequence inputs,
                            std::uint64_t first_tick = 0);

struct SearchOptions {
    std::uint64_t seed = 1;
    /// Scales the work. At 1 a search takes a fraction of a second.
    double effort = 1;
    /// Errors before this tick are not looked for, as a model gives no output until then. If it is
    /// past the longest search, that search's last tick counts.
    std::uint64_t first_tick = 0;
};

/// Searches, on all cores, for the input sequence within the plan's horizon and range that makes
/// an output's error largest. The error is a lower bound on the worst, as the plan's is an upper
/// one. The result does not depend on the number of cores.
MeasuredError find_worst_input(const Net& source, const Plan& plan,
                               const SearchOptions& options = {});

}  // namespace satlin
