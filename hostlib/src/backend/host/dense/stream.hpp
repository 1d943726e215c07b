#pragma once

#include "backend/host/dense/dense_net.hpp"

namespace satlin::host {

/// Takes one run of a net through many rows of inputs. A cascade, such as a filter's, is run a
/// section at a time over all the rows, and any other net a tick at a time.
class DenseStream {
public:
    /// `lanes` is 1 for `run`, or `batch_lanes` for `run_batch`.
    explicit DenseStream(std::shared_ptr<const DenseNet> net, std::size_t lanes = 1);

    /// Takes a tick for each row, and writes a row of outputs after each unless `outputs` is null.
    void run(DenseState<1>& state, const double* inputs, std::size_t rows, double* outputs);

    bool is_cascade() const { return !stages_.empty(); }
    /// Whether it is a cascade from one input to one output, with feedback that never clamps.
    bool is_recursive_filter() const;

    /// Takes a batch of runs of such a filter from `state`, which has `batch_lanes` codes for each
    /// neuron. Each lane's `rows` inputs are `stride` after the last one's, and become its outputs.
    void run_batch(Doubles& state, double* codes, std::size_t stride, std::size_t rows);

private:
    /// One section with no feedback, or any number with it.
    struct Stage {
        std::vector<Section> sections;
        bool has_feedback = false;
    };

    void place_series(std::size_t lanes);
    bool find_stages();
    Section section_of(std::size_t first, std::size_t count) const;
    /// Changes nothing and returns false if the ticks must be taken one by one.
    bool run_cascade(DenseState<1>& state, const double* inputs, std::size_t rows, double* outputs);

    std::shared_ptr<const DenseNet> net_;
    std::vector<Stage> stages_;
    /// Where each slot's series starts, and then the spare one's. A delay line's overlap.
    std::vector<std::size_t> starts_;
    std::size_t series_end_ = 0;
    /// For each slot and a spare one, its code before each tick and after the last.
    Doubles series_;
};

}  // namespace satlin::host
