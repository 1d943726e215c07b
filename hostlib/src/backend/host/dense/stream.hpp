#pragma once

#include "backend/host/dense/dense_net.hpp"

namespace satlin::host {

/// Takes one run of a net through many rows of inputs. A cascade, such as a filter's, is run a
/// section at a time over all the rows, and any other net a tick at a time.
class DenseStream {
public:
    explicit DenseStream(std::shared_ptr<const DenseNet> net);

    /// Takes a tick for each row, and writes a row of outputs after each unless `outputs` is null.
    void run(DenseState<1>& state, const double* inputs, std::size_t rows, double* outputs);

    bool is_cascade() const { return !stages_.empty(); }

private:
    /// One section with no feedback, or any number with it.
    struct Stage {
        std::vector<Section> sections;
        bool has_feedback = false;
    };

    bool find_stages();
    Section section_of(std::size_t first, std::size_t count) const;
    /// Changes nothing and returns false if the ticks must be taken one by one.
    bool run_cascade(DenseState<1>& state, const double* inputs, std::size_t rows, double* outputs);

    std::shared_ptr<const DenseNet> net_;
    std::vector<Stage> stages_;
    /// For each slot and a spare one, its code before each tick and after the last.
    Doubles series_;
};

}  // namespace satlin::host
