#pragma once

#include "satlin/formats/signal_csv.hpp"
#include "satlin/model/translate.hpp"

namespace satlin {

/// A net whose ranges and widths were tested on data. Nothing in it is proved.
struct Calibration {
    /// It has one more output than the model: the last, which is 0 until a neuron reaches a clamp
    /// that the model lacks, and then stays above 0 until a reset.
    ModelNet made;
    /// It has no bound.
    Plan plan;
    std::uint64_t rows = 0;
    /// The largest distance from the model, run in doubles, on the data and in the user's units.
    double error = 0;
};

/// Scales the net to the sums seen on `data`, with a margin, and widens it until every output on
/// that data is within `options.error` of the model's. Throws UnmetError if no width does that.
Calibration calibrate(const Model& source, SignalReader& data, const ModelOptions& options = {});

}  // namespace satlin
