#pragma once

#include <memory>

#include "analysis/error/survey.hpp"
#include "analysis/error/widths.hpp"

namespace satlin::error_bounds {

/// Rounding a node's weights may move its sum by this share of the error of rounding its value. The
/// smaller share, which needs longer weights, is used if that saves the widest node a bit.
inline constexpr double usual_weight_share = 0.25;
inline constexpr double least_weight_share = 0.1;

/// What to assume. Each assumption gives a tolerance, and holds if the errors keep within it.
struct Assumptions {
    /// The error allowed on each output.
    double error = 0;
    /// Nodes that are proved to have at most this many fraction bits keep their exact values.
    Bits exact_bits = 0;
    /// Clamps whose sums keep further than this from 0 and 1 stay linear.
    double margin = 0;
    /// In a net with products or quotients, no value is further than this from the source's.
    double slack = 0;
    double weight_share = usual_weight_share;
};

/// How the rounded net treats a node.
enum class Role : std::uint8_t {
    unread,   ///< No output, halt neuron or quotient depends on it.
    passing,  ///< A let that is worked out exactly from what it reads.
    exact,    ///< It has the source's value, if need be by being rounded back to it.
    rounded   ///< It adds noise. A let that is a sum has only its weights rounded.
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

/// Throws the UnmetError for a design that has no widths.
[[noreturn]] void refuse_design(const Survey& survey, const Design& design, const Budget& budget);

}  // namespace satlin::error_bounds
