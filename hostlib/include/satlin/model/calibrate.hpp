#pragma once

#include "satlin/formats/signal_csv.hpp"
#include "satlin/model/translate.hpp"
#include "satlin/precision/worst_input.hpp"

namespace satlin {

namespace error_bounds {
struct FloatGraph;
}

/// The confidence of `HeldOut::coverage`.
inline constexpr double held_out_confidence = 0.95;

/// What was measured on data that chose neither the sums' ranges nor the widths: a quarter of the
/// sequences or, if they are few, the last quarter of each long one.
struct HeldOut {
    /// Whole ones.
    std::uint64_t sequences = 0;
    std::uint64_t rows = 0;
    double error = 0;
    /// The rows of outputs whose largest is not the model's.
    std::uint64_t changed_decisions = 0;
    /// At least this share of all sequences from the data's source, whatever its distribution, are
    /// within `error` and do not saturate. It is 0 with no whole sequences.
    double coverage = 0;
};

/// A net whose ranges and widths were tested on data. Nothing wraps in it, but no bound is proved.
/// Errors are distances from the model, run in doubles, in the user's units.
struct Calibration {
    /// It has one more output than the model: the last, which is 0 until a sum reaches a clamp
    /// that the model lacks, and then stays above 0 until a reset.
    ModelNet made;
    /// It has no bound.
    Plan plan;
    std::uint64_t rows = 0;
    /// The largest on all of the data.
    double error = 0;
    HeldOut held_out;
    /// The model in the net's units.
    std::shared_ptr<const error_bounds::FloatGraph> reference;
};

/// Scales the net to the sums seen on `data`, with a margin, and widens it until every output on
/// that data is within `options.error` of the model's. Throws UnmetError if no width does that.
/// With no input range given, that comes from the data too.
Calibration calibrate(const Model& source, SignalReader& data, const ModelOptions& options = {});

struct FoundError {
    double error = 0;
    /// Whether the net's last output marks it.
    bool is_flagged = false;
    /// The sequence that gives it, in the net's units.
    InputSequence inputs;
    /// Each output's own largest error.
    std::vector<double> output_errors;
};

/// The largest error that a search over all inputs in range finds.
FoundError search_for_error(const Calibration& calibration);

}  // namespace satlin
