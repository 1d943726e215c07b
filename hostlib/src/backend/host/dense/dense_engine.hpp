#pragma once

#include "backend/host/dense/stream.hpp"
#include "backend/host/paths.hpp"

namespace satlin::host {

class DenseEngine final : public PlannedEngine {
public:
    explicit DenseEngine(const std::shared_ptr<const DenseNet>& net);

    void reset() override;
    Status run(std::uint64_t count) override;
    Rational value(std::size_t neuron) const override;
    State state() const override;

    /// As DenseStream::run. The inputs are then held at the last row's.
    void run_rows(const double* inputs, std::size_t rows, double* outputs);
    void read_outputs(double* codes) const { state_.read_outputs(codes); }

private:
    DenseState<1> state_;
    DenseStream stream_;
    std::vector<double> held_;
};

/// Whether the net is so small that vectors gain only where rows of inputs come in blocks.
bool gains_only_in_blocks(const Net& net);

/// Null if the plan cannot take this path, or would be quicker in machine words.
std::unique_ptr<DenseEngine> make_dense_engine(const Plan& plan);

}  // namespace satlin::host
