#pragma once

#include "datapath.hpp"

namespace verifier {

/// An exact clamp. A side with no limit is open.
struct Limits {
    std::optional<Exact> low;
    std::optional<Exact> high;
};

/// The user's value is offset + scale * a signal of the datapath. With no signal it is the offset.
struct Meaning {
    Affine value() const;

    std::optional<std::size_t> signal;
    Exact offset;
    Exact scale;
};

/// How the errors of the source's signals move from tick to tick. An error is the datapath's
/// counterpart less the source's value, in the user's units.
struct Difference {
    /// The source with the datapath's limits.
    Graph twin;
    /// The errors themselves, unless there are products. Each node is a sector, whose bias is the
    /// noise in its sum and whose offset is the noise in its value.
    Graph errors;
    /// Holds the errors of the sums, just because both sides are bounded.
    Box known;
    /// By signal: holds its counterpart's value in every tick.
    Box held;
};

/// What a certificate claims, and how its witness pairs the source's signals with the datapath's.
class Claim {
public:
    explicit Claim(const Json& certificate);

    /// The datapath less the source, for as long as the source's sums keep in `ranges` and their
    /// errors in `tolerances`. Without `rounds_samples`, both get the rounded samples.
    Difference difference(const Box& ranges, const Box& tolerances, bool rounds_samples) const;
    /// The source on rounded samples, less the source on the true ones.
    Difference sample_difference(const Box& ranges) const;

    /// By state: its largest error, if the errors of the sums keep in `errors`.
    std::vector<Upper> state_errors(const Difference& difference, const Box& errors) const;
    /// Whether the node's counterpart is a constant or a clamp, and so keeps within its scaling.
    bool clamps(std::size_t node) const;
    /// The error that the claim allows a state, if it is an output.
    std::optional<Exact> allowance(std::size_t state) const;
    /// Throws Refusal unless these errors of the states give the claim.
    void conclude(const Box& ranges, const std::vector<Upper>& errors) const;
    std::string in_words() const;

    Horizon ticks;
    Graph source;
    /// By node.
    std::vector<Meaning> meanings;
    std::vector<Limits> limits;

private:
    void read_input(const Json& input);
    /// `fields` names the JSON fields that are allowed besides those of every unit.
    void read_node(const Json& node, std::size_t readable, std::vector<std::string_view> fields);
    void pair_signals(const Json& witness);
    std::size_t read_port(const Json& port, const Meaning& scaling) const;
    void read_outputs(const Json& claim);
    void match_filter(const Json::array_t& factors);
    Affine value_of(std::size_t node) const;
    Range narrowed(std::size_t node, const Interval& sums) const;
    std::optional<Exact> restored(std::size_t node, const Interval& range,
                                  const Interval& totals) const;
    void add_noise(std::size_t node, const Interval& range, const Interval& tolerance,
                   std::vector<Range>& signals, Difference& made) const;

    Datapath datapath_;
    Exact bound_;
    std::string bound_text_;
    /// By node.
    std::vector<Affine> forms_;
    /// By input.
    std::vector<Exact> sample_noise_;
    /// In words, each with the number of inputs in a row that have it.
    std::vector<std::pair<std::size_t, std::string>> input_ranges_;
    /// By signal: its counterpart, in the datapath's signals.
    std::vector<Affine> values_;
    /// By state.
    std::vector<Exact> inits_;
    std::map<std::size_t, Exact> allowances_;
    std::optional<std::size_t> halt_;
    std::string reading_;
    std::size_t factors_ = 0;
};

}  // namespace verifier
