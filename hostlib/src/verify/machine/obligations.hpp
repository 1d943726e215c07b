#pragma once

#include <string>
#include <vector>

#include "satlin/check/verdict.hpp"

namespace satlin::proof {

/// A number in SMT-LIB.
std::string smt(const Rational& value);

/// What a case asks of Z3 about one stack: the neurons that the stack passes through, with the
/// net's weights and clamps, and the sums that read it. Variable v0 is the stack's code at the
/// start of the step. Neurons' names are left out, so that cases which do the same share one text.
///
/// Z3 alone shows that the holder ends with the machine's next stack, and it confirms each clamp
/// that reads one stack. Clamps that read several, as real-time detectors do, are decided only by
/// exact intervals. That the cases cover a shape is not put to Z3 either.
class Ledger {
public:
    /// Defines the next variable as the clamp of `sum`, and returns its number.
    std::size_t define(const std::string& sum);
    /// Claims that the clamp of `sum` is `value`.
    void claim(const std::string& sum, const Rational& value);

    /// A formula that has no model if the claims and `goal` hold for every v0 in `bounds`.
    std::string obligation(const Range& bounds, const std::string& goal) const;

private:
    std::string text_;
    std::size_t variables_ = 0;
    std::size_t open_ = 0;
};

/// The places of the obligations that Z3 did not find unsatisfiable, working on all cores.
/// If the deadline passes, the list is incomplete.
std::vector<std::size_t> undischarged(const std::vector<const std::string*>& obligations,
                                      const CheckLimits& limits);

}  // namespace satlin::proof
