#pragma once

// Each method returns a box that holds the graph's sums in every tick up to the horizon, or throws
// Refusal. `known` is such a box already. A step of the witness names its `method`, and has:
//
//   intervals          `ticks` to follow, and a box of `states` that holds in all later ticks
//   propagation        the same, and the `layers` of the nodes if errors are to be zonotopes
//   substitution       a number of `tunings`
//   peak gain          a box of `sums`, and a number of `terms`, or of `splits` and `places`
//   ellipsoids         a `start` for each state, and three `multipliers` for each node and tick
//   Lyapunov function  a `shape`, a `rate`, and one tick's `multipliers`
//
// Among the `ranges`, an ellipsoid holds the distances of the sums from the step's `centres`.

#include "claim.hpp"

namespace verifier {

/// Substitutes each sum of each tick backwards, with a line and a gap for each clamp.
Box by_substitution(const Graph& graph, Horizon ticks, const Box& known, std::int64_t tunings);

/// Bounds on each sum that hold for as long as all earlier sums keep in `assumed`.
struct Response {
    Box sums;
    /// Whether more terms might have given better bounds.
    bool is_cut_short = false;
};
/// Adds up each sum's impulse response, term by term.
Response walked_response(const Graph& graph, Horizon ticks, const Box& assumed, std::int64_t terms);
/// Adds it up in blocks whose length doubles after every 2^splits of them, with matrices
/// of so many binary places.
Response doubled_response(const Graph& graph, Horizon ticks, const Box& assumed, int splits,
                          std::int64_t places);
/// Whichever of the two a step of the witness asks for.
Response response(const Graph& graph, Horizon ticks, const Box& assumed, const Json& step);
/// The slope of the line that stands for a node in an impulse response.
Upper steady_slope(const Node& node, const Interval& sum);

/// A graph of sectors that starts at 0, with its start as noise in each tick. Whatever `sectors`
/// does in some ticks, it can do in any larger number.
Graph from_rest(Graph sectors);
/// The graph of sectors that the distances of the sums from these centres obey.
Graph distances_from(const Graph& graph, const Box& known, const Box& centres);
/// For a graph of sectors: an ellipsoid for each tick, or one for all.
Box by_ellipsoids(const Graph& sectors, Horizon ticks, const Json& witness);
Box by_lyapunov(const Graph& sectors, Horizon ticks, const Json& witness);

/// Takes a box through one tick after another, for an `intervals` or a `propagation` step. The box
/// of the first holds the graph's states. That of the second holds the source's states and then
/// their errors, whose slopes follow the source's intervals.
class Stepper {
public:
    /// Follows the step's `ticks` from reset. With a Difference the graph is that of its errors.
    Stepper(const Claim& claim, const Box& ranges, const Difference* difference, const Box& known,
            const Json& step);

    Box next(const Box& from);

    /// The ticks that were followed, and the box after them.
    std::uint64_t followed;
    Box state;
    /// Holds the sums, or their errors, in every tick that was taken.
    Box sums;

private:
    const Claim& claim_;
    const Box& ranges_;
    /// Null unless errors are propagated.
    const Difference* propagated_;
    const Graph& graph_;
    const Box& known_;
};

/// Narrows `known` by one step. With a Difference it is of the errors, and else of the source.
void narrow(const Claim& claim, const Box& ranges, const Difference* difference, const Json& step,
            Box& known);
/// The claim in words. Throws Refusal, or the JSON library's errors, unless it is proved.
std::string verify(const Json& certificate);

}  // namespace verifier
