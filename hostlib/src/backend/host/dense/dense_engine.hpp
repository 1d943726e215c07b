#pragma once

#include "backend/host/dense/stream.hpp"
#include "backend/host/paths.hpp"
#include "satlin/engine/host.hpp"

namespace satlin::host {

class DenseEngine final : public PlannedEngine {
public:
    explicit DenseEngine(const std::shared_ptr<const DenseNet>& net);

    void reset() override;
    Status run(std::uint64_t count) override;
    Rational value(std::size_t neuron) const override;

    /// As DenseStream::run. The inputs are then held at the last row's.
    void run_rows(const double* inputs, std::size_t rows, double* outputs);
    void read_outputs(double* codes) { state_.read_outputs(codes); }

private:
    /// Reading a value may finish the last tick.
    mutable DenseState<1> state_;
    DenseStream stream_;
    std::vector<double> held_;
};

/// Null if the plan cannot take this path, or would be quicker on another.
std::unique_ptr<DenseEngine> make_dense_engine(const Plan& plan);

/// The engine inside, for runs of whole blocks. Null on any other path.
DenseEngine* dense_engine_of(HostEngine& host);

}  // namespace satlin::host
