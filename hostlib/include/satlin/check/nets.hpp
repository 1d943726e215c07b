#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// How far Z3 looks unless a horizon is given.
inline constexpr std::uint64_t default_check_ticks = 32;

/// What each method may spend before the next takes over.
struct Effort {
    /// For trying every input, roughly in multiplications. The default takes about a second.
    std::uint64_t search_work = 40'000'000;
    std::chrono::milliseconds testing_time{500};
    std::chrono::milliseconds solver_time{10'000};
};

struct NetCheckOptions {
    /// The horizon. The default is for ever.
    std::optional<std::uint64_t> ticks;
    /// How far each output may be from the reference's.
    Rational error;
    Range input_range;
    /// Truncates the net that is checked to this many fraction bits, as `truncating_plan` does.
    std::optional<Bits> bits;
    Effort effort;
};

/// For each of `net`'s inputs, the one of `reference` that it stands for: the one of the same name
/// if all have one, and otherwise the one in the same place. Throws InputError if their numbers or
/// their grids differ.
std::vector<std::size_t> matching_inputs(const Net& reference, const Net& net);

/// Checks that the nets, given the same signal, have the same outputs at every tick and halt at the
/// same one. Outputs are matched as inputs are, and nets with none are compared on every neuron.
/// A counterexample has the reference's names, and its order of inputs.
CheckResult check_nets(const Net& reference, const Net& net, const NetCheckOptions& options = {},
                       const CheckLimits& limits = {});

/// Checks that two nets on lines give the same answer to every word, or to those of up to `longest`
/// letters, at whatever tick each does. An answer is `data` in the first run of ticks with `valid`.
CheckResult check_answers(const Net& reference, const Net& net,
                          std::optional<std::uint64_t> longest = {}, const CheckLimits& limits = {},
                          const Effort& effort = {});

}  // namespace satlin
