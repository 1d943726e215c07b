#pragma once

#include "analysis/model/wiring.hpp"
#include "satlin/model/calibrate.hpp"

namespace satlin::models {

/// Signals to calibrate on, and what the model does with them in doubles.
class CalibrationData {
public:
    /// Sets the wiring's input ranges from the data, unless `has_ranges`.
    CalibrationData(SignalReader& reader, Wiring& wiring, bool has_ranges);

    enum class Part : std::uint8_t { fitted, held_out };
    struct Measured : HeldOut {
        bool saturates = false;
        /// By output.
        std::vector<double> mean_errors;
    };

    /// Runs the plan on one part of the data.
    Measured measure(const Calibration& tried, Part part) const;

    std::uint64_t rows = 0;
    /// By unit: the range of its sum on the fitted part and, if its sequences are few, on a louder
    /// copy.
    std::vector<error_bounds::Span> sums;
    /// By slot of the wiring's FloatGraph: the mean on the fitted part, in the user's units.
    std::vector<double> means;

private:
    struct Sequence {
        /// Row after row.
        std::vector<double> samples;
        std::vector<double> outputs;
        /// The rows and outputs up to these counts are fitted, and the rest are held out.
        std::size_t fitted_rows = 0;
        std::size_t fitted_outputs = 0;
        /// A louder copy only widens the ranges.
        bool is_copy = false;
    };

    void read(SignalReader& reader, const Wiring& wiring, bool has_ranges);
    std::vector<Range> ranges_seen(const Range& usual) const;
    void hold_out(bool one_result);
    std::vector<Sequence> louder_copies(const std::vector<error_bounds::Span>& ranges) const;
    void observe(const Wiring& wiring);
    /// Runs a few sequences side by side, and returns how many fitted steps they add to `means`.
    double observe_batch(const Wiring& wiring, const error_bounds::FloatGraph& graph,
                         std::span<Sequence> batch, std::vector<error_bounds::Span>& seen);

    std::size_t width_;
    std::vector<Sequence> sequences_;
};

}  // namespace satlin::models
