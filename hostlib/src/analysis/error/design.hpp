#pragma once

#include <memory>

#include "analysis/error/survey.hpp"
#include "analysis/error/widths.hpp"

namespace satlin::error_bounds {

/// Rounded weights may add this share to the noise of a node's own rounding, or the lesser share if
/// that saves the widest node a bit.
inline constexpr double usual_weight_share = 0.25;
inline constexpr double least_weight_share = 0.1;

/// What to assume. Each assumption gives a tolerance, and holds if the errors keep within it.
struct Assumptions {
    /// Of the outputs.
    double error = 0;
    /// Nodes that are proved to have at most this many fraction bits keep their exact values.
    Bits exact_bits = 0;
    /// Clamps whose sums keep further than this from 0 and 1 stay linear.
    double margin = 0;
    /// Where there are operands, no value is further than this from the source's.
    double slack = 0;
    double weight_share = usual_weight_share;
};

/// What becomes of a node.
enum class Role : std::uint8_t {
    unread,   ///< Nothing that matters depends on it.
    passing,  ///< A let that is worked out exactly from what it reads.
    exact,    ///< It has the source's value, if need be by being rounded back to it.
    rounded   ///< It adds noise. Of a sum, only the weights are rounded.
};

/// The most that the rounding of a node's value moves it, in last places.
double rounding_noise(Operation operation);

/// One set of assumptions, and the widths that they lead to. Vectors are by node.
struct Design {
    Design(const Survey& survey, const Assumptions& assumed, Effort effort);

    Assumptions assumptions;
    std::vector<Role> roles;
    ErrorSystem system;
    Widths widths;
    /// Empty if no widths within the limit are proved.
    std::vector<Bits> bits;
    /// Bounds on the system's errors at those widths, by place in it.
    Numbers errors;
};

/// The most fraction bits that a plan for the net may have.
Bits most_bits(const Survey& survey);

/// The narrowest design under a few sets of assumptions, or else one with no widths.
std::unique_ptr<const Design> best_design(const Survey& survey, double error, Effort effort);

}  // namespace satlin::error_bounds
