#pragma once

#include <functional>
#include <random>

#include "ir/input_grid.hpp"
#include "satlin/check/verdict.hpp"

namespace satlin::checking {

/// One tick's inputs.
using Row = std::vector<Rational>;

/// Every row that a net's inputs can form. Nothing if there are more than `most`.
std::optional<std::vector<Row>> all_rows(const Net& net, const Range& range, std::size_t most);

/// Random inputs whose statistics depend on the seed: each leans low, high or neither way, and
/// changes often or seldom. Uniform noise would hardly ever fill a stack or drive a filter to its
/// peak.
class RandomSignal {
public:
    RandomSignal(const Net& net, const Range& range, std::uint64_t seed);

    const Row& next();

private:
    struct Line {
        InputGrid grid;
        Bits fraction_bits = 0;
        /// The chances, in each tick, of a change, and that a change is to an end of the range.
        double changes = 1;
        double extreme = 0;
        /// The chance that the end is the upper one.
        double high = 0;
    };

    Rational draw(const Line& line);

    std::mt19937_64 random_;
    std::vector<Line> lines_;
    Row row_;
};

/// Runs the job with each index below `count`, on all cores, and returns the failure of the lowest
/// index that has one.
std::optional<Counterexample> first_failure(
    std::size_t count, const std::function<std::optional<Counterexample>(std::size_t)>& job);

/// Limits that end after `time`, or with `limits` if that is sooner.
CheckLimits at_most(std::chrono::milliseconds time, const CheckLimits& limits);

}  // namespace satlin::checking
