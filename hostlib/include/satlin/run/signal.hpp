#pragma once

#include <functional>

#include "satlin/engine/engine.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "satlin/net/ports.hpp"

namespace satlin {

struct SignalOptions {
    /// Of every input.
    Range input_range;
    /// The most ticks to take in each sequence. Its later rows are checked, but not run.
    std::uint64_t ticks = for_ever;
    /// Called with the ticks so far, now and then.
    std::function<void(std::uint64_t)> on_progress;
    /// If the net is a model's, the files are in the user's units and the delay is taken out. The
    /// range and the ticks above are still the net's.
    std::optional<ModelPorts> model;
    /// Called with each row that is written. It needs big numbers, and so slows the host down.
    std::function<void(std::span<const Rational>)> on_outputs;
    /// Called before the rows of each sequence.
    std::function<void()> on_sequence;
    /// Whether more rows of the last sequence may follow in another call.
    bool goes_on = false;
    /// The output's name, whose suffix chooses CSV, WAV or .npy.
    std::string output_file;
    /// Of a WAV output, in place of the input's.
    std::optional<int> sample_rate;
    /// Whether the last output is a calibrated model's `saturated`, which only CSV keeps.
    bool has_flag = false;
};

struct SignalResult {
    /// In all sequences.
    std::uint64_t ticks = 0;
    /// Samples that were off their input's grid, and so were rounded to nearest.
    std::uint64_t rounded_samples = 0;
    /// The most that any was moved, in last places.
    double furthest_off_grid = 0;
    /// Rows that came after the net halted or reached the limit on ticks.
    std::uint64_t unused_rows = 0;
    /// Rows written whose last output is not 0. For a calibrated model that is `saturated`.
    std::uint64_t flagged_rows = 0;
    /// The most that a WAV or .npy file's floats moved any output.
    double output_rounding = 0;
};

/// Feeds `net`'s engine a row a tick, and writes the outputs after each. A new sequence resets the
/// engine. Stops at a tick that cannot be taken. Throws InputError for a sample outside the range.
SignalResult run_signal(Engine& engine, const Net& net, SignalReader& reader, std::ostream& output,
                        const SignalOptions& options = {});

}  // namespace satlin
