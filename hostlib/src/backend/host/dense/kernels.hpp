#pragma once

#include <string_view>

#include "backend/host/dense/job.hpp"

namespace satlin::host {

/// One neuron or two that may feed back on each other, and otherwise read only earlier ones.
struct Section {
    struct Tap {
        /// Where the source's series starts.
        std::size_t series;
        double weights[2];
    };

    /// Where each neuron's series starts. A lone neuron's partner is always 0.
    std::size_t series[2] = {};
    double biases[2] = {};
    double tops[2] = {};
    /// To each from each.
    double feedback[2][2] = {};
    std::vector<Tap> taps;
    /// Whether anything else wants every value of the second neuron.
    bool keeps_second = false;
    /// Whether the plan proves, for ever, that neither is clamped.
    bool stays_in_range = false;
};

/// A section runs this many ticks behind the one before it.
inline constexpr std::size_t section_lag = 12;
/// Sections read and write this far past both ends of a series.
inline constexpr std::size_t series_margin = 4 * section_lag;

/// The lists below hold their inputs or outputs this many times over, and so whole vectors.
inline constexpr std::size_t rule_repeats = 8;

/// How samples in the user's units become codes, by input.
struct SampleRules {
    /// The range, in the user's units.
    Doubles lows;
    Doubles highs;
    /// code = sample * gain - origin, where the gain is a power of two and the origin is whole.
    Doubles gains;
    Doubles origins;
    Doubles first_codes;
    Doubles last_codes;
};

/// value = offset + gain * code, by output.
struct ValueRules {
    Doubles gains;
    Doubles offsets;
};

/// The inner loops for one instruction set.
struct Kernels {
    std::string_view name;
    /// Narrow jobs need vectors, which the baseline of some compilers lacks.
    bool has_narrow;
    /// Whether a NativeStage can run.
    bool has_native;
    /// As Job::kernels.
    std::array<JobKernel, 2> (*kernels_for)(const Job&);
    /// Writes whole vectors, which later loads can take straight from the stores.
    void (*copy_inputs)(const double* codes, std::size_t count, double* cells);

    /// Each fills in series for `ticks` ticks, which is a multiple of 16. They return false on any
    /// doubt. Sections with feedback do not clamp, and return false if they should have. The first
    /// series is all zeros.
    bool (*run_forward)(const Section&, double certain, std::size_t ticks, double* series);
    bool (*run_feedback)(const Section*, std::size_t count, double certain, std::size_t ticks,
                         double* series);
    /// A section of a batch, whose series have `batch_lanes` codes for each of any number of ticks.
    /// With feedback, it must stay in range.
    bool (*run_batch_section)(const Section&, bool has_feedback, double certain, std::size_t ticks,
                              double* series);
    /// to[column * to_stride + row] = from[row * from_stride + column].
    void (*transpose)(const double* from, std::size_t from_stride, double* to,
                      std::size_t to_stride, std::size_t rows, std::size_t columns);

    /// Each returns how many samples it rounded, or -1 if any is out of range.
    std::int64_t (*admit_floats)(const SampleRules&, const float*, std::size_t count,
                                 double* codes);
    std::int64_t (*admit_doubles)(const SampleRules&, const double*, std::size_t count,
                                  double* codes);
    void (*scale_to_floats)(const ValueRules&, const double* codes, std::size_t count, float*);
    void (*scale_to_doubles)(const ValueRules&, const double* codes, std::size_t count, double*);
};

/// Those that this processor can run, the quickest first.
const std::vector<Kernels>& supported_kernels();

}  // namespace satlin::host
