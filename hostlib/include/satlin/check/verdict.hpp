#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "satlin/support/context.hpp"
#include "satlin/support/numbers.hpp"

namespace satlin {

/// From the weakest to the strongest, so that a chain's verdict is the least of its links'.
enum class Verdict : std::uint8_t {
    refuted,  ///< The two sides differ.
    unknown,  ///< A limit was reached, or no method applies.
    tested,   ///< They agreed on the inputs that were tried, which were not all.
    bounded,  ///< Proved, but for less than was asked or emitted. The conditions say for what.
    proved    ///< They agree on every input, in all that was asked or emitted.
};

std::string_view to_string(Verdict verdict);

/// A run in which the two sides differ.
struct Counterexample {
    /// A machine's input, as `--input` takes it.
    std::optional<std::string> word;
    /// The inputs, a row a tick, for a net that has any.
    std::vector<std::vector<Rational>> signal;
    /// They first differ after this many ticks; 0 is the initial state.
    std::uint64_t tick = 0;
    std::string neuron;
    /// The reference's value.
    Rational expected;
    /// The value in what was checked.
    Rational actual;
};

struct CheckResult {
    Verdict verdict = Verdict::unknown;
    /// A sentence for the user: the method and its conditions, or what stopped it.
    std::string method;
    /// Only with `refuted`.
    std::optional<Counterexample> counterexample;
    /// Only with `bounded`: what the proof is limited to, such as {"ticks", 32U}, or the names of
    /// what it leaves out.
    std::map<std::string, std::variant<std::uint64_t, std::vector<std::string>>> conditions;
};

/// A check that reaches a limit gives `unknown`.
struct CheckLimits {
    using Clock = std::chrono::steady_clock;

    /// The default is none.
    std::optional<Clock::time_point> deadline;
    /// If set, it is given each problem that goes to a solver, with a name such as "step.smt2".
    /// It may be called from any thread.
    std::function<void(std::string_view name, std::string_view text)> keep;

    /// With a deadline this long from now.
    static CheckLimits within(std::chrono::milliseconds time) { return {Clock::now() + time}; }

    /// Also once the caller has asked to stop.
    bool expired() const {
        return (deadline && Clock::now() >= *deadline) || current_context().stop.stop_requested();
    }
    /// For a solver's or a process's own timer, and so at least 1 ms. None without a deadline.
    std::optional<std::chrono::milliseconds> time_left() const;
};

/// The result of a check that its deadline stopped.
CheckResult out_of_time();

}  // namespace satlin
