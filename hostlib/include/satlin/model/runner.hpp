#pragma once

#include <memory>
#include <span>

#include "satlin/model/calibrate.hpp"

namespace satlin {

/// Runs a model on this computer, on arrays, and gives just what its hardware would.
///
///     ModelRunner filter(load_model("lowpass.sos"));
///     filter.process(samples, filtered);       // the next block of a stream
///     ModelRunner digits(load_model("digits.onnx"), {.input_bits = 4, .error = ratio(1, 100)});
///     digits.run(images, 8, scores);           // any number of sequences of 8 rows
///
/// Arrays hold row after row, and a row has a value for each input or output. Floats and doubles
/// are in the user's units: a sample off the grid is rounded to nearest, with a tie going up, and
/// an output is rounded to its type. Integers are codes: the net's values in units of their last
/// place. A sample outside the range, or an array of the wrong size, throws InputError and leaves
/// the runner as it was. One runner serves one thread at a time.
class ModelRunner {
public:
    /// With proved widths.
    explicit ModelRunner(const Model& model, const ModelOptions& options = {});
    /// The last output is the flag `saturated`.
    explicit ModelRunner(const Calibration& calibration);
    /// Throws LimitError if the net has a quotient or an AND, can halt or run out of space, or has
    /// values of more than 52 bits or sums of more than 127. `run_signal` takes those.
    ModelRunner(const Plan& plan, ModelPorts ports);
    ModelRunner(ModelRunner&&) noexcept;
    ModelRunner& operator=(ModelRunner&&) noexcept;
    ~ModelRunner();

    /// The values in a row.
    std::size_t inputs() const;
    std::size_t outputs() const;
    const Plan& plan() const;
    const ModelPorts& ports() const;

    /// Goes on from the last call. Output row t belongs to input row t, with no delay; a model with
    /// one result writes one row, for the last input. Throws InputError past the model's steps.
    void process(std::span<const float> samples, std::span<float> outputs);
    void process(std::span<const double> samples, std::span<double> outputs);
    void process(std::span<const std::int64_t> codes, std::span<std::int64_t> outputs);
    /// The rows that `process` would now write for so many. A model with a window or a stride over
    /// time writes fewer than it reads.
    std::size_t next_output_rows(std::size_t rows) const;
    /// Starts the stream again.
    void reset();

    /// Runs sequences of `rows` rows, each from the initial state, and leaves the stream alone.
    /// Each gives `output_rows(rows)`. A large batch is shared among all cores.
    void run(std::span<const float> samples, std::size_t rows, std::span<float> outputs);
    void run(std::span<const double> samples, std::size_t rows, std::span<double> outputs);
    void run(std::span<const std::int64_t> codes, std::size_t rows,
             std::span<std::int64_t> outputs);
    /// As many, or one if the model has one result, or fewer if it has a window or a stride.
    std::size_t output_rows(std::size_t rows) const;
    /// Keeps `run` to this many threads.
    void set_threads(std::size_t most);

    /// The samples so far that were off the grid.
    std::uint64_t rounded_samples() const;

private:
    class Blocks;
    std::unique_ptr<Blocks> blocks_;
};

}  // namespace satlin
